"""Minimum Bayes risk: a candidate's expected sentence BLEU, if the reference is one of the list."""

from collections.abc import Iterator, Sequence

import numpy as np

from sempar.records import CandidateList
from sempar.rerank.columns import intersections, numbered, rank_weights
from sempar.rerank.feature import Columns, Feature

ORDER = 4
MAX_TOKENS = 2000


class Consensus(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        if not candidates.candidates:
            return {"consensus": [], "consensus_ranked": []}
        tokens = [tuple(each.tokens[:MAX_TOKENS]) for each in self.context.analyse_programs(candidates)]
        which = numbered(tokens)
        votes = [np.bincount(which) / len(which), np.bincount(which, rank_weights(len(which)))]
        plain, ranked = expected_bleu(list(dict.fromkeys(tokens)), np.stack(votes, axis=1))[which].T
        return {"consensus": plain.tolist(), "consensus_ranked": ranked.tolist()}


def expected_bleu(texts: Sequence[Sequence[str]], weights: np.ndarray) -> np.ndarray:
    """`bleu @ weights`, where `bleu[i, j]` in [0, 1] scores text i against text j, with add-one smoothing."""
    if len(texts) == 1 and texts[0]:
        return weights
    wanted = np.array([len(text) for text in texts])
    length = wanted[:, None]
    precision = np.ones((len(texts), len(texts)))
    for order in range(1, ORDER + 1):
        matches = intersections(_ngrams(text, order) for text in texts)
        smoothing = int(order > 1)
        precision *= (matches + smoothing) / np.maximum(length - order + 1 + smoothing, 1)
    brevity = np.exp(np.minimum(1 - wanted / np.maximum(length, 1), 0))
    return (brevity * precision ** (1 / ORDER)) @ weights


def _ngrams(text: Sequence[str], order: int) -> Iterator[tuple[str, ...]]:
    return zip(*[text[offset:] for offset in range(order)], strict=False)
