"""Matrix products in few distinct shapes.

For bfloat16, torch compiles and keeps a kernel for every new shape. Batches of text seldom repeat one,
so without rounding, training spends a fifth of its time and a gigabyte on kernels that it uses once.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def rounded(rows: Tensor) -> Tensor:
    """(rows, size) -> the same with zero rows added, up to an eighth more."""
    unit = max(16, 1 << max(0, len(rows).bit_length() - 4))
    return functional.pad(rows, (0, 0, 0, -len(rows) % unit))


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """(..., inputs) -> (..., outputs), in the weight's type."""
    if not torch.is_autocast_enabled(inputs.device.type):
        return functional.linear(inputs, weight, bias)
    rows = inputs.flatten(0, -2).to(torch.get_autocast_dtype(inputs.device.type))
    outputs = functional.linear(rounded(rows), weight, bias)[: len(rows)]
    return outputs.to(weight.dtype).unflatten(0, inputs.shape[:-1])


def small_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in full precision, for batches of matrices too small to repay a kernel."""
    with torch.autocast(left.device.type, enabled=False):
        return left @ right


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
