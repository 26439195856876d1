"""Arrays as tensors, and back."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from sempar.nn.automaton import Automaton

Item = TypeVar("Item")

_MAX_PADDING = 1024  # positions: past this, padding costs more than another pass


def on(device: torch.device, batch: Any) -> Any:
    """An array as a tensor, or a named tuple with tensors in the place of its arrays."""
    if isinstance(batch, np.ndarray):
        return torch.from_numpy(batch).to(device)
    return batch._make(on(device, field) for field in batch) if hasattr(batch, "_make") else batch


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}


class Tables(nn.Module):
    """An automaton's tables, which follow the network to its device."""

    field: Tensor
    primitive: Tensor
    mask_row: Tensor
    masks: Tensor

    def __init__(self, automaton: Automaton) -> None:
        super().__init__()
        self.field_count, self.symbol_count = automaton.field_count, automaton.symbol_count
        for name in ("field", "primitive", "mask_row", "masks"):
            self.register_buffer(name, torch.tensor(getattr(automaton, name)), persistent=False)

    def allowed(self, states: Tensor) -> Tensor:
        """(...) states -> (..., symbols) whether each symbol may be generated."""
        return self.masks[self.mask_row[states]]


def in_parts(
    function: Callable[[Sequence[Item]], Tensor], items: Sequence[Item], length: Callable[[Item], int]
) -> Tensor:
    """`function(items)`, of shape (items,). Long items run apart, so the rest are not padded to fit."""
    parts: list[list[int]] = [[]]
    filled = 0
    for index in sorted(range(len(items)), key=lambda index: length(items[index])):
        if len(parts[-1]) * length(items[index]) - filled > _MAX_PADDING:
            parts.append([])
            filled = 0
        parts[-1].append(index)
        filled += length(items[index])
    if len(parts) == 1:
        return function(items)
    values = torch.cat([function([items[index] for index in part]) for part in parts])
    return values[np.concatenate(parts).argsort().tolist()]
