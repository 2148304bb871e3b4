"""The edit tagger's output layer, and the way words go into its encoder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn

from fstgec.errors import ModelError

HEAD, VERSION = "head.safetensors", 1
_PIECES_PER_WORD = 8
_MAX_PIECES = 500
_TURN = 0.1
"""A step on a whole matrix moves the logits much further than one on a vector, so it is scaled."""


class WordEncoder:
    """Each word is tokenised alone, after a space, and speaks through its first piece."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._start, self._end = self._tokenizer.encode("").ids
        self.pieces = lru_cache(maxsize=1 << 15)(self._pieces)

    def _pieces(self, text: str) -> list[int]:
        return self._tokenizer.encode(" " + text, add_special_tokens=False).ids or [self._end]

    def __call__(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """Return a sentence's pieces, and the place among them of each word and of the end."""
        pieces, places = [self._start], []
        for left, word in zip(range(len(words), 0, -1), words, strict=True):
            places.append(len(pieces))
            room = max(1, min(_PIECES_PER_WORD, _MAX_PIECES - len(pieces) - left))
            pieces += self.pieces(word)[:room]
        return [*pieces, self._end], [*places, len(pieces)]


class TagHead(nn.Module):
    """Says whether a word, or the gap before it, needs an edit, and if so which.

    A phrase is scored through the encoder's own embeddings of its pieces. So rare tags profit
    from pre-training, and thousands of them take no room. The first tags are operations, which
    have vectors of their own.
    """

    phrases: Tensor

    def __init__(
        self, tags: Sequence[str], operations: int, encoder: WordEncoder, embeddings: Tensor
    ) -> None:
        super().__init__()
        self.tags, width = [*tags], embeddings.shape[1]
        self.detect = nn.Linear(width, 2)
        nn.init.constant_(self.detect.bias, -3.0)
        self.turns = nn.Parameter(torch.zeros(2, width, width))
        self.operations = nn.Parameter(torch.zeros(operations, width))
        self.biases = nn.Parameter(torch.zeros(2, len(tags)))
        rows = [[p for word in tag.split(" ") for p in encoder.pieces(word)] for tag in tags]
        rows = rows[operations:]
        pieces = torch.tensor([piece for row in rows for piece in row], dtype=torch.long)
        owners = torch.tensor([n for n, row in enumerate(rows) for _ in row], dtype=torch.long)
        vectors = torch.zeros(len(rows), width).index_add_(
            0, owners, embeddings[pieces].cpu().float()
        )
        self.register_buffer("phrases", vectors, persistent=False)

    def choose(self, hidden: Tensor, slot: int) -> Tensor:
        """Return the log-probability of each tag, given that there is an edit."""
        turned = hidden + _TURN * (hidden @ self.turns[slot])
        logits = turned @ torch.cat([self.operations, self.phrases]).T
        return (logits.float() + self.biases[slot]).log_softmax(-1)


def read_head(folder: Path) -> tuple[list[str], dict[str, Tensor]]:
    """Return a trained head's tags and parameters."""
    try:
        with safe_open(folder / HEAD, "pt") as file:
            about = file.metadata() or {}
            if about["version"] != str(VERSION):
                raise ModelError(f"{folder}: tagger version {about['version']} is unknown")
            names = file.keys()
            return json.loads(about["tags"]), {
                name: file.get_tensor(name).float() for name in names
            }
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{folder}: not a tagger from `fstgec train tagger`: {error}") from error
