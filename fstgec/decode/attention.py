"""Attention over prefix trees: each token sees its ancestors and, in a translator, its source."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

NONE = -1


class Chains:
    """What each token of a pass attends to: the slot `tips[token]`, its parent, and so on.

    No chain has more than `longest` slots. Memory is by layer, as [slot, key or value, head, size].
    """

    def __init__(
        self, memory: Tensor, parents: NDArray[np.int64], tips: NDArray[np.int64], longest: int
    ) -> None:
        self.memory, self.longest = memory, longest
        self._parents, self._tips = parents, tips
        self._no_bias: Tensor | None = None

    def attend(
        self, layer: int, queries: Tensor, scale: float, bias: Tensor | None = None
    ) -> Tensor:
        """Return the tokens' attention. `bias` is by steps from the tip and by head."""
        if bias is None:
            if self._no_bias is None:
                self._no_bias = queries.new_zeros(self.longest, queries.shape[1])
            bias = self._no_bias
        attend = self.walked if queries.is_cpu else self.gathered
        return attend(self.memory[layer], queries, scale, bias).flatten(1)

    def walked(self, memory: Tensor, queries: Tensor, scale: float, bias: Tensor) -> Tensor:
        """Read keys and values where they lie, which suits a CPU."""
        from fstgec.decode.kernels import attend

        asked, added = (each.float().contiguous().numpy() for each in (queries, bias))
        seen = attend(asked, memory.numpy(), self._tips, self._parents, added, scale)
        return torch.from_numpy(seen)

    def gathered(self, memory: Tensor, queries: Tensor, scale: float, bias: Tensor) -> Tensor:
        """Copy each token's keys and values side by side, which suits a GPU."""
        slots, mask = self._table
        keys, values = memory[slots].permute(2, 0, 3, 1, 4)
        # Query heads that share a key head are as many queries of it.
        grouped = queries.unflatten(1, (keys.shape[1], -1))
        added = (mask + bias.T).unflatten(1, grouped.shape[1:3]).to(keys.dtype)
        return functional.scaled_dot_product_attention(grouped, keys, values, added, scale=scale)

    @cached_property
    def _table(self) -> tuple[Tensor, Tensor]:
        """Each token's slots, filled up with its tip, and the mask that hides the filling."""
        steps = [self._tips]
        while len(steps) < self.longest:
            steps.append(np.where(steps[-1] == NONE, NONE, self._parents[steps[-1]]))
        slots = torch.from_numpy(np.stack(steps, 1)).to(self.memory.device)
        return slots.where(slots != NONE, slots[:, :1]), (slots != NONE).float().log()[:, None]


class TreeAttention:
    """Attention for one pass, whose tokens take the slots `rows`."""

    def __init__(self, rows: slice, own: Chains, source: Chains | None) -> None:
        self._rows, self._own, self._source = rows, own, source
        self.longest = own.longest

    def own(
        self, layer: int, queries: Tensor, memory: Tensor, scale: float, bias: Tensor | None = None
    ) -> Tensor:
        """Store the new tokens' keys and values, and attend to the trees."""
        self._own.memory[layer, self._rows] = memory
        return self._own.attend(layer, queries, scale, bias)

    def source(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        assert self._source is not None
        return self._source.attend(layer, queries, scale)


def new_memory(shape: tuple[int, ...], device: torch.device, dtype: torch.dtype) -> Tensor:
    """Return room for keys and values. The CPU's loop reads fp32."""
    return torch.empty(shape, device=device, dtype=torch.float32 if device.type == "cpu" else dtype)
