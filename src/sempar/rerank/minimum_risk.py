"""Minimum risk training with deterministic annealing (Smith & Eisner 2006).

The weights give each list a softmax distribution, and the risk is the metric's objective, negated, at
the statistics expected under it. That has many local minima. A reward for entropy smooths them away,
and is withdrawn step by step.
"""

from collections.abc import Mapping

import numpy as np

from sempar.metrics import Metric
from sempar.rerank.scaling import Scaled
from sempar.rerank.table import Table

_TEMPERATURES = (0.3, 0.1, 0.03, 0.0)


class Risk(Scaled):
    """As a function of the change from the `prior` weights, in units of each column's spread."""

    def __init__(
        self, table: Table, statistics: np.ndarray, metric: Metric, prior: Mapping[str, float], penalty: float
    ) -> None:
        super().__init__(table, prior)
        self.statistics, self.metric, self.penalty = statistics, metric, penalty

    def __call__(self, change: np.ndarray, temperature: float = 0.0) -> tuple[float, np.ndarray]:
        """The penalised risk and its gradient."""
        table, count = self.table, len(self.table.sizes)
        log_posterior = table.log_posterior(self.prior_scores + self.values @ change)
        posterior = np.exp(log_posterior)
        objective, slope = self.metric.objective(posterior @ self.statistics)
        surprise = -(log_posterior + np.log(table.copies)) / count
        gains = self.statistics @ slope + temperature * surprise
        advantages = posterior * (gains - table.total(posterior * gains)[table.owner])
        risk = (
            self.penalty * (change @ change) / (2 * count) - objective - temperature * (posterior @ surprise)
        )
        return risk, self.penalty * change / count - advantages @ self.values


def minimum_risk(risk: Risk, restarts: int = 0) -> dict[str, float]:
    """The best of an annealed descent, one straight from the prior, and some from random starts."""
    from scipy.optimize import minimize

    start = np.zeros(len(risk.prior))
    if not len(start):
        return {}

    def descend(change: np.ndarray, temperature: float = 0.0) -> np.ndarray:
        tolerance = 1e-6 if temperature else 1e-9
        return minimize(risk, change, (temperature,), "L-BFGS-B", jac=True, options={"ftol": tolerance}).x

    annealed = start
    for temperature in _TEMPERATURES:
        annealed = descend(annealed, temperature)
    starts = [start, *np.random.default_rng(0).normal(size=(restarts, len(start)))]
    return risk.weights(min([annealed, *map(descend, starts)], key=lambda change: risk(change)[0]))
