"""A read-only connection to a PostgreSQL server, for the worker process.

A query runs as a cursor, so the server takes nothing but one SELECT, in a read-only transaction that is
rolled back. That still lets a superuser's functions read files and run commands, so they are refused by name.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

_BATCH = 1000
# The settings end with the transaction, so that a pooler may pass the connection on.
_BEGIN = """
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL standard_conforming_strings = on;
    SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1; SET LOCAL DateStyle = ISO;
    SET LOCAL statement_timeout = {milliseconds}; SET LOCAL lock_timeout = {waiting}"""

# Strings and comments are searched too, so that no trick of quoting can hide a name from this.
_NAME = r"""(?: "(?P<quoted>[^"]+)"
    | (?<![\w\x80-\U0010ffff]) (?P<plain>[a-z_\x80-\U0010ffff][\w$\x80-\U0010ffff]*+) )"""
_NAMES = re.compile(f"(?={_NAME})", re.VERBOSE | re.ASCII | re.IGNORECASE)
_BEFORE_CALL = re.compile(r"\s*(\(|--|/\*)")

# Of the built-in functions, the immutable and the stable only compute, but for the few that are named here.
# A stable function from elsewhere may run a text as a query, as `crosstab` does.
_REFUSED = """
    SELECT proname FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language AS l ON l.oid = prolang
    WHERE proname = ANY(%(called)s::name[])
    AND proname !~ '^(random|clock_timestamp|gen_random_uuid|pg_typeof|unaccent|bernoulli|system)$'
    AND (provolatile = 'v'
        OR proname ~ '^(_?pg_|txid_|current_setting$|repeat$|array_fill$)|_to_xml'
        OR provolatile = 's' AND pronamespace <> 'pg_catalog'::regnamespace AND lanname <> 'sql')
    UNION ALL
    SELECT relname FROM pg_catalog.pg_class WHERE relname = ANY(%(named)s::name[])
    AND (relnamespace = 'pg_catalog'::regnamespace
        OR relnamespace = 'information_schema'::regnamespace AND relname ~ '^_pg_|_options$')"""

_COLUMNS = """
    SELECT c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
        EXISTS (SELECT FROM pg_constraint WHERE (conrelid, contype) = (c.oid, 'p') AND attnum = ANY(conkey)),
        ARRAY(
            SELECT ARRAY[
                CASE WHEN pg_table_is_visible(f.oid) THEN '' ELSE s.nspname || '.' END || f.relname,
                b.attname::text]
            FROM pg_constraint AS k, pg_class AS f, pg_namespace AS s, pg_attribute AS b
            WHERE k.conrelid = c.oid AND k.contype = 'f' AND k.conparentid = 0 AND f.oid = k.confrelid
            AND s.oid = f.relnamespace AND b.attrelid = f.oid
            AND b.attnum = k.confkey[array_position(k.conkey, a.attnum)] ORDER BY 1),
        CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END,
        -- A view repeats its tables' values, unless it is all that this role may see.
        t.typcategory IN ('S', 'E') AND (c.relkind IN ('r', 'p', 'm') OR c.relkind = 'v' AND NOT EXISTS (
            SELECT FROM pg_rewrite AS r, pg_depend AS d
            WHERE r.ev_class = c.oid AND d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
            AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid
            AND has_table_privilege(d.refobjid, 'SELECT')))
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_attribute AS a ON a.attrelid = c.oid JOIN pg_type AS t ON t.oid = a.atttypid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND attnum > 0 AND NOT attisdropped
    AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
    AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY n.nspname, c.relname, a.attnum"""


class Connection:
    repeatable = False

    def __init__(self, place: str, limits: SimpleNamespace) -> None:
        self._seconds = limits.seconds
        self._settings: dict[str, Any]
        try:
            self._settings = {"connect_timeout": 10, "application_name": "sempar"} | conninfo_to_dict(place)
        except (psycopg.Error, ValueError):  # The message would quote the URL.
            raise ConnectionError("its URL is malformed; within a part, write % as %25") from None
        self._settings["client_encoding"] = "utf8"
        self._connect()

    def _connect(self) -> None:
        try:
            self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)
        except psycopg.Error as error:
            raise ConnectionError(_summary(error)) from None
        set_json_loads(_tidy, self._connection)
        # Python has no month for an interval, and no infinity for a date.
        for kind in ("interval", "date"):
            self._connection.adapters.register_loader(kind, TextLoader)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        begin = _BEGIN.format(milliseconds=int(1000 * self._seconds), waiting=int(800 * self._seconds))
        try:
            try:
                self._connection.execute(begin)
            except psycopg.OperationalError:  # The server may have restarted since the last query.
                self.close()
                self._connect()
                self._connection.execute(begin)
            yield
        except psycopg.Error as error:
            raise ConnectionError(_summary(error)) from None
        with suppress(psycopg.OperationalError):
            self._connection.execute("ROLLBACK")

    def version(self) -> str:
        return self._connection.execute("SELECT txid_current_snapshot()::text").fetchall()[0][0]

    def columns(self) -> list[tuple]:
        rows = self._connection.execute(_COLUMNS).fetchall()
        return [(*row[:4], tuple(map(tuple, row[4])), *row[5:]) for row in rows]

    def execute(self, query: str) -> tuple[list[str], Iterator[tuple]]:
        deadline = time.monotonic() + self._seconds
        with _blame(deadline):
            self._check(query)
            # Asking for a binary result makes the server refuse a second statement.
            self._connection.execute(b"DECLARE answer NO SCROLL CURSOR FOR " + query.encode(), binary=True)
            first = self._fetch(deadline)
        return [column.name for column in first.description or ()], self._rows(first, deadline)

    def close(self) -> None:
        self._connection.close()

    def _check(self, query: str) -> None:
        if "\0" in query or 'u&"' in query.lower():
            raise ValueError("a query may not hold a NUL, or spell a name with escapes")
        named, called = set(), set()
        has_comment = "--" in query or "/*" in query
        for found in _NAMES.finditer(query):
            name = found["quoted"] or found["plain"].encode().lower().decode()
            end = found.start() + len(name) + 2 * bool(found["quoted"])
            named.add(name)
            # `row.name` is a call too, if the row has no such column.
            if _BEFORE_CALL.match(query, end) or has_comment or query[: found.start()].rstrip().endswith("."):
                called.add(name)
        names = {"named": list(named), "called": list(called)}
        if refused := self._connection.execute(_REFUSED, names).fetchone():
            raise ValueError(f"a query may not use {refused[0]}")

    def _fetch(self, deadline: float) -> psycopg.Cursor:
        left = max(1, int(1000 * (deadline - time.monotonic())))
        cursor = self._connection.execute(f"SET LOCAL statement_timeout = {left}; FETCH {_BATCH} FROM answer")
        cursor.nextset()
        return cursor

    def _rows(self, cursor: psycopg.Cursor, deadline: float) -> Iterator[tuple]:
        with _blame(deadline):
            yield from cursor
            while cursor.rowcount == _BATCH:
                yield from (cursor := self._fetch(deadline))


def _tidy(text: str | bytes) -> str:
    return json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)


def _summary(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]


@contextmanager
def _blame(deadline: float) -> Iterator[None]:
    """Tells the query's faults from the server's, by the class of their SQLSTATE."""
    try:
        yield
    except psycopg.Error as error:
        state, summary = error.sqlstate or "", _summary(error)
        if isinstance(error, errors.QueryCanceled) and time.monotonic() > deadline - 0.01:
            raise TimeoutError from None
        if isinstance(error, errors.OutOfMemory) or (not state and "memory" in str(error)):
            raise MemoryError from None
        is_lost = isinstance(error, psycopg.OperationalError) and not state
        if is_lost or state.startswith(("08", "40", "55P03", "57", "58", "XX001", "XX002")):
            raise ConnectionError(summary) from None
        raise ValueError(summary) from None
