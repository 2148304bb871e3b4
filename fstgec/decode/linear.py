"""A matrix product with fixed weights."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional


class Linear:
    """Multiplies by a weight matrix, which in bf16 on a CPU is laid out for oneDNN once."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self._weight = weight.to(dtype)
        self._is_packed = (
            weight.is_cpu
            and dtype == torch.bfloat16
            and torch.backends.mkldnn.is_available()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
        if self._is_packed:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 256)

    def __call__(self, rows: Tensor) -> Tensor:
        if not self._is_packed:
            return functional.linear(rows, self._weight)
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self._weight, None, "none", [], ""
        )
        return product
