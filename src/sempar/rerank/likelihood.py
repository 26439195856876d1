"""Weights under which each list's right candidates are likely.

The prior's sharpness is fitted apart and almost free. So the penalty is spent only on changing the order, and
none of it on growing surer of the first candidate.
"""

from collections.abc import Mapping

import numpy as np

from sempar.rerank.scaling import Scaled
from sempar.rerank.table import Table

_MIN_SHARPNESS = 0.05
# No weights mend some lists, such as those with a mistaken reference. This bounds what one of them costs.
_NOISE = 0.03


def log_likelihood(table: Table, scores: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """Summed over the lists, and its (rows,) gradient by the scores."""
    posterior = np.exp(table.log_posterior(scores))
    share = table.total(posterior * right)
    slopes = posterior * (right - share[table.owner]) / (share + _NOISE)[table.owner]
    return float(np.log(share + _NOISE).sum()), slopes


class Likelihood(Scaled):
    """As a function of the prior's sharpness, followed by the change from the prior."""

    def __init__(self, table: Table, right: np.ndarray, prior: Mapping[str, float], penalty: float) -> None:
        super().__init__(table, prior)
        self.right = right
        self.inputs = np.column_stack([self.prior_scores, self.values])
        self.start = np.array([1.0] + [0.0] * len(self.prior))
        self.penalties = np.array([1.0] + [penalty] * len(self.prior))

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised loss and its gradient."""
        value, slopes = log_likelihood(self.table, self.inputs @ point, self.right)
        pull = self.penalties * (point - self.start)
        return pull @ (point - self.start) / 2 - value, pull - slopes @ self.inputs


def maximum_likelihood(loss: Likelihood) -> dict[str, float]:
    from scipy.optimize import minimize

    bounds = [(_MIN_SHARPNESS, None)] + [(None, None)] * len(loss.prior)
    point = minimize(loss, loss.start, method="L-BFGS-B", jac=True, bounds=bounds, options={"ftol": 1e-7}).x
    return loss.weights(point[1:], sharpness=point[0])
