"""The Llama architecture over packed tokens, for SmolLM2 and its kin. Needs no transformers."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fstgec.decode.attention import TreeAttention
from fstgec.decode.devices import floats
from fstgec.decode.linear import Output, linear, rms_norm
from fstgec.decode.weights import Weights


def supports(config: Mapping[str, Any], folder: Path) -> bool:
    """Is this a model that `Llama` computes exactly?"""
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act", "silu") == "silu"
        and isinstance(config.get("bos_token_id"), int)
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and not any(map(config.get, ("attention_bias", "mlp_bias", "quantization_config")))
        and all((folder / name).exists() for name in ("model.safetensors", "tokenizer.json"))
    )


class Llama:
    """The weights and the arithmetic. Which token attends to which is the caller's business.

    Matrix products run in `dtype`; the residual stream and the logits asked for stay in fp32.
    """

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype, common: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.start: int = config["bos_token_id"]
        self.width: int = config["hidden_size"]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size: int = config.get("head_dim") or self.width // self.heads
        self.depth: int = config["num_hidden_layers"]
        self.ending: tuple[int, ...] = ()
        self.device, self.dtype, self._epsilon = (
            device,
            floats(dtype),
            config.get("rms_norm_eps", 1e-6),
        )
        theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000.0)
        self._frequencies = theta ** -(torch.arange(0, self.head_size, 2) / self.head_size).to(
            device
        )
        read = Weights(folder, None, device)
        self._layers = [
            (
                read(f"{layer}.input_layernorm").float(),
                linear(read(*(f"{layer}.self_attn.{part}_proj" for part in "qkv")), dtype),
                linear(read(f"{layer}.self_attn.o_proj"), dtype),
                read(f"{layer}.post_attention_layernorm").float(),
                linear(read(f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj"), dtype),
                linear(read(f"{layer}.mlp.down_proj"), dtype),
            )
            for layer in map("model.layers.{}".format, range(self.depth))
        ]
        self._norm = read("model.norm").float()
        self._embedding = read("model.embed_tokens")
        is_tied = config.get("tie_word_embeddings", False)
        self.output = Output(self._embedding if is_tied else read("lm_head"), dtype, common)

    def forward(self, pieces: Tensor, positions: Tensor, attention: TreeAttention) -> Tensor:
        """Return the last hidden state of each token."""
        angles = (positions[:, None] * self._frequencies)[:, None]
        cosines = angles.cos().repeat(1, 1, 2).to(self.dtype)
        sines = torch.cat([-angles.sin(), angles.sin()], -1).to(self.dtype)
        stream = self._embedding[pieces].float()
        for number, (norm, mix, merge, second_norm, widen, narrow) in enumerate(self._layers):
            heads = mix(self._normalise(stream, norm)).view(len(pieces), -1, self.head_size)
            turned = heads[:, : self.heads + self.key_heads]
            turned.copy_(
                torch.addcmul(turned * cosines, turned.roll(self.head_size // 2, -1), sines)
            )
            memory = heads[:, self.heads :].unflatten(1, (2, -1))
            stream += merge(
                attention.own(number, heads[:, : self.heads], memory, self.head_size**-0.5)
            )
            gate, value = widen(self._normalise(stream, second_norm)).chunk(2, -1)
            stream += narrow(functional.silu(gate).mul_(value))
        return self._normalise(stream, self._norm)

    def _normalise(self, stream: Tensor, weight: Tensor) -> Tensor:
        return rms_norm(stream, weight, self._epsilon)
