"""Beam search over a pretrained model's tokens.

As in `nn.search`, a finished hypothesis keeps its place in the beam and scores are not normalised. That one
runs on the grammar's tables, and transformers' own goes on computing finished rows, which is slow.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch

from sempar.nn.language_models.networks import Conditional


class Hypothesis(NamedTuple):
    tokens: list[int]
    score: float


class _Live(NamedTuple):
    owner: int
    row: int  # of the step before
    tokens: list[int]
    score: float


@torch.inference_mode()
def beam_search(
    network: Conditional, givens: Sequence[list[int]], end: int, width: int, max_steps: int
) -> list[list[Hypothesis]]:
    """For each of `givens`, the targets that reach the token `end` in time, best first."""
    finished: list[list[Hypothesis]] = [[] for _ in givens]
    live = [_Live(owner, owner, [], 0.0) for owner in range(len(givens))]
    logits, step = network.begin(givens)
    while True:
        scores, tokens = (each.tolist() for each in logits.log_softmax(-1).topk(min(width, logits.shape[1])))
        grown = [
            _Live(each.owner, row, [*each.tokens, token], each.score + score)
            for row, each in enumerate(live)
            for score, token in zip(scores[row], tokens[row], strict=True)
        ]
        live = []
        for owner, own in groupby(grown, lambda each: each.owner):
            for each in sorted(own, key=lambda each: -each.score)[: width - len(finished[owner])]:
                if each.tokens[-1] == end:
                    finished[owner].append(Hypothesis(each.tokens, each.score))
                elif len(each.tokens) < max_steps:
                    live.append(each)
        if not live:
            return [sorted(own, key=lambda each: -each.score) for own in finished]
        rows, last = network.model.padded([[each.row for each in live], [each.tokens[-1] for each in live]])
        logits = step(rows, last)
