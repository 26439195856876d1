"""The short texts in a SQLite database, which are what an utterance might name."""

from collections.abc import Callable

from sempar.execution.base import Result
from sempar.languages.base import Columns
from sempar.languages.sql.tokens import quote
from sempar.progress import log
from sempar.reading.lexicon import MAX_PHRASE_CHARACTERS

MAX_ROWS = 1_000_000
MAX_COLUMN_VALUES = 50_000
MAX_VALUES = 200_000

# A view only repeats values, and a virtual table may need a module that is not loaded.
_COLUMNS = """
    SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
    WHERE t.type = 'table' AND t.rootpage > 0 AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid"""
# Numbers and dates are found by their shape. A NUL would end the query that the value was written into.
_IS_NAME = f"""
    typeof(v) = 'text' AND length(v) <= {MAX_PHRASE_CHARACTERS} AND NOT instr(v, char(0))
    AND (v GLOB '*[^0-9.-]*' OR v GLOB '?*-*') AND v NOT GLOB '[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*'"""


def read_values(ask: Callable[[str], Result]) -> Columns:
    """Warns of each table or column that the limits cut short."""
    columns = ask(_COLUMNS).answer
    for table in dict.fromkeys(table for table, _ in columns):
        if ask(f"SELECT 1 FROM {quote(table)} LIMIT 1 OFFSET {MAX_ROWS}").answer:
            log.warning("%s: only values in its first %s rows become slots", table, f"{MAX_ROWS:,}")
    values, room = {}, MAX_VALUES
    for position, (table, name) in enumerate(columns):
        # Each later column keeps a little room, so that the large ones cannot crowd out the small.
        limit = max(0, min(MAX_COLUMN_VALUES, room - min(100 * (len(columns) - position - 1), room // 2)))
        rows = f"SELECT {quote(name)} COLLATE BINARY AS v FROM {quote(table)} LIMIT {MAX_ROWS}"
        found = ask(f"SELECT DISTINCT v FROM ({rows}) WHERE {_IS_NAME} LIMIT {limit + 1}")
        if found.failed:
            log.warning(
                "%s.%s: its values do not become slots, since reading failed: %s", table, name, found.error
            )
        elif len(found.answer) > limit:
            log.warning("%s.%s: only its first %s values become slots", table, name, f"{limit:,}")
        values[table, name] = [value for (value,) in found.answer[:limit]]
        room -= len(values[table, name])
    return values
