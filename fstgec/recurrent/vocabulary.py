"""The words of a small model, and sentences as its tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fstgec.text.spacing import plain

RESERVED = "<pad>", "<UNK>", "<s>", "</s>", "<del>", "</del>", "<ins>", "</ins>"
PAD, UNK, START, END, DEL, DEL_END, INS, INS_END = range(len(RESERVED))
LETTERS = 20
"""A word is spelt in this many bytes, with a mark at either end."""
_WORDS_PER_BATCH = 2500

type Words = Sequence[str]


class Sources(NamedTuple):
    """Sentences between START and END. `spellings[types]` are the bytes of each word."""

    ids: Tensor
    types: Tensor
    spellings: Tensor


class Vocabulary:
    """Text that looks like a reserved name is a word like any other."""

    def __init__(self, words: Words) -> None:
        self.words, self.names = [*words], [*RESERVED, *words]
        self._numbers = {word: number for number, word in enumerate(words, len(RESERVED))}

    def ids(self, words: Words) -> list[int]:
        return [self._numbers.get(plain(word), UNK) for word in words]

    def sources(self, sentences: Sequence[Words], device: torch.device | None = None) -> Sources:
        types = {"": 0}
        rows = [[0, *(types.setdefault(word, len(types)) for word in s), 0] for s in sentences]
        spelt = [[1, *plain(word).encode()[: LETTERS - 2], 2] for word in types]
        ids = [[START, *self.ids(words), END] for words in sentences]
        return Sources(padded(ids, device), padded(rows, device), padded(spelt, device, LETTERS))


def padded(
    rows: Sequence[Sequence[int]], device: torch.device | None = None, width: int = 0
) -> Tensor:
    width = width or max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (width - len(row))] for row in rows], device=device)


def like_lengths(sentences: Sequence[Words]) -> Iterator[list[int]]:
    """Yield the numbers of the sentences to run together."""
    batch: list[int] = []
    for number in sorted(range(len(sentences)), key=lambda number: len(sentences[number])):
        if len(batch) * (len(sentences[number]) + 2) > _WORDS_PER_BATCH:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch
