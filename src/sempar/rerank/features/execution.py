"""What happens when the candidate is run, and how far the others give the same answer."""

import heapq
import re
from collections import Counter
from collections.abc import Hashable, Sequence, Set
from itertools import compress
from typing import NamedTuple
from zlib import crc32

import numpy as np

from sempar.errors import SemparError
from sempar.execution import Executor, Result
from sempar.records import CandidateList
from sempar.rerank.columns import intersections, numbered, rank_weights
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.features.votes import count_votes
from sempar.settings import Settings
from sempar.values.names import Key, phrase_key

_SKETCH = 256
_COMPARISON = re.compile(
    r"""(\b\w{1,64}+)?[)"`\]]?\s{0,8}(<>|[<>!]?=|[<>]|(?i:\bi?like))\s*"""
    r"""(?:(-?\d+(?:\.\d+)?)|'([^']{1,200})'|"([^"]{1,200})")"""
)
_SORTS = re.compile(r"\border\s+by\b", re.IGNORECASE)


class _Outcome(NamedTuple):
    """A summary of a result, since a long list's results need not fit in memory together."""

    signature: Hashable = None
    fails: bool = False
    empty: bool = False
    repeats: int = 0
    values: Sequence[int] = ()
    order: int = 0  # a hash of the rows in turn, if the program sorts them


class Execution(Feature):
    """Wrong programs agree on nothing far more often than on something, so `overlap` and `leader` give
    an empty answer no say."""

    class Options(Settings):
        """With `levels`, a candidate that `evades_first` gets the first's values, as in format 2."""

        levels: bool = False

    executes = True

    def score_list(self, candidates: CandidateList) -> Columns:
        if (executor := self.context.executor) is None:
            raise SemparError("the execution feature needs a database")
        programs = list(dict.fromkeys(candidates.programs))
        results = zip(programs, executor.run_all(programs, candidates.database), strict=True)
        runs = {text: _summary(executor, text, result) for text, result in results}
        outcomes = [runs[text] for text in candidates.programs]
        distinct = list({outcome.signature: outcome for outcome in outcomes}.values())
        which = numbered(outcome.signature for outcome in outcomes)
        fails = np.array([outcome.fails for outcome in outcomes], dtype=bool)
        empty = np.array([outcome.empty for outcome in outcomes], dtype=bool)
        voters = which[~fails & ~empty]
        order = np.array([outcome.order for outcome in outcomes])
        agree = (which == which[:, None]) & ((order == order[:, None]) | (order == 0) | (order == 0)[:, None])
        columns = count_votes(candidates, agree, fails) | {
            "fails": fails,
            "empty": empty,
            "repeats": np.array([outcome.repeats for outcome in outcomes]),
            "votes": np.bincount(which)[which] / len(which) * ~fails,
            "votes_ranked": np.bincount(which, rank_weights(len(which)))[which] * ~fails,
            "overlap": _overlap(distinct, voters)[which],
            "leader": np.isin(which, voters[:1]),
        }
        columns |= {name: x * ~fails * ~empty for name, x in self._measure_evasion(candidates, empty).items()}
        rows = np.where(columns["evades_first"] & self.options.levels, 0, np.arange(len(which)))
        return {f"execution_{name}": column[rows].astype(float).tolist() for name, column in columns.items()}

    def _measure_evasion(self, listed: CandidateList, empty: np.ndarray) -> dict[str, np.ndarray]:
        """Measures what share of the list finds nothing under a condition that a candidate lacks, and
        whether the list's first does.

        "None" is an answer, and rows are no merit if they come from dropping what the question says.
        """
        if not empty.any():
            return dict.fromkeys(("evades", "evades_first"), empty)
        forms = (form for each in self.context.analyse(listed).readings for form in each.forms.values())
        said = set(phrase_key(" ".join([listed.utterance, *forms])))
        conditions = [_find_conditions(program, said) for program in listed.programs]
        of_empty = Counter(compress(conditions, empty))
        evaded = [sum(count for each, count in of_empty.items() if each - own) for own in conditions]
        return {
            "evades": np.array(evaded) / len(empty),
            "evades_first": np.array([bool(conditions[0] - own) for own in conditions]) & empty[0],
        }


def _find_conditions(program: str, said: Set[str]) -> frozenset[tuple[str, str, Key]]:
    """Finds the column, sign and value of each comparison with a value that was said.

    An equality has no column, since there rows do show which column holds the value.
    """
    found = set()
    for column, sign, *texts in _COMPARISON.findall(program):
        if (value := phrase_key("".join(texts).replace("%", " "))) and set(value) <= said:
            found.add((column.casefold(), sign[0], value) if sign[0] in "<>!" else ("", "=", value))
    return frozenset(found)


def _summary(executor: Executor, program: str, result: Result) -> _Outcome:
    if result.failed:
        return _Outcome(fails=True)
    rows = [tuple(row) if isinstance(row, tuple | list) else (row,) for row in result.answer]
    columns = list(zip(*rows, strict=False))
    counts_nothing = len(rows) == 1 and set(rows[0]) == {0}
    empty = not rows or counts_nothing or any(set(column) == {None} for column in columns)
    repeats = (len(set(rows)) < len(rows)) + (len(set(columns)) < len(columns))
    # The smallest hashes are a sample of the values that two results draw alike.
    hashes = {crc32(repr(value).encode()) for value in set().union(*columns)}
    values = () if empty else heapq.nsmallest(_SKETCH, hashes)
    order = hash(tuple(map(frozenset, rows))) if _SORTS.search(program) else 0
    return _Outcome(executor.signature(result), False, empty, repeats, values, order)


def _overlap(outcomes: Sequence[_Outcome], voters: np.ndarray) -> np.ndarray:
    """For each outcome, the mean Jaccard similarity of its values to those of the voters."""
    shared = intersections(outcome.values for outcome in outcomes)
    sizes = shared.diagonal()
    similarity = shared / np.maximum(sizes + sizes[:, None] - shared, 1)
    return similarity @ np.bincount(voters, minlength=len(outcomes)) / max(len(voters), 1)
