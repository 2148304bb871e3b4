"""Finding a Hugging Face model on this machine, or fetching it. Imports no torch."""

from __future__ import annotations

import json
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from fstgec.errors import ModelError

_FILES = ["*.json", "*.safetensors", "*.model", "merges.txt", "vocab.txt"]
_PATIENCE = 6.0
_LONGEST_WAIT = 20 * 24 * 3600
"""Users set a huge timeout to mean "wait", and past 24 days that overflows the system's poll."""
_ADVICE = "`--preset ngram` needs no download"


def locate(model: str) -> Path:
    """Return the folder of a model given by folder or by name. A cached model needs no network."""
    if Path(model).is_dir():
        if not _is_whole(Path(model)):
            raise ModelError(
                f"{model}: a model's folder needs config.json, a tokenizer and .safetensors weights"
            )
        return Path(model)
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:
        raise ModelError(f"{model} is neither a folder nor a model's name; {_ADVICE}") from None
    if isinstance(config, str) and _is_whole(Path(config).parent):
        return Path(config).parent
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    try:
        _probe(model)
        folder = Path(snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*"))
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        reason = (str(error).strip().splitlines() or ["no answer"])[0]
        raise ModelError(
            f"the model {model} is not on this machine and could not be downloaded ({reason}); "
            + _ADVICE
        ) from error
    if not _is_whole(folder):
        raise ModelError(f"{model} has no .safetensors weights, and pickles are never loaded")
    return folder


def _probe(model: str) -> None:
    """Raise within seconds if the hub cannot serve a model, even if name look-ups hang."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answer: Future[object] = Future()

    def ask() -> None:
        try:
            url = hf_hub_url(model, "config.json")
            answer.set_result(get_hf_file_metadata(url, timeout=_PATIENCE))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    answer.result(timeout=_PATIENCE)


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else None
    tokenizers = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json")
    return all(
        (folder / name).exists() for name in ("config.json", *(weights or ["model.safetensors"]))
    ) and any((folder / name).exists() for name in tokenizers)
