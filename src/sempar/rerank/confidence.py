"""The probability that a list's top candidate is right, by logistic regression."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from sempar.rerank.columns import logistic
from sempar.rerank.table import Table
from sempar.settings import Settings

_PENALTY = 10.0
_MAX_DEVIATIONS = 4.0
_MIN_ERRORS = 5
_UNANSWERABLE = 0.2  # for each ordinary list
# Too rare at the top of a list to be learned. They mean "wrong", unless tuning saw such a candidate be right.
_FATAL = {"parses": 0.0, "execution_fails": 1.0}


class Term(Settings):
    mean: float
    deviation: float
    weight: float = 0.0


class Calibration(Settings):
    """Looks at the top candidate's features, and at how far it leads the other programs of its list."""

    intercept: float
    terms: Mapping[str, Term]
    fatal: Mapping[str, float] = {}

    @classmethod
    def fit(
        cls,
        table: Table,
        scores: np.ndarray,
        right: np.ndarray,
        unanswerable: tuple[Table, np.ndarray] | None = None,
    ) -> Self:
        """From (rows,) reranking scores, and (rows,) whether each candidate is right.

        `unanswerable` has more lists and their scores. All of their candidates are wrong.
        """
        from scipy.optimize import minimize
        from scipy.special import expit, log_expit

        evidence = _evidence(table, scores)
        known = {name: column[~np.isnan(column)] for name, column in evidence.items()}
        terms = {
            name: Term(mean=column.mean(), deviation=column.std())
            for name, column in known.items()
            if len(column) and column.std() > 1e-9 * np.abs(column).max() + 1e-100
        }
        inputs = _inputs(evidence, terms, len(table.sizes))
        signs = np.where(right[table.best(scores)], 1.0, -1.0)
        counts = np.ones(len(signs))
        negatives = []  # inputs, and how many lists they count as at most
        if (lacking := _MIN_ERRORS - (signs < 0).sum()) > 0 and not right.all():
            negatives.append((_made_up_errors(table, scores, right, terms), lacking))
        if unanswerable and (count := len(unanswerable[0].sizes)):
            negatives.append((_inputs(_evidence(*unanswerable), terms, count), _UNANSWERABLE * len(signs)))
        for errors, total in negatives:
            inputs, signs = np.vstack([inputs, errors]), np.append(signs, -np.ones(len(errors)))
            counts = np.append(counts, np.full(len(errors), min(1, total / len(errors))))
        penalties = np.array([0.1, *[_PENALTY] * len(terms)])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            margins = signs * (inputs @ weights)
            value = penalties @ weights**2 / 2 - counts @ log_expit(margins)
            return value, penalties * weights - (counts * signs * expit(-margins)) @ inputs

        intercept, *weights = minimize(
            loss, np.zeros(inputs.shape[1]), method="L-BFGS-B", jac=True
        ).x.tolist()
        fitted = zip(terms.items(), weights, strict=True)
        return cls(
            intercept=intercept,
            fatal={
                name: value
                for name, value in _FATAL.items()
                if not (table.with_names([name]).values[right] == value).any()
            },
            terms={name: term.model_copy(update={"weight": weight}) for (name, term), weight in fitted},
        )

    def probabilities(self, table: Table, scores: np.ndarray) -> np.ndarray:
        """(lists,)"""
        weights = [self.intercept, *(term.weight for term in self.terms.values())]
        evidence = _evidence(table, scores)
        probabilities = logistic(_inputs(evidence, self.terms, len(table.sizes)) @ weights)
        for name, value in self.fatal.items():
            probabilities *= evidence.get(name) != value
        return probabilities


def _made_up_errors(
    table: Table, scores: np.ndarray, right: np.ndarray, terms: Mapping[str, Term]
) -> np.ndarray:
    """The inputs of each list's best wrong candidate, as if the right ones had not been proposed.

    Without them, lists that are all right would teach that every answer is. Its rank would give one away.
    """
    evidence = _evidence(table, np.where(right, scores.min() - 100, scores))
    unranked = {name: column for name, column in evidence.items() if not name.startswith("rank")}
    return _inputs(unranked, terms, len(table.sizes))[table.total(~right) > 0]


def _evidence(table: Table, scores: np.ndarray) -> dict[str, np.ndarray]:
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


def _inputs(evidence: Mapping[str, np.ndarray], terms: Mapping[str, Term], count: int) -> np.ndarray:
    """(lists, 1 + terms): a constant, then standard scores. What is missing counts as average."""
    inputs = np.ones((count, 1 + len(terms)))
    for index, (name, term) in enumerate(terms.items(), 1):
        inputs[:, index] = (evidence.get(name, np.nan) - term.mean) / term.deviation
    return np.nan_to_num(inputs).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
