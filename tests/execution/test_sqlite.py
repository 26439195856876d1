import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sempar.errors import SemparError
from sempar.execution import EXECUTORS, Result, get_executor
from sempar.execution.base import Column
from sempar.execution.sql import executor as sql_executor
from sempar.execution.sql.rows import same_rows
from sempar.execution.sqlite import Limits, SqliteExecutor
from sempar.languages import get_language

SHOP = """
CREATE TABLE Maker (id INTEGER PRIMARY KEY, Name TEXT);
CREATE TABLE item (name TEXT, price REAL, made_by INTEGER REFERENCES Maker);
INSERT INTO Maker VALUES (1, 'O''Neil'), (2, 'Acme');
INSERT INTO item VALUES ('pen', 2, 1), ('ink', 3.5, 1), ('pad', NULL, 2);
"""
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def create(path, script=SHOP):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return get_executor("sql", create(tmp_path_factory.mktemp("db") / "shop #1?.sqlite"))


def test_a_query_gives_its_rows(shop):
    assert shop.run("/* all */ SELECT name FROM item WHERE price > 2;") == Result((("ink",),))
    assert shop.run("SELECT name, price AS cost FROM item WHERE 0").columns == ("name", "cost")
    assert shop.run("SELECT value FROM json_each('[7]')").answer == ((7,),)
    assert shop.run("SELECT CAST(x'ff' AS TEXT)").answer == (("\ufffd",),)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_nothing_is_written(tmp_path, journal):
    path = create(tmp_path / "shop.sqlite", f"PRAGMA journal_mode = {journal}; {SHOP}")
    before, executor = path.read_bytes(), SqliteExecutor(path)
    for program in [
        "DELETE FROM item",
        "WITH x AS (SELECT 1) DELETE FROM item",
        "WITH x AS (SELECT 1) UPDATE sqlite_master SET sql = ''",
        "SELECT 1; DROP TABLE item",
        "CREATE TEMP TABLE t (a)",
        f"ATTACH '{tmp_path}/new' AS new",
        f"VACUUM INTO '{tmp_path}/new'",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        f"SELECT load_extension('{tmp_path}/new')",
        "SELECT '\0'",
        "SELECT '\ud800'",
        "SELECT ?",
        "",
    ]:
        assert executor.run(program).failed, program
    assert executor.run("SELECT count(*) FROM item").answer == ((3,),)
    assert {file.name.partition("-")[0] for file in tmp_path.iterdir()} == {path.name}  # a log's side files
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("program", "limits", "cause"),
    [
        (FOREVER + "SELECT count(*) FROM n", Limits(seconds=0.1), "ran for"),
        ("SELECT 1 FROM item" + ", item" * 30, Limits(rows=100), "rows"),
        ("SELECT zeroblob(1e9)", Limits(), "too big"),
        (FOREVER + "SELECT zeroblob(1e6) FROM n", Limits(), "bytes"),
        (FOREVER + "SELECT randomblob(1e5) FROM n ORDER BY 1", Limits(memory_bytes=2**23), "memory"),
        # One call of a function, which nothing inside the process can interrupt.
        ("SELECT instr(hex(zeroblob(4e6)), hex(zeroblob(2e6)) || 1)", Limits(seconds=0.1), "ran for"),
    ],
)
def test_a_limit_is_a_failure_and_the_next_query_runs(shop, program, limits, cause):
    executor = SqliteExecutor(shop.path, limits)
    assert cause in executor.run(program).error
    assert executor.run("SELECT 1").answer == ((1,),)


def test_a_folder_holds_databases_by_name(tmp_path):
    folder = create(tmp_path / "all" / "flat.sqlite").parent
    create(folder / "deep" / "deep.sqlite", "CREATE TABLE item (a)")
    create(tmp_path / "outside.sqlite")
    (folder / "text.sqlite").write_text("not a database, though long enough to have a header")
    executor = SqliteExecutor(folder)
    counts = [executor.run("SELECT count(*) FROM item", name).answer[0][0] for name in ("flat", "deep")]
    assert counts == [3, 0]
    for name in [None, "", "absent", "text", "../outside", str(tmp_path / "outside"), "a\0", "a" * 999]:
        with pytest.raises(SemparError):
            executor.run("SELECT 1", name)
    with pytest.raises(SemparError, match="no such database"):
        SqliteExecutor(tmp_path / "absent.sqlite")


