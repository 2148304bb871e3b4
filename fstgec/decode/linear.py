"""Matrix products with fixed weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fstgec.decode.devices import floats
from fstgec.decode.scorer import WHOLE

type Linear = Callable[[Tensor], Tensor]

_PART = 2048


def linear(weight: Tensor, dtype: torch.dtype, bias: Tensor | None = None) -> Linear:
    """Return what multiplies rows by a matrix, which is laid out once for the fastest kernel."""
    if dtype == torch.int16:
        return _in_int16(weight, bias)
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if (
        weight.is_cpu
        and dtype == torch.bfloat16
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    ):
        weight = torch.ops.mkldnn._reorder_linear_weight(weight, 256)
        multiply = torch.ops.mkldnn._linear_pointwise
        return lambda rows: multiply(rows.to(dtype), weight, bias, "none", [], "")
    return lambda rows: functional.linear(rows.to(dtype), weight, bias)


def _in_int16(weight: Tensor, bias: Tensor | None) -> Linear:
    """Each row of either factor has a scale of its own, so no result depends on its batch."""
    from fstgec.decode.kernels import COLUMNS, multiply, pack

    outputs, inputs = weight.shape
    count = -(-outputs // COLUMNS)
    pairs = np.empty((count, (inputs + 1) // 2, COLUMNS), np.int32)
    scales, offsets = np.zeros((2, count * COLUMNS), np.float32)
    # A few rows at a time stay in the cache, and leave no large holes in the heap.
    for start in range(0, count, 8):
        rows = slice(start * COLUMNS, (start + 8) * COLUMNS)
        pack(weight[rows].float().contiguous().numpy(), pairs[start : start + 8], scales[rows])
    panels = pairs.view(np.int16)
    if bias is not None:
        offsets[:outputs] = bias.float().numpy()

    def product(rows: Tensor) -> Tensor:
        return torch.from_numpy(
            multiply(rows.contiguous().numpy(), panels, scales, offsets)[:, :outputs]
        )

    return product


def rms_norm(rows: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    """On a CPU, torch's takes six passes over the rows and a tenth of one sentence's time."""
    if not rows.is_cpu:
        return functional.rms_norm(rows, weight.shape, weight, epsilon)
    from fstgec.decode.kernels import normalise

    return torch.from_numpy(normalise(rows.numpy(), weight.numpy(), epsilon))


class Output:
    """A model's output layer. Only the sum over the vocabulary needs more than one of its rows.

    That sum is over the first `common` pieces and the piece asked for.
    """

    def __init__(self, weight: Tensor, dtype: torch.dtype, common: int = WHOLE) -> None:
        self._weight, self._dtype, self._common = weight, floats(dtype), common
        parts = weight[: self._common].split(_PART if weight.is_cpu else len(weight))
        # Without the mean row, which moves all logits alike, they are small enough for 16 bits.
        self._mean = sum(rows.float().sum(0) for rows in parts) / sum(map(len, parts))
        self._parts = [linear(rows - self._mean, dtype) for rows in parts]

    def normalisers(self, hidden: Tensor) -> Tensor:
        """Return the logarithm of the sum over the common pieces, after each hidden state."""
        narrow = hidden.to(self._dtype)
        parts = []
        for part in self._parts:
            logits = part(narrow)
            top = logits.amax(-1)
            parts.append(logits.sub_(top[:, None]).exp_().sum(-1).float().log_() + top)
        return torch.stack(parts).logsumexp(0)

    def scores(self, hidden: Tensor, normalisers: Tensor, pieces: Tensor) -> Tensor:
        """Return the log-probability of one piece after each hidden state."""
        logits = (hidden * (self._weight[pieces] - self._mean)).sum(-1)
        return logits - normalisers.where(pieces < self._common, normalisers.logaddexp(logits))
