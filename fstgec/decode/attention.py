"""Attention over prefix trees: each token sees its ancestors and, in a translator, its source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fstgec.decode.packing import ROW_STEP


class Branches(NamedTuple):
    """One tree's share of a pass.

    `slots` are the places in memory of its tokens, the new ones last, and `depths` their positions.
    `sees` has, for each new token, the indices in `slots` that it attends to, as bits.
    """

    slots: Sequence[int]
    depths: Sequence[int]
    sees: Sequence[int]
    source: range


class TreeAttention:
    """Attention for one pass. Memory is by layer, as [slot, key or value, head, size]."""

    def __init__(
        self,
        trees: Sequence[Branches],
        memory: Sequence[Tensor],
        sources: Tensor | None,
        rows: slice,
        heads: int,
    ) -> None:
        self._trees, self._memory, self._sources, self._rows = trees, memory, sources, rows
        self._device, self._dtype = memory[0].device, memory[0].dtype
        self._key_heads = key_heads = memory[0].shape[2]
        # Query heads that share a key head are stacked, as more rows of one head.
        self._group = group = heads // key_heads
        counts = np.array([len(tree.sees) for tree in trees])
        self._height = height = int(counts.max())
        cells = np.flatnonzero(np.arange(height) < counts[:, None])
        self._tokens = tokens = np.zeros(len(trees) * height, np.int64)
        tokens[cells] = np.arange(len(cells))
        slots = _padded([tree.slots for tree in trees])
        size = slots.shape[1] // 8
        bits = b"".join(seen.to_bytes(size, "little") for tree in trees for seen in tree.sees)
        visible = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
        self._own = self._view(slots, visible.reshape(len(cells), -1)[tokens])
        if sources is not None:
            places = _padded([tree.source for tree in trees])
            lengths = np.array([len(tree.source) for tree in trees]).repeat(height)
            self._source = self._view(places, np.arange(places.shape[1]) < lengths[:, None])
        head = np.arange(heads).reshape(1, key_heads, 1, group)
        gather = (tokens.reshape(len(trees), 1, height, 1) * heads + head).flatten()
        places = np.arange(gather.size).reshape(len(trees), key_heads, height, group)
        back = places.transpose(0, 2, 1, 3).reshape(-1, heads)
        spread = back[np.pad(cells, (0, rows.stop - rows.start - len(cells)))].flatten()
        self._gather, self._back = (
            torch.from_numpy(at).to(self._device) for at in (gather, spread)
        )

    def _view(
        self, slots: NDArray[np.int64], visible: NDArray[np.generic]
    ) -> tuple[Tensor, Tensor]:
        """Return the rows of memory to read, as [key or value, tree, head, slot], and a mask."""
        parts = np.arange(2 * self._key_heads).reshape(2, 1, -1, 1)
        reads = torch.from_numpy(slots[:, None] * parts.size + parts).to(self._device).flatten()
        mask = torch.from_numpy(visible).to(self._device).view(len(slots), 1, self._height, -1)
        mask = mask.to(self._dtype).log().repeat_interleave(self._group, 2)
        return reads, mask.expand(-1, self._key_heads, -1, -1).flatten(0, 1)

    def gaps(self) -> Tensor:
        """Return how far each slot lies before each new token, as [tree, token, slot]."""
        asking = np.concatenate([tree.depths[-len(tree.sees) :] for tree in self._trees])
        rows = asking[self._tokens].reshape(-1, self._height, 1)
        depths = _padded([tree.depths for tree in self._trees])
        return torch.from_numpy(rows - depths[:, None]).to(self._device)

    def add_bias(self, bias: Tensor) -> None:
        """Add [tree, token, slot, head] to the scores of the trees' own tokens."""
        self._own = self._own[0], self._own[1] + bias.permute(0, 3, 1, 2).flatten(0, 1)

    def own(self, layer: int, queries: Tensor, memory: Tensor, scale: float) -> Tensor:
        """Store the new tokens' keys and values, and attend to the trees."""
        self._memory[layer][self._rows] = memory
        return self._attend(queries, self._memory[layer], *self._own, scale)

    def source(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        assert self._sources is not None
        return self._attend(queries, self._sources[layer], *self._source, scale)

    def _attend(
        self, queries: Tensor, stored: Tensor, reads: Tensor, mask: Tensor, scale: float
    ) -> Tensor:
        size, heads = queries.shape[-1], len(mask)
        keys, values = stored.view(-1, size).index_select(0, reads).view(2, heads, -1, size)
        stacked = queries.reshape(-1, size).index_select(0, self._gather).view(heads, -1, size)
        # On many small problems two batched products beat the fused attention kernel threefold.
        shares = torch.baddbmm(mask, stacked, keys.mT, alpha=scale).softmax(-1)
        seen = torch.bmm(shares, values).view(-1, size)
        return seen.index_select(0, self._back).view(len(queries), -1)


def _padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Return rows side by side, each filled up with its first value."""
    table = np.empty((len(rows), -(-max(map(len, rows)) // ROW_STEP) * ROW_STEP), np.int64)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)], padded[len(row) :] = row, row[0]
    return table
