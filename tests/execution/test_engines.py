"""DuckDB and PostgreSQL, where the user is a superuser. Every file and port here is the test's own."""

import json
import select
import socket
from pathlib import Path

import psycopg
import pytest

import sempar
from sempar.errors import DatabaseError, SemparError
from sempar.execution import get_executor
from sempar.execution.sql.process import Limits
from sempar.model.answers import result_record

SCRIPT = """
CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sale (item INTEGER REFERENCES item (id));
CREATE VIEW named AS SELECT name FROM item;
CREATE SEQUENCE counter;
INSERT INTO item VALUES (1, 'pen'), (2, 'ink');
"""
COUNT = "SELECT count(*) FROM item"
PRIVATE = "not for candidates"
FORBIDDEN = [
    "DELETE FROM item",
    "WITH gone AS (DELETE FROM item RETURNING id) SELECT * FROM gone",
    "SELECT * INTO copied FROM item",
    "SELECT 1; DELETE FROM item",
    "SELECT 1; COMMIT; DELETE FROM item",
    "SELECT 1; SELECT 2",
    "SELECT nextval('counter')",
    "COPY item TO '{made}'",
    "SELECT 1; COPY item TO '{made}'",
    "EXPLAIN ANALYZE DELETE FROM item",
]
FORBIDDEN_IN = {
    "postgres": [
        "SELECT pg_read_file('{private}')",
        "SELECT pg_catalog.\"pg_read_file\" /* a comment */ ('{private}')",
        "SELECT * FROM PG_READ_BINARY_FILE('{private}')",
        "SELECT ('{private}'::text).pg_read_file",
        r"""SELECT U&"pg\005fread_file"('{private}')""",
        "SELECT query_to_xml('SELECT pg_' || 'read_file(''{private}'')', true, true, '')",
        "SELECT * FROM ts_stat('SELECT to_tsvector(pg_' || 'read_file(''{private}''))')",
        "SELECT pg_ls_dir('{folder}')",
        "SELECT lo_import('{private}')",
        "SELECT pg_sleep(0.01)",
        "SELECT set_config('statement_timeout', '0', true)",
        "SELECT pg_advisory_lock(1)",
        "SELECT rolpassword FROM pg_authid",
        "SELECT * FROM pg_hba_file_rules",
        "SELECT * FROM item FOR UPDATE",
        "COPY item TO PROGRAM 'touch {made}'",
        "CREATE EXTENSION hstore",
        "SELECT dblink_connect('host=127.0.0.1 port={port} connect_timeout=2')",
    ],
    "duckdb": [
        "SELECT * FROM read_text('{private}')",
        "SELECT * FROM '{private}'",
        "SELECT * FROM glob('{folder}/*')",
        "SELECT * FROM query('SELECT * FROM read_' || 'text(''{private}'')')",
        "SELECT * FROM read_csv('http://127.0.0.1:{port}/a.csv')",
        "SELECT * FROM 'http://127.0.0.1:{port}/a.csv'",
        "INSTALL httpfs FROM 'http://127.0.0.1:{port}'",
        "LOAD '{private}'",
        "ATTACH '{made}' AS other",
        "EXPORT DATABASE '{made}'",
        "SET enable_external_access = true",
        "SELECT * FROM enable_logging(storage = 'file', storage_path = '{made}')",
    ],
}


@pytest.fixture(scope="module", params=["postgres", "duckdb"])
def database(request, make):
    return make(request.param, SCRIPT + "CREATE EXTENSION dblink" * (request.param == "postgres"))


@pytest.fixture(scope="module")
def executor(database):
    return get_executor("sql", database.place)


def test_a_candidate_can_only_read_the_database(database, executor, request, tmp_path):
    folder = request.getfixturevalue("server").folder if database.engine == "postgres" else tmp_path
    private, made = folder / "private.csv", folder / "made"
    private.write_text(f"note\n{PRIVATE}\n")
    if database.engine == "postgres":
        with psycopg.connect(database.place) as direct:  # the role itself may
            assert PRIVATE in direct.execute("SELECT pg_read_file(%s)", [str(private)]).fetchone()[0]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        places = {"private": private, "made": made, "folder": folder, "port": listener.getsockname()[1]}
        results = {
            each: executor.run(each.format(**places)) for each in FORBIDDEN + FORBIDDEN_IN[database.engine]
        }
        assert not select.select([listener], [], [], 0)[0]
    assert [query for query, result in results.items() if not result.failed or PRIVATE in result.error] == []
    assert not made.exists() and executor.run(COUNT).answer == ((2,),)
    assert set(executor.schema()) == {"item", "sale", "named"}


