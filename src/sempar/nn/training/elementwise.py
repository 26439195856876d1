"""Dropout and tanh, for which torch's own processor kernels are several times slower."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


def tanh_(values: Tensor) -> Tensor:
    """In place, by way of the sigmoid."""
    return values.add_(values).sigmoid_().mul_(2).sub_(1)


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = min(round(rate * _LEVELS), _LEVELS - 1)

    def mask(self, like: Tensor) -> Tensor:
        """Zeros, and the factor that makes up for them. One 64-bit draw serves four values."""
        if not (self.training and self.dropped):
            return torch.ones_like(like)
        draws = like.new_empty(-(-like.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: like.numel()].view(like.shape).to(like.dtype)
        kept = levels.sub_(self.dropped - _LEVELS // 2 - 1).clamp_(0, 1)
        return kept.mul_(_LEVELS / (_LEVELS - self.dropped))

    def forward(self, values: Tensor) -> Tensor:
        return values * self.mask(values) if self.training and self.dropped else values
