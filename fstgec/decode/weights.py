"""A model's weights by name, with a LoRA adapter merged in."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from fstgec.decode.adapters import WEIGHTS, read_config
from fstgec.errors import ModelError

_PEFT = "base_model.model."
_VARIANTS = ("use_dora", "use_rslora", "rank_pattern", "alpha_pattern", "modules_to_save")


def can_merge(adapter: Path | None) -> bool:
    """Is this no adapter, or plain LoRA on linear layers?"""
    if adapter is None:
        return True
    with safe_open(adapter / WEIGHTS, "pt") as file:
        names = file.keys()
    is_plain = all(name.endswith((".lora_A.weight", ".lora_B.weight")) for name in names)
    return is_plain and not any(map((read_config(adapter) or {}).get, _VARIANTS))


class Weights:
    """Reads one tensor at a time. Names lack `prefix`, as an adapter on the bare model has them."""

    def __init__(
        self, folder: Path, adapter: Path | None, device: torch.device, prefix: str = ""
    ) -> None:
        self._path, self._device = folder / "model.safetensors", device
        with safe_open(self._path, "pt") as file:
            names = file.keys()
        self.names = {name.removeprefix(prefix): name for name in names}
        self._lora: dict[str, Tensor] = {}
        if adapter and (config := read_config(adapter)):
            self._scale = config["lora_alpha"] / config["r"]
            tensors = load_file(adapter / WEIGHTS)
            self._lora = {name.removeprefix(_PEFT): each for name, each in tensors.items()}
            for name in self._lora:
                if f"{name.rpartition('.lora_')[0]}.weight" not in self.names:
                    raise ModelError(f"{adapter}: the base model has no layer for {name}")

    def __call__(self, *layers: str, part: str = "weight") -> Tensor:
        """Return the weights of layers, stacked."""
        # A file that stayed open would keep every page that was read in memory.
        with safe_open(self._path, "pt") as file:
            tensors = [file.get_tensor(self.names[f"{layer}.{part}"]) for layer in layers]
            for at, layer in enumerate(layers if part == "weight" else ()):
                if (down := self._lora.get(f"{layer}.lora_A.weight")) is not None:
                    up = self._lora[f"{layer}.lora_B.weight"].float()
                    tensors[at] = torch.addmm(
                        tensors[at].float(), up, down.float(), alpha=self._scale
                    )
            return (torch.cat(tensors) if tensors[1:] else tensors[0]).to(self._device)
