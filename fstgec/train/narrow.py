"""Frozen layers in 8-bit integers, which a CPU without bf16 multiplies twice as fast as fp32."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fstgec.errors import ConfigError

_ROW_STEP = 32
"""Row counts are rounded up to this, as oneDNN compiles and keeps a kernel for each shape."""


class _Product:
    """Multiplies by a fixed matrix. Each row of either factor has a scale of its own."""

    def __init__(self, weight: Tensor) -> None:
        # With seven bits, a pair of products cannot overflow AVX2's 16-bit sum.
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / 63
        whole = (weight / self._scales[:, None]).round().to(torch.int8).contiguous()
        self._weight = torch.ops.onednn.qlinear_prepack(whole, [512, weight.shape[1]])
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2)
        scales = rows.abs().amax(1, keepdim=True).clamp(min=1e-20) / 127
        whole = (rows / scales).add_(128.5).to(torch.uint8)
        whole = functional.pad(whole, (0, 0, 0, -len(rows) % _ROW_STEP))
        weight = self._weight, self._scales, self._zeros
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return (product[: len(rows)] * scales).unflatten(0, values.shape[:-1])


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, forward: _Product, backward: _Product) -> Tensor:
        context.backward_product = backward
        return forward(values.float())

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, None]:
        return context.backward_product(slopes[0].float()), None, None


def narrow_frozen_layers(model: nn.Module) -> None:
    """Make a model's frozen linear layers multiply in int8, forwards and backwards."""
    for layer in model.modules():
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            if not layer.weight.is_cpu:
                raise ConfigError("--int8 is for the CPU; add --device cpu or leave it out")
            layer.forward = _narrowed(layer)  # type: ignore[method-assign]


def _narrowed(layer: nn.Linear) -> Any:
    weight = layer.weight.detach().float()
    products = _Product(weight), _Product(weight.T)

    def forward(values: Tensor) -> Tensor:
        product = _Multiply.apply(values, *products)
        return product if layer.bias is None else product + layer.bias

    return forward
