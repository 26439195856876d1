"""The executors, chosen by the language and the database."""

import re
from collections.abc import Callable
from pathlib import Path

from sempar.errors import SemparError
from sempar.execution.base import Executor, Result
from sempar.execution.geoquery import GeoqueryExecutor
from sempar.registry import Registry

__all__ = ["EXECUTORS", "Executor", "Result", "get_executor"]

EXECUTORS = Registry[Callable[..., Executor]]("executor", {"geoquery": GeoqueryExecutor})
"""By language, or by language and kind of database: `sql`, `sql .duckdb` or `sql postgresql://`."""

_SCHEME = re.compile(r"([a-z][a-z0-9+]+:)+(?=/)", re.IGNORECASE)  # A URL that became a `Path` has one slash.


@EXECUTORS.lazy("sql")
def _sqlite() -> Callable[..., Executor]:
    from sempar.execution.sqlite import SqliteExecutor

    return SqliteExecutor


def get_executor(language: str, database: str | Path) -> Executor:
    """`database` is a path or a URL. No message repeats a URL, since it may hold a password."""
    if language not in EXECUTORS:
        languages = " and ".join(name for name in EXECUTORS if " " not in name)
        raise SemparError(f"{language} programs are never run: only {languages} take a database")
    scheme = _SCHEME.match(str(database))
    kind = (f"{scheme[0]}//" if scheme else Path(database).suffix).lower()
    if f"{language} {kind}" in EXECUTORS:
        return EXECUTORS[f"{language} {kind}"](database)
    if scheme:
        raise SemparError(f"cannot connect to a {kind} database: give the path of a database file")
    return EXECUTORS[language](Path(database))
