"""Examples as arrays, made once, and batches of them as tensors.

An *outcome* is a symbol's number, or `symbols + i` for an unknown word that first stands at position i.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

Item = TypeVar("Item")

_MAX_PADDING = 1024  # positions: past this, padding costs more than another pass


class Source(NamedTuple):
    words: np.ndarray  # (length,)
    shapes: np.ndarray  # (length,) the number that each word would have if it were unknown
    outcomes: np.ndarray  # (length,) the outcome of copying each word
    copyable: np.ndarray  # (length, 1 + primitive types)


class Target(NamedTuple):
    outcomes: np.ndarray  # (steps,)
    states: np.ndarray  # (steps,)
    parents: np.ndarray  # (steps,) the parent's step, or -1


class Pair(NamedTuple):
    source: Source
    target: Target

    @property
    def steps(self) -> int:
        return len(self.target.outcomes)


def padded(arrays: Sequence[np.ndarray], device: torch.device, fill: int = 0) -> Tensor:
    """Arrays of (length, ...) -> (arrays, longest, ...)"""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    table = np.full(shape, fill, dtype=arrays[0].dtype)
    for row, array in zip(table, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(table).to(device)


class Sources(NamedTuple):
    """The fields of `Source` with a first axis for the batch, and (batch,) `lengths`."""

    words: Tensor
    shapes: Tensor
    outcomes: Tensor
    copyable: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, sources: Sequence[Source], device: torch.device) -> Self:
        words, shapes, outcomes, copyable = (padded(column, device) for column in zip(*sources, strict=True))
        lengths = torch.tensor([len(source.words) for source in sources], device=device)
        return cls(words, shapes, outcomes, copyable, lengths)


class Batch(NamedTuple):
    """Targets are packed, with no padding: step 0 of every example, then step 1 of those that have one...

    Examples are ordered longest first; `order` gives their original places. The other tensors are (rows,).
    """

    sources: Sources
    order: Tensor
    sizes: list[int]  # how many examples reach each step
    example: Tensor
    step: Tensor
    outcomes: Tensor
    previous: Tensor  # the outcome of the step before, or -1
    states: Tensor
    parents: Tensor  # the parent's row, or -1

    @classmethod
    def of(cls, pairs: Sequence[Pair], device: torch.device) -> Self:
        order = sorted(range(len(pairs)), key=lambda index: -pairs[index].steps)
        sources, targets = zip(*(pairs[index] for index in order), strict=True)
        outcomes, states, parents = (padded(column, device, -1) for column in zip(*targets, strict=True))
        present = outcomes.T >= 0
        step, example = present.nonzero(as_tuple=True)
        sizes = present.sum(1)
        first_row = sizes.cumsum(0) - sizes
        parent = parents[example, step]
        return cls(
            Sources.of(sources, device),
            torch.tensor(order, device=device),
            sizes.tolist(),
            example,
            step,
            outcomes[example, step],
            torch.where(step > 0, outcomes[example, step - 1], -1),
            states[example, step],
            torch.where(parent >= 0, first_row[parent] + example, -1),
        )

    def unpacked(self, rows: Tensor) -> Tensor:
        """(rows, size) -> (batch, steps, size), padded with zeros."""
        table = rows.new_zeros(self.sizes[0], len(self.sizes), rows.shape[1])
        return table.index_put_((self.example, self.step), rows)


def by_length(lengths: Sequence[int], size: int, rng: random.Random | None = None) -> list[list[int]]:
    """Batches of indices with similar lengths.

    For training, `rng` blurs the lengths: programs of exactly one length are too alike to make a batch.
    """
    keys = [length * rng.lognormvariate(0, 0.3) for length in lengths] if rng else lengths
    order = sorted(range(len(lengths)), key=keys.__getitem__)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    if rng:
        rng.shuffle(batches)
    return batches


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
