"""A read-only connection to a PostgreSQL server, for the worker process.

A query runs as a cursor, so the server takes nothing but one SELECT, in a read-only transaction that is
rolled back. That still lets a superuser's functions read files and run commands, so they are refused by name.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

_BATCH = 1000
_PLAIN_TYPES = re.compile("int[248]|oid|numeric|float[48]|bool|bytea")
# The settings end with the transaction, so that a pooler may pass the connection on.
_BEGIN = """
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL standard_conforming_strings = on;
    SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1;
    SET LOCAL statement_timeout = {milliseconds}; SET LOCAL lock_timeout = {waiting}"""

# The server's own rules, in its `scan.l`. What is taken here for a string or a comment is not checked.
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_LEXEME = re.compile(
    rf"""\s+ | --[^\n\r]* | (?P<comment>/\*) | '[^']*'?
    | [eE]' (?> [^'\\] | \\. | '(?>\s|--[^\n\r]*+)*+' )*+ '?  # The next line's string continues this one.
    | \$(?P<tag>(?:[{_LETTER}][{_LETTER}0-9]*+)?)\$ .*? (?:\$(?P=tag)\$|\Z)
    | (?P<escaped>[uU]&") | "(?P<quoted>(?>[^"]|"")*+)"? | (?P<plain>[{_LETTER}][{_LETTER}0-9$]*|.)""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")

# Of the built-in functions, the immutable and the stable only compute, but for the few that are named here.
# A stable function from elsewhere may run a text as a query, as `crosstab` does, so it comes with its body
# if that can be checked. `row.name` is a call too, if the row has no such column and is all that is needed.
_SUSPECT = """
    SELECT proname, CASE WHEN provolatile = 's' AND lanname = 'plpgsql' THEN prosrc END
    FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language AS l ON l.oid = prolang
    JOIN pg_catalog.pg_namespace AS n ON n.oid = pronamespace
    WHERE (proname = ANY(%(called)s::name[]) OR proname = ANY(%(fields)s::name[])
        AND 1 BETWEEN pronargs - pronargdefaults AND pronargs AND nspname = ANY(current_schemas(true)))
    AND proname !~ '^(random|clock_timestamp|gen_random_uuid|pg_typeof|unaccent|bernoulli|system)$'
    AND (provolatile = 'v'
        OR proname ~ '^(_?pg_|txid_|current_setting$|repeat$|array_fill$)|_to_xml'
        OR provolatile = 's' AND nspname <> 'pg_catalog' AND lanname <> 'sql')
    UNION ALL
    SELECT relname, NULL FROM pg_catalog.pg_class WHERE relname = ANY(%(named)s::name[])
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
        coalesce(col_description(c.oid, a.attnum), ''), coalesce(obj_description(c.oid, 'pg_class'), ''),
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
        except (psycopg.Error, ValueError) as error:  # The message would quote the URL.
            option = re.search(r'invalid URI query parameter: "(\w+)"', str(error))
            if option and not re.search(rf"(?i)(password|secret|_key)=.*&{option[1]}=", unquote(place)):
                raise ConnectionError(f"PostgreSQL's client has no option {option[1]}: take it out") from None
            raise ConnectionError(
                "its URL is malformed or has an unknown option; within a part, write % as %25 and & as %26"
            ) from None
        self._settings["client_encoding"] = "utf8"
        self._connect()

    def _connect(self) -> None:
        try:
            self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)
        except psycopg.Error as error:
            raise ConnectionError(_summary(error)) from None
        # The others stay as the server wrote them, since Python has no month and no infinite date.
        adapters = self._connection.adapters
        for kind in adapters.types:
            if not _PLAIN_TYPES.fullmatch(kind.name):
                adapters.register_loader(kind.oid, TextLoader)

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

    def execute(self, query: str) -> tuple[list[str], list[str], Iterator[tuple]]:
        deadline = time.monotonic() + self._seconds
        with _blame(deadline):
            self._check(query)
            # Asking for a binary result makes the server refuse a second statement.
            self._connection.execute(b"DECLARE answer NO SCROLL CURSOR FOR " + query.encode(), binary=True)
            first = self._fetch(deadline)
        columns, known = first.description or [], self._connection.adapters.types
        types = [kind.name if (kind := known.get(column.type_code)) else "" for column in columns]
        return [column.name for column in columns], types, self._rows(first, deadline)

    def close(self) -> None:
        self._connection.close()

    def _check(self, query: str) -> None:
        if "\0" in query:
            raise ValueError("a query may not hold a NUL")
        texts = [query]
        for text in texts:
            words = list(_read_words(text))
            names = {
                "named": words,
                "called": [word for word, after in pairwise(words) if after == "("],
                "fields": [word for before, word in pairwise(words) if before == "."],
            }
            for name, body in self._connection.execute(_SUSPECT, names).fetchall():
                if body is None or "execute" in _read_words(body):
                    raise ValueError(f"a query may not use {name}")
                if body not in texts:
                    texts.append(body)

    def _fetch(self, deadline: float) -> psycopg.Cursor:
        left = max(1, int(1000 * (deadline - time.monotonic())))
        cursor = self._connection.execute(f"SET LOCAL statement_timeout = {left}; FETCH {_BATCH} FROM answer")
        cursor.nextset()
        return cursor

    def _rows(self, cursor: psycopg.Cursor, deadline: float) -> Iterator[tuple]:
        with _blame(deadline):
            yield from _with_texts(cursor)
            while cursor.rowcount == _BATCH:
                yield from _with_texts(cursor := self._fetch(deadline))


def _read_words(text: str) -> Iterator[str]:
    """Gives the names, as the server folds them, and the signs. Strings and comments are left out."""
    at = 0
    while found := _LEXEME.match(text, at):
        at, depth = found.end(), int(bool(found["comment"]))
        while depth and (mark := _COMMENT_MARK.search(text, at)):
            at, depth = mark.end(), depth + (1 if mark[0] == "/*" else -1)
        if found["escaped"]:
            raise ValueError("a query may not spell a name with escapes")
        if found["quoted"]:
            yield found["quoted"].replace('""', '"')
        elif found["plain"]:
            yield found["plain"].encode().lower().decode()


def _with_texts(cursor: psycopg.Cursor) -> Iterator[tuple]:
    assert cursor.pgresult
    for number, row in enumerate(cursor):
        sent = (cursor.pgresult.get_value(number, place) for place in range(len(row)))
        yield row, [None if text is None else text.decode() for text in sent]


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
