"""A small model's folder: model.json, and model.safetensors if it has weights of its own."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from fstgec.errors import ModelError
from fstgec.files import replacing

if TYPE_CHECKING:
    from torch import nn

ABOUT, WEIGHTS, VERSION = "model.json", "model.safetensors", 1


def write_model(folder: Path, about: Mapping[str, Any], model: nn.Module | None = None) -> None:
    if model:
        from safetensors.torch import save

        with replacing(folder / WEIGHTS) as target:
            target.write_bytes(
                save({name: each.clone() for name, each in model.state_dict().items()})
            )
    with replacing(folder / ABOUT) as target:
        target.write_text(json.dumps({"version": VERSION, **about}), encoding="utf-8")


@contextmanager
def reading(folder: Path, *kinds: str) -> Iterator[dict[str, Any]]:
    """Yield what a folder says of itself. A failure in the block is blamed on the folder."""
    try:
        about = json.loads((folder / ABOUT).read_bytes())
        if about["version"] != VERSION:
            raise ModelError(f"{folder}: model version {about['version']} is unknown")
        if about["kind"] not in kinds:
            raise ModelError(f"{folder} holds a {about['kind']} model, not {' or '.join(kinds)}")
        yield about
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        wanted = "|".join(kinds)
        raise ModelError(f"{folder}: not a model from `fstgec train {wanted}`: {error}") from error


def with_weights[M: nn.Module](model: M, folder: Path, device: str | None) -> M:
    from safetensors.torch import load_file

    from fstgec.decode.devices import choose_device

    model.load_state_dict(load_file(folder / WEIGHTS))
    return model.to(choose_device(device)).eval()
