"""A query as sqlglot's tree: reading it, and telling what its names refer to."""

import logging
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import accumulate

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import DialectType

from sempar.errors import ProgramError
from sempar.languages.base import MAX_NESTING, check_length
from sempar.languages.sql.dialect import with_intervals, with_pivots
from sempar.languages.sql.tokens import SQLITE, WRITE_REFUSED, check_start, fold, lexemes

_SYNTAX_ERROR = re.compile(
    "syntax error|incomplete input|unrecognized token|should come after|stack overflow"
)


@contextmanager
def quiet_sqlglot() -> Iterator[None]:
    """Keeps sqlglot's warnings out of the log, and turns whatever it raises into a `ProgramError`."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("sqlglot")
    logger.addFilter(drop)
    try:
        yield
    except RecursionError:
        raise ProgramError("it is nested too deeply") from None
    except Exception as error:  # On odd input sqlglot raises more than its own errors.
        raise ProgramError("it is not valid SQL: " + str(error).partition("\n")[0]) from None
    finally:
        logger.removeFilter(drop)


def read_query(program: str, dialect: str = SQLITE, reader: DialectType = None) -> exp.Expr:
    """The tree of a text that holds exactly one query. Raises `ProgramError` for any other.

    `reader` is a variant of the dialect for sqlglot to use.
    """
    check_length(program)
    words = lexemes(program, dialect)
    _check_shape(words, dialect)
    if dialect == SQLITE:
        _check_syntax(program)
    else:
        reader = with_intervals(
            reader or (with_pivots() if dialect == "duckdb" else sqlglot.Dialect[dialect])
        )
    with quiet_sqlglot():
        # Its backtracking doubles with each join that lacks a condition and each `date(date(`: bound it.
        query = sqlglot.parse(program, dialect=reader or dialect, max_nodes=3000 + 3 * len(words))[0]
    while isinstance(query, exp.Subquery) and query.is_wrapper:
        query = query.this
    if query and query.find(exp.DML, exp.Into):
        raise ProgramError(WRITE_REFUSED)
    if not isinstance(query, exp.Query | exp.Values):
        raise ProgramError("it is not a query")
    return query


def _check_shape(words: list[str], dialect: str) -> None:
    if not words:
        raise ProgramError("it is empty")
    check_start(words, dialect)
    if ";" in words[:-1]:
        raise ProgramError("it has more than one statement")
    if max(accumulate((word == "(") - (word == ")") for word in words)) > MAX_NESTING:
        raise ProgramError(f"it is nested more than {MAX_NESTING} deep")


@lru_cache(maxsize=256)  # The features read a query again.
def _check_syntax(program: str) -> None:
    """sqlglot forgives much, such as `SELECT a, FROM`. SQLite's parser does not, and here may run nothing."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            connection.execute(program)
        except (sqlite3.Error, ValueError) as error:
            if isinstance(error, ValueError | sqlite3.ProgrammingError) or _SYNTAX_ERROR.search(str(error)):
                raise ProgramError(f"it is not valid SQL: {error}") from None


class Scopes:
    """The sources of each SELECT in a query: its tables and subqueries, by the names that they go by."""

    def __init__(self, query: exp.Expr) -> None:
        self.sources = [
            node
            for node in query.find_all(exp.Table, exp.Subquery, exp.Values, bfs=False)
            if isinstance(node, exp.Table) or isinstance(node.parent, exp.From | exp.Join)
        ]
        self._by_select: dict[int, list[exp.Expr]] = defaultdict(list)
        for source in self.sources:
            self._by_select[id(source.parent_select)].append(source)

    def around(self, node: exp.Expr) -> Iterator[list[exp.Expr]]:
        """The sources of each SELECT that holds the node, innermost first."""
        select = node.parent_select
        while select is not None:
            yield self._by_select[id(select)]
            select = select.parent_select

    def source_of(self, column: exp.Column) -> exp.Expr | None:
        """The one source that a column's qualifier names."""
        for sources in self.around(column):
            if named := [source for source in sources if fold(source.alias_or_name) == fold(column.table)]:
                return named[0] if len(named) == 1 else None
        return None


def is_double_quoted(node: exp.Expr, program: str) -> bool:
    """Whether it is a lone `"word"`, which SQLite reads as a column if there is one and else as a string."""
    if not isinstance(node, exp.Column) or node.table:
        return False
    start = node.this.meta.get("start")
    return start is not None and program[start] == '"'
