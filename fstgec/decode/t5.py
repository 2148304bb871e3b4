"""The T5 architecture over packed tokens, for flan-t5 and its kin. Needs no transformers."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fstgec.decode.attention import TreeAttention, new_memory
from fstgec.decode.devices import floats
from fstgec.decode.linear import Linear, Output, linear, rms_norm
from fstgec.decode.packing import Packed, passes
from fstgec.decode.weights import Weights, can_merge


def supports(config: Mapping[str, Any], folder: Path, adapter: Path | None) -> bool:
    """Is this a model that `T5` computes exactly?"""
    return (
        config.get("model_type") == "t5"
        and config.get("feed_forward_proj") == "gated-gelu"
        and config.get("tie_word_embeddings") is False
        and all((folder / name).exists() for name in ("model.safetensors", "tokenizer.json"))
        and can_merge(adapter)
    )


class T5:
    """The weights and the arithmetic. Matrix products run in `dtype`, and the stream in fp32."""

    def __init__(
        self, folder: Path, adapter: Path | None, device: torch.device, dtype: torch.dtype
    ) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.device, self.dtype = device, floats(dtype)
        self.start: int = config.get("decoder_start_token_id", config["pad_token_id"])
        self.ending: tuple[int, ...] = (config["eos_token_id"],)
        self.width: int = config["d_model"]
        self.heads: int = config["num_heads"]
        self.key_heads, self.head_size = self.heads, int(config["d_kv"])
        self.depth: int = config.get("num_decoder_layers") or config["num_layers"]
        self._epsilon = config.get("layer_norm_epsilon", 1e-6)
        self._far = config.get("relative_attention_max_distance", 128)
        read = Weights(folder, adapter, device)

        def block(layer: str, inner: str, last: str, *first: str) -> tuple[Tensor, Linear, Linear]:
            into, back = (
                read(*(f"{layer}.{inner}.{n}" for n in first)),
                read(f"{layer}.{inner}.{last}"),
            )
            return read(f"{layer}.layer_norm").float(), linear(into, dtype), linear(back, dtype)

        self._encoder = [
            (
                block(f"{layer}.0", "SelfAttention", "o", *"qkv"),
                block(f"{layer}.1", "DenseReluDense", "wo", "wi_0", "wi_1"),
            )
            for layer in map("encoder.block.{}.layer".format, range(config["num_layers"]))
        ]
        layers = [*map("decoder.block.{}.layer".format, range(self.depth))]
        self._decoder = [
            (
                block(f"{layer}.0", "SelfAttention", "o", *"qkv"),
                block(f"{layer}.1", "EncDecAttention", "o", "q"),
                block(f"{layer}.2", "DenseReluDense", "wo", "wi_0", "wi_1"),
            )
            for layer in layers
        ]
        self._cross = [
            linear(read(*(f"{layer}.1.EncDecAttention.{part}" for part in "kv")), dtype)
            for layer in layers
        ]
        sides = "encoder", "decoder"
        self._norms = [read(f"{side}.final_layer_norm").float() for side in sides]
        self._biases = [
            read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias").float()
            for side in sides
        ]
        self._embedding = read("shared")
        self.output = Output(read("lm_head").to(self.dtype), dtype)

    def encode(self, sources: Sequence[Sequence[int]]) -> tuple[Tensor, list[int]]:
        """Return the keys and values of sources' pieces, by layer, and where each source starts."""
        size = sum(map(len, sources)), 2, self.heads, self.head_size
        memory = new_memory((self.depth, *size), self.device, self.dtype)
        starts, done = [0] * len(sources), 0
        for numbers in passes(sources, self.device):
            packed = Packed([sources[number] for number in numbers], self.device, self.dtype)
            hidden, count = self._encode(packed), packed.starts[-1]
            for stored, cross in zip(memory, self._cross, strict=True):
                stored[done : done + count] = cross(hidden)[:count].view(count, *size[1:])
            for number, start in zip(numbers, packed.starts, strict=False):
                starts[number] = done + start
            done += count
        return memory, starts

    def _encode(self, packed: Packed) -> Tensor:
        places = torch.arange(packed.width, device=self.device)
        gaps, half = places - places[:, None], len(self._biases[0]) // 2
        bias = self._biases[0][self._buckets(gaps.abs(), half) + half * (gaps > 0)]
        mask = bias.permute(2, 0, 1).to(self.dtype) + packed.mask
        stream = self._embedding[packed.pieces].float()
        for (norm, mix, merge), feed in self._encoder:
            stream += merge(
                packed.attend(mix(self._normalise(stream, norm)), self.heads, mask, 1.0)
            )
            stream += self._feed(stream, *feed)
        return self._normalise(stream, self._norms[0]).to(self.dtype)

    def forward(self, pieces: Tensor, positions: Tensor, attention: TreeAttention) -> Tensor:
        """Return the last hidden state of each token of the decoder."""
        distances = torch.arange(attention.longest, device=self.device)
        bias = self._biases[1][self._buckets(distances, len(self._biases[1]))]
        stream = self._embedding[pieces].float()
        for number, ((norm, mix, merge), (second, ask, take), feed) in enumerate(self._decoder):
            heads = mix(self._normalise(stream, norm)).view(len(pieces), 3, self.heads, -1)
            stream += merge(attention.own(number, heads[:, 0], heads[:, 1:], 1.0, bias))
            queries = ask(self._normalise(stream, second)).view(len(pieces), self.heads, -1)
            stream += take(attention.source(number, queries, 1.0))
            stream += self._feed(stream, *feed)
        return self._normalise(stream, self._norms[1])

    def _buckets(self, distances: Tensor, count: int) -> Tensor:
        """Near distances have a bucket each, and far ones share theirs logarithmically."""
        near = count // 2
        far = (distances.clamp(min=1) / near).log() / math.log(self._far / near) * (count - near)
        return torch.where(distances < near, distances, (near + far.long()).clamp(max=count - 1))

    def _feed(self, stream: Tensor, norm: Tensor, widen: Linear, narrow: Linear) -> Tensor:
        gate, value = widen(self._normalise(stream, norm)).chunk(2, -1)
        return narrow(functional.gelu(gate, approximate="tanh").mul_(value))

    def _normalise(self, stream: Tensor, weight: Tensor) -> Tensor:
        return rms_norm(stream, weight, self._epsilon)
