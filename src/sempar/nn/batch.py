"""Examples as arrays, made once, and batches of them.

An *outcome* is a symbol's number, or `symbols + i` for an unknown word that first stands at position i.
"""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

Table = Any
"""An array, or in training the same as a tensor."""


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


def padded(arrays: Sequence[np.ndarray], fill: int = 0) -> np.ndarray:
    """Arrays of (length, ...) -> (arrays, longest, ...)"""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    table = np.full(shape, fill, dtype=arrays[0].dtype)
    for row, array in zip(table, arrays, strict=True):
        row[: len(array)] = array
    return table


class Sources(NamedTuple):
    """The fields of `Source` with a first axis for the batch, and (batch,) `lengths`."""

    words: Table
    shapes: Table
    outcomes: Table
    copyable: Table
    lengths: Table

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Self:
        words, shapes, outcomes, copyable = map(padded, zip(*sources, strict=True))
        return cls(words, shapes, outcomes, copyable, np.array([len(source.words) for source in sources]))


class Batch(NamedTuple):
    """Targets are packed, with no padding: step 0 of every example, then step 1 of those that have one...

    Examples are ordered longest first; `order` gives their original places. The other tables are (rows,).
    """

    sources: Sources
    order: Table
    sizes: list[int]  # how many examples reach each step
    example: Table
    step: Table
    outcomes: Table
    previous: Table  # the outcome of the step before, or -1
    states: Table
    parents: Table  # the parent's row, or -1

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        order = sorted(range(len(pairs)), key=lambda index: -pairs[index].steps)
        sources, targets = zip(*(pairs[index] for index in order), strict=True)
        outcomes, states, parents = (padded(column, -1) for column in zip(*targets, strict=True))
        present = outcomes.T >= 0
        step, example = present.nonzero()
        sizes = present.sum(1)
        first_row = sizes.cumsum() - sizes
        parent = parents[example, step]
        return cls(
            Sources.of(sources),
            np.array(order),
            sizes.tolist(),
            example,
            step,
            outcomes[example, step],
            np.where(step > 0, outcomes[example, step - 1], -1),
            states[example, step],
            np.where(parent >= 0, first_row[parent] + example, -1),
        )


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
