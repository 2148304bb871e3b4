"""Where models run, and in which number format."""

from __future__ import annotations

import torch

from fstgec.errors import ConfigError


def choose_device(name: str | None) -> torch.device:
    """Return the device of this name; by default CUDA when there is a card, else the CPU."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ConfigError(f"unknown device {name!r}: use cpu, cuda or cuda:N") from None
    if device.type not in ("cpu", "cuda"):
        raise ConfigError(f"the device {name!r} is not supported: use cpu, cuda or cuda:N")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ConfigError(f"the device {name!r} is not available on this machine")
    return device


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Return the number format of matrix products; for "auto", the hardware's fastest."""
    if device.type == "cuda":
        has_bf16, has_int16 = torch.cuda.is_bf16_supported(including_emulation=False), False
    else:
        can = torch.cpu.get_capabilities()
        has_bf16, has_int16 = bool(can.get("avx512_bf16")), bool(can.get("avx2"))
    if precision == "auto":
        precision = "bf16" if has_bf16 else "int16" if has_int16 else "fp32"
    if precision == "int16" and not has_int16:
        raise ConfigError('`search.precision = "int16"` needs a CPU with AVX2')
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "int16": torch.int16}[precision]


def floats(dtype: torch.dtype) -> torch.dtype:
    """Return the format of the values between matrix products."""
    return dtype if dtype.is_floating_point else torch.float32
