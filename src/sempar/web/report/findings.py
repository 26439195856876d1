"""What the report keeps of each verdict as it streams past."""

from collections import Counter
from pathlib import PurePath
from typing import Any

import numpy as np

from sempar.languages import Language
from sempar.metrics import Metric
from sempar.metrics.evaluation import accuracy_at
from sempar.model.verdict import Verdict
from sempar.web.report.diff import Differ, clipped


class OracleCurve:
    """The oracle's score when every list is cut to its first so many candidates."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self._gains: dict[int, np.ndarray] = {}  # by place, what it adds to the summed statistics

    def add(self, verdict: Verdict, order: np.ndarray) -> None:
        best, held = -np.inf, np.zeros_like(verdict.statistics[0])
        for place, row in enumerate(order):
            if verdict.merit[row] > best:
                self._gains[place] = self._gains.get(place, 0) + verdict.statistics[row] - held
                best, held = verdict.merit[row], verdict.statistics[row]

    def scores(self, longest: int) -> dict[int, float]:
        nothing = np.zeros_like(self._gains[0])
        totals = np.cumsum([self._gains.get(place, nothing) for place in range(longest)], axis=0)
        return {length: self._metric.score(total) for length, total in enumerate(totals, 1)}


class Findings:
    """`examples` has the rows of the page's table, as JSON values."""

    def __init__(self, metric: Metric, language: Language, reranked: bool) -> None:
        self.examples: list[dict[str, Any]] = []
        self._differ, self._reranked, self._longest = Differ(language), reranked, 1
        self._as_given, self._as_reranked = OracleCurve(metric), OracleCurve(metric)
        self._confidences: list[float] = []
        self._right: list[bool] = []

    def add(self, verdict: Verdict) -> None:
        self.examples.append(self._example(verdict))
        self._longest = max(self._longest, len(verdict.listed))
        self._as_given.add(verdict, verdict.given_order)
        if self._reranked:
            self._as_reranked.add(verdict, np.arange(len(verdict.merit)))
            if verdict.listed.confidence is not None:
                self._confidences.append(verdict.listed.confidence)
                self._right.append(verdict.right[0])

    def outcomes(self) -> Counter[str]:
        return Counter(example["outcome"] for example in self.examples)

    def oracle_by_length(self) -> dict[str, dict[int, float]]:
        curves = {"original": self._as_given} | ({"reranked": self._as_reranked} if self._reranked else {})
        return {order: curve.scores(self._longest) for order, curve in curves.items()}

    def accuracy_by_coverage(self) -> dict[int, float]:
        if not self._confidences:
            return {}
        return accuracy_at(range(1, 101), np.array(self._confidences), np.array(self._right))

    def _example(self, verdict: Verdict) -> dict[str, Any]:
        listed, reference = verdict.listed, verdict.listed.reference or ""
        if not reference and verdict.right.any():
            reference = listed[int(verdict.right.argmax())].program
        roles = self._roles(verdict)
        diffs = {row: self._differ.compare(listed[row].program, reference) for row in roles}
        # The reference can show what only one program lacks, and a wrong one has more to tell.
        against = min(roles, key=lambda row: verdict.right[row], default=None)
        places = verdict.given_order.argsort() + 1
        return {
            "outcome": _outcome(verdict),
            "utterance": clipped(listed.utterance),
            "source": [
                clipped(part)
                for part in (
                    PurePath(listed.origin).name,
                    listed.id is not None and f"id {listed.id}",
                    listed.database,
                )
                if part
            ],
            "confidence": listed.confidence if self._reranked else None,
            "candidates": len(listed),
            "reference": [clipped(reference)] if against is None else diffs[against][1],
            "programs": [
                {
                    "role": role,
                    "place": int(places[row]),
                    "right": bool(verdict.right[row]),
                    "text": diffs[row][0],
                }
                for row, role in roles.items()
            ],
        }

    def _roles(self, verdict: Verdict) -> dict[int, str]:
        """The rows worth showing: the choice, the first, and a better one than either if there is one."""
        if not verdict.listed.candidates:
            return {}
        roles = {verdict.first: "first"}
        if self._reranked:
            roles = {0: "reranked"} | roles if verdict.first else {0: "first, kept"}
        shown = list(roles)
        if not verdict.right[shown].any():
            if verdict.right.any():
                roles[int(verdict.right.argmax())] = "missed"
            elif verdict.merit[verdict.oracle] > verdict.merit[shown].max():
                roles[verdict.oracle] = "closest"
        return roles


def _outcome(verdict: Verdict) -> str:
    chosen, first = verdict.right[0], verdict.right[verdict.first]
    if chosen:
        return "right" if first else "fixed"
    if first:
        return "broken"
    return "missed" if verdict.right.any() else "absent"
