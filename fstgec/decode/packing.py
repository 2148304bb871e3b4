"""Sentences packed end to end, so that matrix products see no padding and only attention does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def filler(tokens: int, dtype: torch.dtype) -> int:
    """Return how many tokens to add: in bf16, oneDNN compiles a kernel for each shape."""
    return -tokens % 16 if dtype == torch.bfloat16 else 0


def tokens_per_pass(device: torch.device) -> int:
    """A CPU is fastest while a pass stays in its cache."""
    return 512 if device.type == "cpu" else 8192


def passes(rows: Sequence[Sequence[int]], device: torch.device) -> Iterator[list[int]]:
    """Yield the numbers of the rows to run together, like with like."""
    batch: list[int] = []
    size = 0
    for number in sorted(range(len(rows)), key=lambda number: len(rows[number])):
        if batch and size + len(rows[number]) > tokens_per_pass(device):
            yield batch
            batch, size = [], 0
        batch.append(number)
        size += len(rows[number])
    if batch:
        yield batch


class Packed:
    """The pieces of several sentences, each of which attends to all of itself."""

    def __init__(
        self, rows: Sequence[Sequence[int]], device: torch.device, dtype: torch.dtype
    ) -> None:
        lengths = np.array([*map(len, rows)])
        self.starts: list[int] = [0, *lengths.cumsum().tolist()]
        self.width = -(-int(lengths.max()) // 4) * 4
        is_real = np.arange(self.width) < lengths[:, None]
        more = 0, filler(self.starts[-1], dtype)
        cells = np.pad(np.flatnonzero(is_real), more)
        pieces = np.pad(np.concatenate(rows), more)
        tokens = is_real.cumsum() - 1
        self.pieces, self.positions, self._cells, self._tokens = (
            torch.from_numpy(each).to(device)
            for each in (pieces, cells % self.width, cells, tokens)
        )
        self.mask = torch.from_numpy(is_real).to(device)[:, None, None].to(dtype).log()

    def attend(self, mixed: Tensor, heads: int, mask: Tensor, scale: float | None = None) -> Tensor:
        """Return each token's attention, from its query, key and value side by side."""
        padded = mixed.index_select(0, self._tokens).view(len(self.mask), self.width, 3, heads, -1)
        queries, keys, values = padded.permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale)
        return seen.transpose(1, 2).reshape(len(self._tokens), -1).index_select(0, self._cells)
