"""The order that a query asks for: that of its outer ORDER BY, in which rows that tie may come either way.

The keys need not be among the columns, so the database is asked. The query runs twice more, with its ties
broken upwards and downwards, and a run of tied rows ends wherever both have given the same rows so far.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from sempar.execution.base import Result
from sempar.execution.sql.rows import Rows, cells, same_rows
from sempar.languages.sql.tokens import placed_lexemes

_AFTER_KEYS = ("limit", "offset", "fetch", ";", ")")


class Order:
    def __init__(self, program: str, dialect: str, result: Result, run: Callable[[str], Result]) -> None:
        self._rows = result.answer
        self._end = end = _end_of_keys(program, dialect)
        self._up = self._down = self._rows
        if end is not None:
            places = range(1, len(result.columns) + 1)
            up, down = (
                run(
                    f"{program[:end]}{''.join(f', {place} {way}' for place in places)} {program[end:]}"
                ).answer
                for way in ("NULLS FIRST", "DESC NULLS LAST")
            )
            if len(up) == len(down) == len(self._rows):  # If the columns cannot be sorted, nothing ties.
                self._up, self._down = up, down

    def allows(self, rows: Rows) -> bool:
        """Whether the query's own rows may come in this order too."""
        if self._end is None:
            return True
        # LIMIT may cut the last run of ties, and OFFSET the first, so both directions are searched.
        forwards = list(_same_so_far(self._up, self._down))
        backwards = list(_same_so_far(self._up[::-1], self._down[::-1]))[::-1]
        ends = (before or after for before, after in zip(forwards[:-1], backwards[1:], strict=True))
        ranks = [f"\0{rank}" for rank in accumulate(ends, initial=0)]
        ours, theirs = (
            [(*row, rank) for row, rank in zip(table, ranks, strict=True)] for table in (rows, self._rows)
        )
        return same_rows(ours, theirs, ordered=False)

    def cuts_a_tie(self) -> bool:
        return Counter(map(cells, self._up)) != Counter(map(cells, self._down))


def _same_so_far(first: Rows, second: Rows) -> Iterator[bool]:
    surplus: Counter[tuple[str, ...]] = Counter()
    for one, other in zip(first, second, strict=True):
        for row, step in ((cells(one), 1), (cells(other), -1)):
            surplus[row] += step
            if not surplus[row]:
                del surplus[row]
        yield not surplus


def _end_of_keys(program: str, dialect: str) -> int | None:
    """Where in the text the outer ORDER BY ends, if there is one."""
    words = placed_lexemes(program, dialect)
    while words and words[-1][0] == ";":
        words.pop()
    depths = list(accumulate((word == "(") - (word == ")") for word, _ in words))
    outer = min(depths[:-1], default=0)  # It is 1 if parentheses hold the whole query.
    end, is_ordered = None, False
    for ((before, _), (word, place)), depth in zip(pairwise(words), depths, strict=False):
        if depth == outer and is_ordered and word in _AFTER_KEYS and before not in ("by", ",", "."):
            break
        is_ordered = is_ordered or (depth == outer and (before, word) == ("order", "by"))
        end = place
    return end if is_ordered else None
