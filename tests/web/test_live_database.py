import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

import sempar

CLIENTS, REQUESTS = 32, 4
COUNT = "SELECT count(*) FROM item"


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_no_answer_is_older_than_the_last_commit_before_its_request(journal, serve, tmp_path):
    path, commits, finished = tmp_path / "shop.sqlite", [0], Event()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE item (name TEXT)")
    client = serve(sempar.tune([], language="sql", database=path))

    def write():
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            while not finished.wait(0.02):
                with connection:
                    connection.execute("INSERT INTO item VALUES (?)", [f"thing {commits[0]}"])
                commits[0] += 1

    def ask(_):
        """The commits before the request, its answer, and the commits that might have come before its end."""
        record = {"utterance": "how many items", "candidates": [COUNT]}
        assert client.post("/rerank", json=record).json()["candidates"][0]["features"]["execution_fails"] == 0
        earliest = commits[0]
        ((count,),) = client.post("/playground/inspect", json=record).json()["rows"]
        return earliest, int(count), commits[0] + 1

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        writer = pool.submit(write)
        try:
            answers = list(pool.map(ask, range(CLIENTS * REQUESTS)))
        finally:
            finished.set()
        writer.result()
    assert all(earliest <= count <= latest for earliest, count, latest in answers)
    assert len({count for _, count, _ in answers}) > 3
