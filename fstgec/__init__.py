"""Grammar and spelling correction with weighted transducers and a constrained neural decoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fstgec.decode.scorer import PrefixTree, Scorer
    from fstgec.decode.search import Member
    from fstgec.errors import ConfigError, FstgecError, InputError, ModelError
    from fstgec.formats.lattices import read_lattices, write_lattices
    from fstgec.fst.cascade import Cascade
    from fstgec.pipeline import Pipeline, build_pipeline
    from fstgec.results import Correction, Edit, Hypothesis, apply_edits

__version__ = "0.2.0"
__all__ = [
    "Cascade",
    "ConfigError",
    "Correction",
    "Edit",
    "FstgecError",
    "Hypothesis",
    "InputError",
    "Member",
    "ModelError",
    "Pipeline",
    "PrefixTree",
    "Scorer",
    "apply_edits",
    "build_pipeline",
    "read_lattices",
    "write_lattices",
]

# Names load on first use, so that `fstgec.decode` imports on a machine without pynini or KenLM.
_MODULES = ("errors", "results", "decode.scorer", "decode.search", "formats.lattices", "pipeline")


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if name in (names := vars(import_module(f"fstgec.{module}"))):
            return names[name]
    raise AttributeError(f"module 'fstgec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
