"""A database that someone else writes to. Every answer must be the current one."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

import sempar
from sempar.errors import DatabaseError
from sempar.execution.sqlite import Limits, SqliteExecutor

COUNT = "SELECT count(*) FROM item"
ITEMS = "CREATE TABLE item (name TEXT); INSERT INTO item VALUES ('pen'), ('ink');"
journals = pytest.mark.parametrize("journal", ["DELETE", "WAL"])


def write(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture
def path(tmp_path, journal):
    return write(tmp_path / "shop.sqlite", f"PRAGMA journal_mode = {journal}; {ITEMS}")


@journals
def test_rows_from_another_process_are_counted(path):
    model = sempar.tune([], language="sql", database=path)
    assert model.execute(COUNT).answer == ((2,),)
    insert = "c.executemany('INSERT INTO item VALUES (?)', [['x' * 200]] * 3000)"
    code = f"import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); {insert}; c.commit(); c.close()"
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert model.execute(COUNT).answer == ((3002,),)


@journals
def test_each_commit_is_seen_and_nothing_before_it(path):
    executor = SqliteExecutor(path)
    with closing(sqlite3.connect(path)) as writer:
        for number in range(50):  # the file keeps its size, and perhaps its time
            before = executor.run("SELECT max(name) FROM item")
            writer.execute("UPDATE item SET name = ?", [f"{number:03}"])
            assert executor.run("SELECT max(name) FROM item") == before
            writer.commit()
            assert executor.run("SELECT max(name) FROM item").answer == ((f"{number:03}",),)


@journals
def test_a_new_value_and_a_new_table_become_known(path):
    model = sempar.tune([], language="sql", database=path)
    question, programs = "who sells the lunar lamp", ["SELECT oops", "SELECT name FROM seller"]
    assert model.rank(question, programs)[0].features["execution_fails"] == 1
    assert not model.context.language.read(question).slots
    write(path, "INSERT INTO item VALUES ('Lunar Lamp'); CREATE TABLE seller AS SELECT 'Acme' AS name")
    best = model.rank(question, programs)[0]
    assert best.program == programs[1]
    assert best.features["execution_fails"] == best.features["schema_unknown_names"] == 0
    assert list(model.context.language.read(question).slots.values()) == ["Lunar Lamp"]


@journals
def test_a_replaced_file_is_seen_and_a_missing_one_is_an_error(path, journal):
    executor = SqliteExecutor(path)
    assert executor.run(COUNT).answer == ((2,),)
    script = f"PRAGMA journal_mode = {journal}; {ITEMS} DELETE FROM item WHERE name = 'pen'"
    write(path.with_name("new"), script).replace(path)
    assert executor.run(COUNT).answer == ((1,),)
    path.unlink()
    with pytest.raises(DatabaseError, match=r"shop\.sqlite"):
        executor.run(COUNT)


@pytest.mark.parametrize("journal", ["DELETE"])
@pytest.mark.parametrize("value", ["julianday('now')", "strftime('%f')", "random()", "t FROM clock"])
def test_time_does_not_stand_still(path, value):
    executor = SqliteExecutor(write(path, "CREATE VIEW clock AS SELECT julianday('now') AS t"))
    first = executor.run(f"SELECT {value}")
    time.sleep(0.01)
    assert executor.run(f"SELECT {value}") != first


@pytest.mark.parametrize("journal", ["DELETE"])
def test_a_lock_is_waited_for_and_never_blamed_on_the_query(path):
    patient, hasty = SqliteExecutor(path), SqliteExecutor(path, Limits(seconds=0.1))
    with closing(sqlite3.connect(path, check_same_thread=False)) as writer:
        writer.executescript("BEGIN EXCLUSIVE; INSERT INTO item VALUES ('pad')")
        for action in (lambda: hasty.run(COUNT), hasty.values, lambda: SqliteExecutor(path, hasty.limits)):
            with pytest.raises(DatabaseError, match="locked"):
                action()
        (release := threading.Timer(0.2, writer.commit)).start()
        assert patient.run(COUNT).answer == ((3,),)
        release.join()
    assert hasty.run(COUNT).answer == ((3,),)
    assert hasty.values() == {("item", "name"): ["pen", "ink", "pad"]}


def test_virtual_tables_are_read_and_their_shadows_are_hidden(tmp_path):
    script = """
        CREATE VIRTUAL TABLE box USING rtree(id, low, high); INSERT INTO box VALUES (7, 1, 3);
        CREATE VIRTUAL TABLE note USING fts5(body); INSERT INTO note VALUES ('green tea');"""
    executor = SqliteExecutor(write(tmp_path / "shop.sqlite", ITEMS + script))
    assert executor.run("SELECT id FROM box WHERE low < 2").answer == ((7,),)
    assert executor.run("SELECT body FROM note WHERE note MATCH 'tea'").answer == (("green tea",),)
    assert set(executor.schema()) == {"item", "box", "note"}
    assert {table for table, _ in executor.values()} <= {"item", "note"}
