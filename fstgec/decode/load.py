"""Opening a model with the fastest back end that computes it rightly."""

from __future__ import annotations

import json

from fstgec.decode.hub import locate
from fstgec.decode.scorer import Scorer
from fstgec.errors import FstgecError, ModelError


def load_scorer(
    model: str,
    *,
    prompt: str = "",
    device: str | None = None,
    precision: str = "auto",
    threads: int | None = None,
) -> Scorer:
    """Return a language model, by name or folder, that reads `prompt` before each sentence."""
    folder = locate(model)
    import torch

    from fstgec.decode import llama
    from fstgec.decode.devices import choose_device, choose_dtype

    if threads:
        torch.set_num_threads(threads)
    place = choose_device(device)
    dtype = choose_dtype(precision, place)
    try:
        if llama.supports(json.loads((folder / "config.json").read_bytes()), folder):
            from fstgec.decode.tree_scorer import TreeScorer

            return TreeScorer(folder, prompt, place, dtype)
        from fstgec.decode.plain import PlainScorer

        return PlainScorer(folder, prompt, place, dtype)
    except FstgecError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise ModelError(f"{model}: cannot load it as a causal language model: {reason}") from error