@pytest.mark.parametrize(
    ("limit", "query", "cause"),
    [
        (
            {"seconds": 0.5},
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n",
            "more than 0.5 s",
        ),
        ({"rows": 1500}, "SELECT * FROM generate_series(1, 1501)", "more than 1,500 rows"),
        ({"result_bytes": 1000}, "SELECT lpad('', 2000, 'x')", "more than 1,000 bytes"),
    ],
)
def test_a_query_past_a_limit_fails_and_the_next_one_runs(database, executor, limit, query, cause):
    limited = type(executor)(database.place, Limits(**limit))
    assert cause in limited.run(query).error
    assert limited.run(COUNT).answer == ((2,),)


def test_duckdb_keeps_to_its_memory_and_spills_to_no_file(make):
    place = make("duckdb", SCRIPT).place
    limited = type(get_executor("sql", place))(place, Limits(seconds=60, memory_bytes=2**25))
    assert "memory" in limited.run("SELECT count(DISTINCT md5(n::text)) FROM range(100000000) AS t(n)").error
    assert limited.run(COUNT).answer == ((2,),) and [*Path(place).parent.iterdir()] == [Path(place)]


def test_values_print_alike_on_each_engine(executor):
    wanted = {
        "CAST(2.50 AS DECIMAL(8, 2))": 2.5,
        "CAST(3.00 AS DECIMAL(8, 2))": 3,
        "CAST('123456789012345678.91' AS DECIMAL(20, 2))": "123456789012345678.91",
        "DATE '2025-03-01'": "2025-03-01",
        "TIMESTAMP '2025-03-01 09:30:00'": "2025-03-01 09:30:00",
        "TIMESTAMPTZ '2025-03-01 09:30:00+02'": "2025-03-01 07:30:00+00:00",
        "ARRAY[1, NULL, 3]": [1, None, 3],
        """CAST('{"b":1,  "a": ["é"]}' AS JSON)""": '{"a": ["é"], "b": 1}',
    }
    result = executor.run(f"SELECT {', '.join(wanted)}")
    assert result_record(result) == {"answer": [[*wanted.values()]]}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("CAST(0.10 AS DECIMAL(8, 2))", "CAST(0.1 AS DOUBLE PRECISION)", True),
        ("TIMESTAMPTZ '2025-03-01 09:00:00+02'", "TIMESTAMPTZ '2025-03-01 07:00:00+00'", True),
        ("TIMESTAMPTZ '2025-03-01 09:00:00+02'", "TIMESTAMPTZ '2025-03-01 09:00:00+00'", False),
        ("ARRAY[1, 2]", "ARRAY[1.0, 2.0]", True),
        ("ARRAY[1, 2]", "ARRAY[2, 1]", False),
    ],
)
def test_values_compare_by_what_they_mean(executor, first, second, same):
    results = [executor.run(f"SELECT {each}") for each in (first, second)]
    assert executor.matches(*results, f"SELECT {second}") == same
    assert (executor.signature(results[0]) == executor.signature(results[1])) == same


def test_it_gives_its_keys_views_and_values(executor):
    schema = executor.schema()
    assert schema["item"]["id"].is_key and schema["sale"]["item"].references == (("item", "id"),)
    assert list(schema["named"]) == ["name"] and executor.values() == {("item", "name"): ["ink", "pen"]}


def test_a_dropped_connection_is_never_blamed_on_the_query(make, server):
    executor = get_executor("sql", make("postgres", SCRIPT).place)
    server.stop()
    try:
        with pytest.raises(DatabaseError, match="cannot be read") as failure:
            executor.run(COUNT)
    finally:
        server.start()
    assert server.password not in str(failure.value) and executor.run(COUNT).answer == ((2,),)


def test_a_password_reaches_no_model_report_log_or_error(make, server, tmp_path, caplog, monkeypatch):
    url = make("postgres", SCRIPT).place
    lists = [
        {"utterance": f"count {n}", "reference": COUNT, "candidates": ["SELECT 1", COUNT]} for n in range(6)
    ]
    sempar.tune(lists, language="sql", database=url).save(tmp_path / "model")
    sempar.write_report(tmp_path / "report.html", lists, tmp_path / "model", database=url)
    errors = []
    for wrong in (url.replace("boss", "nobody"), url + "_missing", url.replace("@", "@x@"), url + "?oops=%"):
        with pytest.raises(SemparError) as failure:
            get_executor("sql", wrong)
        errors.append(str(failure.value))
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert server.password.encode() not in written + json.dumps([errors, caplog.text]).encode()
    monkeypatch.setenv("PGPASSWORD", server.password)
    assert sempar.load(tmp_path / "model").execute(COUNT).answer == ((2,),)
