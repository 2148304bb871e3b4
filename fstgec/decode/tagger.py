"""The edit tagger: RoBERTa over packed tokens, and its head. Needs no transformers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from fstgec.decode.devices import floats
from fstgec.decode.linear import Linear, linear
from fstgec.decode.packing import Packed, passes
from fstgec.decode.tag_head import TagHead, WordEncoder, read_head
from fstgec.decode.weights import Weights

_TAGS_PER_SLOT = 4


class Tagger:
    """Guesses the edits of sentences. `base` has the encoder, and `folder` what was trained."""

    def __init__(self, base: Path, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        config = json.loads((base / "config.json").read_bytes())
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._device, self._dtype, self._words = device, floats(dtype), WordEncoder(base)
        read = Weights(base, folder, device, "roberta.")

        def joined(*layers: str) -> Linear:
            return linear(read(*layers), dtype, read(*layers, part="bias"))

        def norm(layer: str) -> tuple[Tensor, Tensor]:
            name = f"{layer}.LayerNorm"
            return read(name).float(), read(name, part="bias").float()

        self._embedding = read("embeddings.word_embeddings")
        self._positions = read("embeddings.position_embeddings")[config["pad_token_id"] + 1 :]
        self._positions = self._positions.float() + read("embeddings.token_type_embeddings")[0]
        self._norm = norm("embeddings")
        self._layers = [
            (
                joined(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))),
                joined(f"{layer}.attention.output.dense"),
                norm(f"{layer}.attention.output"),
                joined(f"{layer}.intermediate.dense"),
                joined(f"{layer}.output.dense"),
                norm(f"{layer}.output"),
            )
            for layer in map("encoder.layer.{}".format, range(config["num_hidden_layers"]))
        ]
        tags, trained = read_head(folder)
        self._head = TagHead(tags, len(trained["operations"]), self._words, self._embedding)
        self._head.load_state_dict(trained)
        self._head.to(device)

    @torch.inference_mode()
    def tag(
        self, sentences: Sequence[Sequence[str]], threshold: float
    ) -> list[tuple[list[tuple[int, int, str, float, float]], list[float]]]:
        """Return each sentence's tags that are at least this likely, and its words' doubts.

        A doubt is the probability of an edit of a word or of the gap before it.
        A tag is a position, a slot (0 the word, 1 the gap before it), the tag, its probability,
        and the probability of any edit in that slot.
        """
        encoded = [*map(self._words, sentences)]
        found: list[list[tuple[int, int, str, float, float]]] = [[] for _ in sentences]
        wrong = [[0.0] * len(words) for words in sentences]
        for numbers in passes([pieces for pieces, _ in encoded], self._device):
            packed = Packed([encoded[number][0] for number in numbers], self._device, self._dtype)
            owners, rows = [], []
            for number, start in zip(numbers, packed.starts, strict=False):
                owners += [(number, at) for at in range(len(encoded[number][1]))]
                rows += [start + place for place in encoded[number][1]]
            hidden = self._encode(packed)[torch.tensor(rows, device=self._device)]
            slots = self._head.detect(hidden).sigmoid()
            for (number, at), right in zip(owners, (1 - slots).prod(1).tolist(), strict=True):
                if at < len(wrong[number]):
                    wrong[number][at] = 1 - right
            for slot, doubts in enumerate(slots.T):
                (doubted,) = (doubts >= threshold).nonzero(as_tuple=True)
                shares, tags = self._head.choose(hidden[doubted], slot).topk(_TAGS_PER_SLOT)
                columns = doubted, doubts[doubted], shares.exp(), tags
                for row, doubt, best, labels in zip(
                    *(each.tolist() for each in columns), strict=True
                ):
                    number, at = owners[row]
                    found[number] += [
                        (at, slot, self._head.tags[label], doubt * share, doubt)
                        for share, label in zip(best, labels, strict=True)
                        if doubt * share >= threshold and (slot or at < len(sentences[number]))
                    ]
        return [*zip(found, wrong, strict=True)]

    def _encode(self, packed: Packed) -> Tensor:
        stream = self._embedding[packed.pieces] + self._positions[packed.positions]
        stream = self._normalise(stream, self._norm)
        for mix, merge, norm, widen, narrow, second_norm in self._layers:
            stream += merge(packed.attend(mix(stream), self._heads, packed.mask))
            stream = self._normalise(stream, norm)
            stream += narrow(functional.gelu(widen(stream)))
            stream = self._normalise(stream, second_norm)
        return stream

    def _normalise(self, stream: Tensor, norm: tuple[Tensor, Tensor]) -> Tensor:
        return functional.layer_norm(stream, stream.shape[-1:], *norm, self._epsilon)
