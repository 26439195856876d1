"""Answers compare as the question means them."""

import sqlite3
from contextlib import closing
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sempar
from sempar.execution import Result, get_executor
from sempar.execution.sqlite import SqliteExecutor

ITEMS = """
CREATE TABLE item (name TEXT, price REAL);
INSERT INTO item VALUES ('pen', 2), ('ink', 3), ('pad', 2), ('cap', 1);
"""
BY_PRICE = "SELECT name FROM item ORDER BY price"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("answers") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(ITEMS)
    return SqliteExecutor(path)


@pytest.mark.parametrize(
    ("program", "reference", "expected"),
    [
        (f"{BY_PRICE} DESC", f"SELECT name FROM ({BY_PRICE} LIMIT 9)", True),
        (f"{BY_PRICE} DESC", f"WITH cheap AS ({BY_PRICE}) SELECT name FROM cheap", True),
        ("SELECT 5 - rowid FROM item", "SELECT row_number() OVER (ORDER BY price) FROM item", True),
        (f"{BY_PRICE} DESC", f"{BY_PRICE}; -- cheapest first", False),
        (f"{BY_PRICE}, name", BY_PRICE, True),
        (f"{BY_PRICE}, name DESC", BY_PRICE, True),
        (f"{BY_PRICE}, name DESC", f"{BY_PRICE}, name", False),
        (f"{BY_PRICE}, name LIMIT 1, 2", f"{BY_PRICE} LIMIT 1, 2;", True),
        (f"{BY_PRICE}, name DESC LIMIT 1, 2", f"{BY_PRICE} LIMIT 1, 2;", True),
        (f"{BY_PRICE} DESC LIMIT 3", f"{BY_PRICE} LIMIT 3 OFFSET 0 + 1", False),
        ("SELECT 0.1 + 0.2 - 0.3", "SELECT 0", True),
        ("SELECT -0.0", "SELECT 0.3 - 0.2 - 0.1", True),
        ("SELECT 0.000001", "SELECT 0", False),
    ],
)
def test_only_the_outer_order_counts_and_floats_near_zero_are_equal(shop, program, reference, expected):
    ours, theirs = shop.run(program), shop.run(reference)
    assert ours.answer and theirs.answer
    assert shop.matches(ours, theirs, reference) == expected


@settings(max_examples=40)
@given(
    st.lists(st.integers(0, 2), min_size=4, max_size=4), st.booleans(), st.integers(1, 4), st.integers(0, 1)
)
def test_rows_may_come_in_just_the_orders_that_keep_their_keys_sorted(shop, keys, descending, limit, offset):
    rows = " UNION ALL ".join(f"SELECT {name} AS name, {key} AS k" for name, key in enumerate(keys))
    reference = f"SELECT name FROM ({rows}) ORDER BY k {'DESC' * descending} LIMIT {limit} OFFSET {offset}"
    theirs = shop.run(reference)
    for order in permutations(theirs.answer):
        found = [keys[name] for (name,) in order]
        ours = Result(order, columns=theirs.columns)
        assert shop.matches(ours, theirs, reference) == (found == sorted(found, reverse=descending)), order


@pytest.mark.parametrize(("limit", "ties"), [(1, False), (2, True), (3, False)])
def test_a_tie_at_the_limit_is_reported(shop, limit, ties, caplog):
    reference = f"{BY_PRICE} LIMIT {limit}"
    lists = [{"utterance": "the cheapest", "reference": reference, "candidates": [reference]}]
    assert sempar.evaluate(lists, language="sql", database=shop.path).first == 100
    assert ("tie at its LIMIT" in caplog.text) == ties


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
@pytest.mark.parametrize("form", ["{} LIMIT 3 OFFSET 1", "({} OFFSET 1 ROWS FETCH FIRST 3 ROWS ONLY)"])
def test_ties_are_found_in_other_dialects(make, engine, form):
    executor, reference = get_executor("sql", make(engine, ITEMS).place), form.format(BY_PRICE)
    theirs = executor.run(reference)
    for names in permutations(["pen", "pad", "ink"]):
        ours = Result(tuple((name,) for name in names), columns=theirs.columns)
        assert executor.matches(ours, theirs, reference) == (names[-1] == "ink")
