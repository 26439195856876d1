"""Corpus BLEU-4 over code tokens, unsmoothed, as the CoNaLa benchmark defines it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sempar.metrics.base import Metric

ORDER = 4
_MATCHED, _PROPOSED = slice(2, 2 + ORDER), slice(2 + ORDER, 2 + 2 * ORDER)
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TOKEN = re.compile(r"[A-Za-z0-9_]+|\S")
_QUOTES = str.maketrans("'\"", "``")


def code_tokens(text: str) -> list[str]:
    """Punctuation stands alone, camelCase splits, and all quote marks are alike."""
    return _TOKEN.findall(_CASE_CHANGE.sub(" ", text).translate(_QUOTES))


def _ngrams(tokens: Sequence[str]) -> list[Counter[tuple[str, ...]]]:
    return [Counter(zip(*(tokens[i:] for i in range(n)), strict=False)) for n in range(1, ORDER + 1)]


class Bleu(Metric):
    """The statistics: both lengths, then the matched and the proposed n-grams of each order."""

    name = "bleu"

    def compare(self, programs: Sequence[str], reference: str, database: str | None) -> np.ndarray:
        wanted = _ngrams(code_tokens(reference))
        rows = []
        for program in programs:
            found = _ngrams(code_tokens(program))
            matched = [(ours & theirs).total() for ours, theirs in zip(found, wanted, strict=True)]
            rows.append([found[0].total(), wanted[0].total(), *matched, *map(Counter.total, found)])
        return np.array(rows)

    def unanswered(self, reference: str) -> np.ndarray:
        return self.compare([""], reference, None)[0].astype(float)

    def score(self, total: np.ndarray) -> float:
        return float(100 * _bleu(total, smoothing=0)) if total[_MATCHED].all() else 0.0

    def merit(self, statistics: np.ndarray) -> np.ndarray:
        return _bleu(statistics, smoothing=1) * (statistics[:, _MATCHED.start] > 0)

    def objective(self, total: np.ndarray) -> tuple[float, np.ndarray]:
        """Log BLEU. Adding a little to every count keeps it finite when some order has no match."""
        total = total + 1e-3
        length, wanted = total[:2]
        gradient = np.zeros_like(total)
        gradient[_MATCHED] = 1 / total[_MATCHED] / ORDER
        gradient[_PROPOSED] = -1 / total[_PROPOSED] / ORDER
        if length < wanted:
            gradient[:2] = wanted / length**2, -1 / length
        return np.log(total[_MATCHED] / total[_PROPOSED]).mean() + min(0, 1 - wanted / length), gradient


def _bleu(statistics: np.ndarray, smoothing: float) -> np.ndarray:
    precisions = (statistics[..., _MATCHED] + smoothing) / (statistics[..., _PROPOSED] + smoothing)
    brevity = np.minimum(0, 1 - statistics[..., 1] / np.maximum(statistics[..., 0], 1))
    return np.exp(np.log(precisions).mean(axis=-1) + brevity)
