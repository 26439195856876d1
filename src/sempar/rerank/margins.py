"""How far behind a candidate can be and still win, as the held-out lists show it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sempar.rerank.ranking import Pruning, Ranking
from sempar.rerank.table import Table, fill_blanks

_COVERED = 0.99  # the share of lists for which the costly features' margin must be wide enough
_LOST = 0.005  # the share of lists whose right pick the search may miss
_NARROWEST = 4  # The confidence needs to see the nearest rivals, even where none ever wins.


def fit_search_margin(ranking: Ranking, table: Table, right: np.ndarray, counts: np.ndarray) -> float:
    """The least whole distance from the parser's best score within which nearly all the right picks lie.

    `right` is (rows,), and `counts` (lists,) says how much each list counts.
    """
    scores, picks = table.with_names(["score"]).values[:, 0], ranking.picks(table)
    gaps = fill_blanks(scores[table.starts] - scores[picks]) * right[picks]
    margins = range(_NARROWEST, math.ceil(gaps.max()) + _NARROWEST + 1)
    return next(margin for margin in margins if counts @ (gaps > margin) <= _LOST * counts.sum())


def fit_pruning(ranking: Ranking, table: Table, costly: Mapping[str, Sequence[str]]) -> Pruning:
    """The margin is the most that the costly features give a candidate over the leader without them.

    That is wider than the leads that they overturn, which are too few to measure. `costly` names each
    feature's columns.
    """
    pruning = Pruning(columns=costly, margin=0)
    late = ranking.terms(table)[:, pruning.mark_columns(table)].sum(1)
    leaders = table.best(ranking.scores(pruning.blank_costly(table)))
    gains = np.maximum.reduceat(late, table.starts) - late[leaders]
    return Pruning(columns=costly, margin=np.quantile(gains, _COVERED, method="higher"))
