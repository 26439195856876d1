"""The short cut for simple queries gives just what sqlglot does."""

import inspect
import random
import re

import pytest
from sqlglot import parser

from sempar.languages.sql.language import _read_sqlite
from sempar.languages.sql.query import read_query
from sempar.languages.sql.simple import simple_query, simple_tree
from sempar.languages.sql.tokens import fold, join, split

NAMES = ["t", "u", "Price", "a_1", "count", "max", "top", "totals", "nulls", "last", "date", "order", "é"]
VALUES = ["0", "007", "1.50", "-1", "1e3", "''", "'it''s'", "'a\\'", "'1.5.x  %Ü'", "'<U+0020>'", "'a", '"b"']
STRAYS = ["(", ")", ",", ".", "*", "+", ";", "ASC", "NOT", "OR", "AS", "DISTINCT", "!=", "--", "\0", "", ""]


def drawn_query(rng):
    """Mostly simple, and else one step away."""

    def name():
        return rng.choice(NAMES[:4] if rng.random() < 0.93 else NAMES)

    def atom():
        return rng.choice([name(), name(), f"{name()}.{name()}", rng.choice(VALUES)])

    def operand():
        call = f"{rng.choice(['count', 'SUM', 'avg', 'min', 'max'])} ( {atom()} )"
        return rng.choice([atom(), atom(), atom(), call, "count ( * )", f"count ( DISTINCT {atom()} )"])

    def comparison():
        return f"{operand()} {rng.choice(['=', '<>', '<', '<=', '>', '>=', 'LIKE'])} {operand()}"

    def some(draw, separator):
        return f" {separator} ".join(draw() for _ in range(rng.choice([1, 1, 1, 2, 3])))

    results = some(lambda: rng.choice([operand(), operand(), "*"]), ",")
    optional = [
        *(f"JOIN {name()} ON {comparison()}" for _ in range(2)),
        f"WHERE {some(comparison, 'AND')}",
        f"GROUP BY {some(operand, ',')}",
        f"HAVING {some(comparison, 'AND')}",
        f"ORDER BY {some(lambda: operand() + rng.choice(['', ' DESC']), ',')}",
        f"LIMIT {rng.choice(VALUES[:4])}",
    ]
    start = f"SELECT {rng.choice(['', 'DISTINCT'])} {results} FROM {name()}"
    words = " ".join([start, *(each for each in optional if rng.random() < 0.35)]).split(" ")
    if rng.random() < 0.3:
        place = rng.randrange(len(words) + 1)
        words[place : place + rng.randrange(2)] = [rng.choice(STRAYS)]
    return " ".join(words)


def nodes(query):
    """In the order of a walk, on which the order of sums depends."""
    return [
        (
            type(node),
            node.arg_key,
            node.depth,
            {key: fold(x) if isinstance(x, str) else x for key, x in node.args.items() if x and _is_plain(x)},
        )
        for node in query.walk()
    ]


def _is_plain(value):
    return isinstance(value, str | bool)


def agrees(query):
    """Whether it is simple. If so, it is checked."""
    if tree := simple_tree(query):
        assert _read_sqlite(query, ())[:2] == (join(split(query)), tree), query
        assert nodes(simple_query(query)) == nodes(read_query(query)), query
    return bool(tree)


def test_drawn_queries_are_read_as_sqlglot_reads_them():
    rng = random.Random(0)
    assert 100 < sum(agrees(drawn_query(rng)) for _ in range(1000)) < 700


def test_no_word_that_sqlglot_looks_for_is_misread_as_a_name():
    words = sorted(set(re.findall(r'"([A-Z_]+)"', inspect.getsource(parser))))
    query = "SELECT _, max(_) FROM _ JOIN t ON _._ = _ WHERE _ LIKE _ GROUP BY _, _ HAVING _ < _ ORDER BY _"
    assert sum(agrees(query.replace("_", word)) for word in words) > 100


@pytest.mark.parametrize(
    "query", ["", "SELECT", "SELECT count (", "SELECT a FROM", "SELECT a FROM t WHERE a"]
)
def test_a_query_that_is_cut_off_is_not_simple(query):
    assert simple_tree(query) is None
