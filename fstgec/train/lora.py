"""LoRA adapters in training. They are stored as PEFT stores them, in half precision."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from transformers.utils import logging

from fstgec.decode.adapters import CONFIG, WEIGHTS, read_config
from fstgec.decode.devices import choose_dtype, floats
from fstgec.decode.hub import locate
from fstgec.errors import ModelError
from fstgec.files import replacing
from fstgec.train.loop import CHECKPOINT


def base_of(model: str) -> str:
    """Return the base model of an adapter's folder; of any other model, that model."""
    config = read_config(Path(model))
    return config["base_model_name_or_path"] if config else model


def adapted(loader: Any, model: str, rank: int, device: torch.device, **options: Any) -> Any:
    """Return a model with a new adapter on each linear layer, or with a folder's adapter."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    folder = locate(base_of(model))
    if device.type == "cpu":
        # On short sentences the fused kernel's gradient takes a quarter of the whole step.
        options["attn_implementation"] = "eager"
    try:
        base = loader.from_pretrained(
            folder, dtype=floats(choose_dtype("auto", device)), use_safetensors=True, **options
        )
    except (ValueError, TypeError, OSError) as error:
        reason = str(error).strip().splitlines()[0]
        raise ModelError(f"{model}: not the right kind of model to train: {reason}") from error
    start = read_config(Path(model))
    rank, alpha = (start["r"], start["lora_alpha"]) if start else (rank, 2 * rank)
    layers = start["target_modules"] if start else "all-linear"
    wrapped = get_peft_model(base, LoraConfig(r=rank, lora_alpha=alpha, target_modules=layers))
    if start:
        set_peft_model_state_dict(wrapped, load_file(Path(model) / WEIGHTS))
    return wrapped


def save_tensors(
    tensors: Mapping[str, torch.Tensor], path: Path, about: dict[str, str] | None = None
) -> None:
    with replacing(path) as target:
        narrow = {name: each.detach().half().contiguous() for name, each in tensors.items()}
        save_file(narrow, target, about)
        target.chmod(path.parent.stat().st_mode & 0o666)


def save(model: Any, base: str, folder: Path) -> None:
    """Write the adapter, and remove the checkpoint that it makes needless."""
    save_tensors(get_peft_model_state_dict(model, save_embedding_layers=False), folder / WEIGHTS)
    lora = model.peft_config["default"]
    config = {
        "peft_type": "LORA",
        "base_model_name_or_path": str(Path(base).absolute()) if Path(base).is_dir() else base,
        "r": lora.r,
        "lora_alpha": lora.lora_alpha,
        "target_modules": sorted({name.rpartition(".")[2] for name in lora.target_modules}),
    }
    with replacing(folder / CONFIG) as target:
        target.write_text(json.dumps(config, indent=2) + "\n")
    (folder / CHECKPOINT).unlink(missing_ok=True)
