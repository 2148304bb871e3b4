"""LoRA adapters in PEFT's format. Imports no torch until weights are read."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from fstgec.errors import ModelError

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def read_config(folder: Path) -> dict[str, Any] | None:
    """Return an adapter's settings, or None if this is not an adapter's folder."""
    if not (folder / CONFIG).is_file():
        return None
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if config["peft_type"] != "LORA" or not isinstance(config["base_model_name_or_path"], str):
            raise ValueError("it is not LoRA on a named base model")
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{folder / CONFIG}: cannot use this adapter: {error}") from error
    if not (folder / WEIGHTS).is_file():
        raise ModelError(f"{folder} has no {WEIGHTS}, and pickles are never loaded")
    return dict(config)
