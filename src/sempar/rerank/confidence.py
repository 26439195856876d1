"""The probability that a list's top candidate is right, by logistic regression."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from sempar.rerank.columns import logistic
from sempar.rerank.table import Table, fill_blanks
from sempar.settings import Settings

_PENALTY, _OWN_PENALTY = 10.0, 30.0  # towards the prior, and for what only this model has
_MAX_DEVIATIONS = 4.0
_MIN_SPREAD = 0.1  # of a column's mean, or a small step in one that hardly varied would outweigh all else
_MIN_ERRORS = 5
PRIOR = Path(__file__).with_name("confidence.json")


Evidence = Mapping[str, np.ndarray]


class Term(Settings):
    mean: float
    deviation: float
    weight: float = 0.0


class Calibration(Settings):
    """Looks at the top candidate's features, and at how far it leads the other programs of its list."""

    intercept: float
    terms: Mapping[str, Term]
    is_compressed: bool = True  # whether large values count by their logarithms

    @classmethod
    def fit(
        cls, evidence: Evidence, right: np.ndarray, counts: np.ndarray, prior: "Calibration | None"
    ) -> Self:
        """From (lists,) whether each top candidate is right, and how much each list counts.

        The weights are pulled towards the `prior`, which stands wherever these lists show nothing.
        """
        from scipy.optimize import minimize
        from scipy.special import expit, log_expit

        known = {name: _compress(column[~np.isnan(column)]) for name, column in evidence.items()}
        shared = {name: term for name, term in (prior.terms if prior else {}).items() if name in evidence}
        terms = {
            name: Term(mean=column.mean(), deviation=max(column.std(), _MIN_SPREAD * abs(column.mean())))
            for name, column in known.items()
            if len(column) and column.std() > 1e-9 * np.abs(column).max() + 1e-100
        } | shared
        inputs, signs = cls(intercept=0, terms=terms).inputs(evidence), np.where(right, 1.0, -1.0)
        start = np.array([prior.intercept if prior else 0, *(term.weight for term in terms.values())])
        penalties = np.array(
            [1.0 if prior else 0.1, *(_OWN_PENALTY if prior and x not in shared else _PENALTY for x in terms)]
        )

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            margins, pull = signs * (inputs @ weights), penalties * (weights - start)
            return pull @ (weights - start) / 2 - counts @ log_expit(margins), pull - (
                counts * signs * expit(-margins)
            ) @ inputs

        intercept, *weights = minimize(loss, start, method="L-BFGS-B", jac=True).x.tolist()
        fitted = zip(terms.items(), weights, strict=True)
        return cls(
            intercept=intercept,
            terms={name: term.model_copy(update={"weight": x}) for (name, term), x in fitted},
        )

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """(lists,)"""
        return logistic(
            self.inputs(evidence) @ [self.intercept, *(term.weight for term in self.terms.values())]
        )

    def inputs(self, evidence: Evidence) -> np.ndarray:
        """(lists, 1 + terms): a constant, then standard scores. What is missing counts as average."""
        blank = np.full(len(evidence[" share"]), np.nan)
        values = np.array([blank, *(evidence.get(name, blank) for name in self.terms)]).T
        mean, deviation = np.array([(0, 1), *((term.mean, term.deviation) for term in self.terms.values())]).T
        scores = fill_blanks(((_compress(values) if self.is_compressed else values) - mean) / deviation)
        scores[:, 0] = 1
        return scores if self.is_compressed else scores.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


def with_errors(
    table: Table, scores: np.ndarray, right: np.ndarray, counts: np.ndarray
) -> tuple[Evidence, np.ndarray, np.ndarray]:
    """What `Calibration.fit` takes, from (rows,) scores and verdicts, with a few errors if it lacks any.

    Lists that are all right would teach that every answer is. So each one's best wrong candidate stands in,
    as if the right ones had not been proposed. Its rank would give it away.
    """
    evidence, hits = gather_evidence(table, scores), right[table.best(scores)]
    if (lacking := _MIN_ERRORS - (~hits).sum()) <= 0 or right.all():
        return evidence, hits, counts
    errors, has_wrong = (
        gather_evidence(table, np.where(right, scores.min() - 100, scores)),
        table.total(~right) > 0,
    )
    blank, size = np.full(len(hits), np.nan), has_wrong.sum()
    joined = {
        name: np.append(own, (blank if name.startswith("rank") else errors[name])[has_wrong])
        for name, own in evidence.items()
    }
    return (
        joined,
        np.append(hits, np.zeros(size, bool)),
        np.append(counts, np.full(size, min(1, lacking / size))),
    )


def gather_evidence(table: Table, scores: np.ndarray) -> Evidence:
    """(lists,) for each name. Those that start with a space cannot clash with a feature's."""
    top = table.best(scores)
    posterior = np.exp(table.log_posterior(scores))
    share = table.total(posterior * (table.duplicates == table.duplicates[top][table.owner]))
    return {
        " share": share,
        " odds": np.log((share + 1e-3) / (1 - share + 1e-3)),
        " programs": np.log(table.total(1 / table.copies)),
        **dict(zip(table.names, table.values[top].T, strict=True)),
    }


def _compress(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


@cache
def read_prior() -> Calibration:
    """The confidence that `python -m benchmarks.prior` fitted across tasks, for the lists of a parser."""
    return Calibration.model_validate_json(PRIOR.read_bytes())
