"""Opening a model with the fastest back end that computes it rightly."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fstgec.decode.adapters import read_config
from fstgec.decode.hub import locate
from fstgec.decode.scorer import WHOLE, Scorer
from fstgec.errors import FstgecError, ModelError

if TYPE_CHECKING:
    import torch

    from fstgec.decode.tagger import Tagger


class Place(NamedTuple):
    """Where models run, in which number format, and on how many CPU threads."""

    device: str | None = None
    precision: str = "auto"
    threads: int | None = None

    def prepare(self) -> None:
        """Load torch, with its threads set."""
        set_thread_defaults()
        import torch

        if self.threads:
            torch.set_num_threads(self.threads)

    def is_cpu(self) -> bool:
        from fstgec.decode.devices import choose_device

        return choose_device(self.device).type == "cpu"


def load_scorer(
    model: str,
    prompt: str = "",
    place: Place = Place(),  # noqa: B008
    vocabulary: int = WHOLE,
) -> Scorer:
    """Return a language model or an encoder-decoder, by name or folder, or a LoRA adapter on one.

    It reads `prompt` before each sentence. A language model on the fast back end normalises over
    its first `vocabulary` pieces.
    """
    if (Path(model) / "model.json").is_file():
        with _loading(model, "RNNsearch", place):
            from fstgec.recurrent.member import RnnScorer

            return RnnScorer(Path(model), place.device)
    folder, adapter = _locate(model)
    with _loading(model, "a language model or an encoder-decoder", place) as (device, dtype):
        from fstgec.decode import llama, t5

        config = json.loads((folder / "config.json").read_bytes())
        if llama.supports(config, folder) and not adapter:
            from fstgec.decode.tree_scorer import TreeScorer

            return TreeScorer(llama.Llama(folder, device, dtype, vocabulary), folder, prompt)
        if t5.supports(config, folder, adapter):
            from fstgec.decode.tree_scorer import TreeScorer

            return TreeScorer(t5.T5(folder, adapter, device, dtype), folder, prompt)
        from fstgec.decode.devices import floats
        from fstgec.decode.plain import PlainScorer

        return PlainScorer(folder, adapter, prompt, device, floats(dtype))


def load_tagger(model: str, place: Place = Place()) -> Tagger:  # noqa: B008
    """Return the edit tagger in a folder."""
    if not read_config(Path(model)):
        raise ModelError(f"{model}: not a folder that `fstgec train tagger` wrote")
    folder, _ = _locate(model)
    with _loading(model, "a tagger", place) as (device, dtype):
        from fstgec.decode.tagger import Tagger

        return Tagger(folder, Path(model), device, dtype)


def _locate(model: str) -> tuple[Path, Path | None]:
    """Return the folder of a model's own weights, and that of its adapter if it is one."""
    if config := read_config(Path(model)):
        return locate(config["base_model_name_or_path"]), Path(model)
    return locate(model), None


def set_thread_defaults() -> None:
    """Say what libraries read only as they load, unless the user has."""
    # OpenMP's idle threads spin for milliseconds, which beside a busy process stalls every step.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


@contextmanager
def _loading(model: str, what: str, place: Place) -> Iterator[tuple[torch.device, torch.dtype]]:
    place.prepare()
    from fstgec.decode.devices import choose_device, choose_dtype

    device = choose_device(place.device)
    try:
        yield device, choose_dtype(place.precision, device)
    except FstgecError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise ModelError(f"{model}: cannot load it as {what}: {reason}") from error
