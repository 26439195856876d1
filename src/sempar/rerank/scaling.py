"""The columns as tuning sees them, so that one penalty suits them all."""

from collections.abc import Mapping

import numpy as np

from sempar.rerank.table import Table, fill_blanks


class Scaled:
    """Each column is centred within its list, and measured in units of its spread."""

    def __init__(self, table: Table, prior: Mapping[str, float]) -> None:
        self.table = table
        values = fill_blanks(table.values)
        centred = values - (table.total(values) / table.sizes[:, None])[table.owner]
        spread = np.sqrt((centred**2).mean(0))
        varies = spread > 1e-9 * np.abs(values).max(0)
        # A flag that is seldom raised would otherwise count as huge, and escape the penalty.
        spread = np.maximum(spread, np.abs(centred).max(0) / 10)
        self.scale = np.where(varies, spread, np.inf)
        self.values = centred / self.scale
        self.prior = np.array([prior.get(name, 0.0) for name in table.names])
        self.prior_scores = centred @ self.prior

    def weights(self, change: np.ndarray, sharpness: float = 1.0) -> dict[str, float]:
        """The prior's weights times `sharpness`, plus a (columns,) change in these units."""
        weights = sharpness * self.prior + change / self.scale
        return dict(zip(self.table.names, weights.tolist(), strict=True))
