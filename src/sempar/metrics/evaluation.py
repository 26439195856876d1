"""First, reranked and oracle figures, with bootstrap intervals, and how good the confidence is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sempar.metrics.base import Metric
from sempar.notebook import Tabular
from sempar.settings import Settings

_RESAMPLES = 1000
_BINS = 10
_COVERAGES = (10, 25, 50, 75, 90, 100)


class Reliability(Settings):
    """In percent. `accuracy_at` maps a coverage to the accuracy on that most confident share.

    `calibration_error` is the mean gap between confidence and accuracy, over ten bins of equal width.
    """

    calibration_error: float
    accuracy_at: Mapping[int, float]


class Evaluation(Tabular, Settings):
    """In percent. `intervals` are 95% bootstrap intervals; that of `gain` is paired.

    After tuning, `worth` has what the reranked figure loses without each feature.
    """

    examples: int
    metric: str
    first: float
    reranked: float | None = None
    oracle: float
    intervals: Mapping[str, tuple[float, float]]
    confidence: Reliability | None = None
    worth: Mapping[str, float] | None = None

    def to_dicts(self) -> list[dict[str, Any]]:
        """A row for each figure, with the ends of its interval."""
        gain = None if self.reranked is None else self.reranked - self.first
        scores = {"first": self.first, "reranked": self.reranked, "oracle": self.oracle, "gain": gain}
        return [
            {"figure": name, "score": score, "low": self.intervals[name][0], "high": self.intervals[name][1]}
            for name, score in scores.items()
            if score is not None
        ]

    def __repr__(self) -> str:
        scores = ", ".join(f"{row['figure']}={row['score']:.1f}" for row in self.to_dicts())
        return f"<Evaluation of {self.examples:,} by {self.metric}: {scores}>"


def resamples(groups: np.ndarray) -> Iterator[np.ndarray]:
    """How often each example is in each bootstrap draw of their (examples,) `groups`, numbered from 0."""
    size, rng = groups.max() + 1, np.random.default_rng(0)
    for _ in range(_RESAMPLES):
        yield np.bincount(rng.integers(size, size=size), minlength=size)[groups]


def summarise(
    metric: Metric, picks: Mapping[str, np.ndarray], groups: Sequence[int] | None = None
) -> Evaluation:
    """`picks` has the (examples, statistics) of `first`, `oracle` and perhaps `reranked`.

    The bootstrap draws whole `groups`, numbered from 0, if they are given.
    """
    count = len(picks["first"])
    members = np.arange(count) if groups is None else np.asarray(groups)
    draws: dict[str, list[float]] = {name: [] for name in picks}
    for times in resamples(members):
        for name, statistics in picks.items():
            draws[name].append(metric.score(times @ statistics))
    if "reranked" in draws:
        draws["gain"] = np.subtract(draws["reranked"], draws["first"]).tolist()
    figures = {name: metric.score(statistics.sum(0)) for name, statistics in picks.items()}
    intervals = {name: np.percentile(scores, [2.5, 97.5]).tolist() for name, scores in draws.items()}
    return Evaluation.model_validate(
        {"examples": count, "metric": metric.name, "intervals": intervals, **figures}
    )


def reliability(confidences: np.ndarray, right: np.ndarray) -> Reliability:
    """From (examples,) probabilities and whether each example was right."""
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    error = np.abs(np.bincount(bins, confidences - right)).sum() / len(right)
    return Reliability(calibration_error=100 * error, accuracy_at=accuracy_at(_COVERAGES, confidences, right))


def accuracy_at(coverages: Iterable[int], confidences: np.ndarray, right: np.ndarray) -> dict[int, float]:
    """For each coverage, the accuracy on that most confident share of the examples. Both are in percent."""
    surest = right[np.argsort(-confidences, kind="stable")]
    return {share: 100 * surest[: max(1, len(right) * share // 100)].mean() for share in coverages}
