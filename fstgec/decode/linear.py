"""Matrix products with fixed weights."""

from __future__ import annotations

import threading
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

_scratch = threading.local()


def _as(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """Return weights in a number format, in memory that the next call may overwrite."""
    if weight.dtype == dtype:
        return weight
    # Fresh memory for each layer would cost more in page faults than the conversion does.
    if len(getattr(_scratch, "memory", ())) < weight.numel():
        _scratch.memory = torch.empty(weight.numel(), dtype=dtype)
    return _scratch.memory[: weight.numel()].view(weight.shape).copy_(weight)


class Linear:
    """Multiplies by a weight matrix, which in bf16 on a CPU is laid out for oneDNN once."""

    def __init__(self, weight: Tensor, dtype: torch.dtype, bias: Tensor | None = None) -> None:
        # Widening 16-bit weights at each call loses nothing, and costs little beside the product.
        stays_narrow = weight.is_cpu and weight.itemsize < dtype.itemsize
        self._weight, self._dtype = weight if stays_narrow else weight.to(dtype), dtype
        self._bias = None if bias is None else bias.to(dtype)
        self._is_packed = (
            weight.is_cpu
            and dtype == torch.bfloat16
            and torch.backends.mkldnn.is_available()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
        if self._is_packed:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 256)

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.to(self._dtype)
        if not self._is_packed:
            return functional.linear(rows, _as(self._weight, self._dtype), self._bias)
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self._weight, self._bias, "none", [], ""
        )
        return product


class Output:
    """A model's output layer. Only the sum over the vocabulary needs all of its rows."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self._weight, self._dtype = weight, dtype
        self._mean = torch.zeros(weight.shape[1], device=weight.device)
        parts: Iterable[Tensor] = weight.split(4096)
        if dtype != torch.float32:
            # Without the mean row, which moves all logits alike, they are small enough for bf16.
            self._mean = weight.mean(0, dtype=torch.float32)
            parts = (rows - self._mean for rows in parts)
        self._parts = [Linear(rows, dtype) for rows in parts]

    def normalisers(self, hidden: Tensor) -> Tensor:
        """Return what `logits` must be less to be log-probabilities."""
        narrow = hidden.to(self._dtype)
        parts = []
        for part in self._parts:
            logits = part(narrow)
            top = logits.amax(-1)
            parts.append(logits.sub_(top[:, None]).exp_().sum(-1).float().log_() + top)
        return torch.stack(parts).logsumexp(0)

    def logits(self, hidden: Tensor, pieces: Tensor) -> Tensor:
        """Return the logit of one piece after each hidden state."""
        return (hidden * (self._weight[pieces] - self._mean)).sum(-1)