def test_threads_get_their_own_answers_from_a_small_cache(shop, monkeypatch):
    monkeypatch.setattr(sql_executor, "_CACHE_BYTES", 20_000)
    executor = SqliteExecutor(shop.path)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: executor.run(f"SELECT {n // 2}").answer[0][0], range(100)))
    assert answers == [n // 2 for n in range(100)]


@pytest.mark.parametrize(
    ("program", "reference", "expected"),
    [
        ("SELECT price, name FROM item ORDER BY 2", "SELECT name, price FROM item", True),
        ("SELECT name FROM item", "SELECT name FROM item ORDER\nBY 1", False),
        ("SELECT name FROM item ORDER BY 1", "SELECT name FROM item WHERE name != 'order by'", True),
        ("SELECT DISTINCT made_by FROM item", "SELECT made_by FROM item", False),
        ("SELECT 2.0, 0.1 + 0.2", "SELECT 0.3, 2", True),
        ("SELECT '2'", "SELECT 2", False),
        ("SELECT 1, 1", "SELECT 1", False),
        ("SELECT 1 WHERE 0", "SELECT 2 WHERE 0", True),
        ("SELECT oops", "SELECT 2 WHERE 0", False),
        ("SELECT oops", "SELECT oops", False),
    ],
)
def test_matches(shop, program, reference, expected):
    ours, theirs = shop.run(program), shop.run(reference)
    assert shop.matches(ours, theirs, reference) == expected
    if "ORDER" not in reference:
        assert (shop.signature(ours) == shop.signature(theirs)) == expected


tables = st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=3, max_size=3)


@given(tables, tables)
def test_comparison_equals_trying_every_order_of_columns(first, second):
    orders = [[tuple(row[i] for i in order) for row in second] for order in permutations(range(3))]
    assert same_rows(first, second, ordered=True) == (first in orders)
    assert same_rows(first, second, ordered=False) == (sorted(first) in map(sorted, orders))


def test_wide_tables_of_alike_columns_compare():
    def rings(size):
        return [[int(c in (r, r // size * size + (r + 1) % size)) for c in range(30)] for r in range(30)]

    order = random.Random(0).sample(range(30), 30)
    identity = [[int(row == column) for column in range(30)] for row in range(30)]
    assert same_rows(identity, [[row[i] for i in order] for row in identity], ordered=False)
    assert not same_rows(rings(30), rings(15), ordered=False)


def test_schema_and_contents(shop):
    contents = shop.contents()
    maker, item = contents.schema["maker"], contents.schema["item"]
    assert maker["name"] == Column("Maker", "Name", "TEXT")
    assert item["made_by"].references == (("Maker", "id"),)
    assert contents.holds(maker["name"], "O'Neil")
    assert contents.holds(maker["name"], "ac%", "LIKE")
    assert not contents.holds(maker["name"], "acme")
    assert contents.profile(item["made_by"]) == (False, True)
    assert contents.profile(item["name"]) == (True, False)
    assert contents.overlap(item["made_by"], maker["id"]) == 1
    assert contents.overlap(item["name"], maker["name"]) == 0


def read_lists(data_folder, system):
    with (data_folder / "spider" / "candidates" / f"{system}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@pytest.mark.parametrize(
    ("system", "expected"), [("chatgpt", [66.0, 68.7, 77.9]), ("picard", [75.2, 75.3, 85.2])]
)
def test_spider_first_first_that_runs_and_oracle(data_folder, system, expected):
    executor = SqliteExecutor(data_folder / "spider" / "databases")
    rows = []
    for record in read_lists(data_folder, system):
        reference = executor.run(record["reference"], record["database"])
        results = [
            executor.run(candidate["program"], record["database"]) for candidate in record["candidates"]
        ]
        asked = record["reference"], record["database"]
        right = [executor.matches(result, reference, *asked) for result in results if not result.failed]
        rows.append([not results[0].failed and right[0], any(right[:1]), any(right)])
    assert [round(100 * sum(column) / len(rows), 1) for column in zip(*rows, strict=True)] == expected


def test_canonical_spider_references_keep_their_answers(data_folder):
    executor, sql = SqliteExecutor(data_folder / "spider" / "databases"), get_language("sql")
    for record in read_lists(data_folder, "picard")[::2]:
        program, database = record["reference"], record["database"]
        assert executor.run(sql.canonical(program), database) == executor.run(program, database), program


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize("url", ["mysql://me:hunter2@db/shop", "jdbc:postgresql://db/shop?password=hunter2"])
def test_a_url_is_refused_without_its_password(kind, url):
    with pytest.raises(SemparError, match=r"cannot connect to a .*:// database") as refusal:
        get_executor("sql", kind(url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("kind", "database"), [("toy://", "toy://me@db/shop"), (".toy", "shop.TOY")])
def test_a_kind_of_database_needs_only_a_registration(monkeypatch, kind, database):
    monkeypatch.setitem(EXECUTORS._parts, f"sql {kind}", lambda given: [given])
    assert get_executor("sql", database) == [database]
