"""Grammar and spelling correction with weighted transducers and a constrained neural decoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fstgec.corrector import Pipeline
    from fstgec.decode.scorer import PrefixTree, Scorer
    from fstgec.decode.search import Member
    from fstgec.detect.methods import build_detector
    from fstgec.errors import ConfigError, FstgecError, InputError, ModelError
    from fstgec.explain import Explanation
    from fstgec.formats.lattices import read_lattices, write_lattices
    from fstgec.fst.drawing import Drawing, draw
    from fstgec.fst.stages import Cascade
    from fstgec.pipeline import build_pipeline
    from fstgec.results import Correction, Detection, Edit, Hypothesis, apply_edits

__version__ = "0.3.0"
__all__ = [
    "Cascade",
    "ConfigError",
    "Correction",
    "Detection",
    "Drawing",
    "Edit",
    "Explanation",
    "FstgecError",
    "Hypothesis",
    "InputError",
    "Member",
    "ModelError",
    "Pipeline",
    "PrefixTree",
    "Scorer",
    "apply_edits",
    "build_detector",
    "build_pipeline",
    "draw",
    "read_lattices",
    "write_lattices",
]

# Names load on first use, so that `fstgec.decode` imports on a machine without pynini or KenLM.
_MODULES = {
    "corrector": "Pipeline",
    "decode.scorer": "PrefixTree Scorer",
    "decode.search": "Member",
    "detect.methods": "build_detector",
    "errors": "ConfigError FstgecError InputError ModelError",
    "explain": "Explanation",
    "formats.lattices": "read_lattices write_lattices",
    "fst.drawing": "Drawing draw",
    "fst.stages": "Cascade",
    "pipeline": "build_pipeline",
    "results": "Correction Detection Edit Hypothesis apply_edits",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"fstgec.{module}"), name)
    raise AttributeError(f"module 'fstgec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
