"""The executors, by the name of their language."""

from importlib import import_module
from pathlib import Path

from sempar.errors import SemparError
from sempar.execution.base import Executor, Result

__all__ = ["EXECUTORS", "Executor", "Result", "get_executor"]

EXECUTORS = {"geoquery": "geoquery:GeoqueryExecutor", "sql": "sqlite:SqliteExecutor"}


def get_executor(language: str, database: Path) -> Executor:
    if language not in EXECUTORS:
        raise SemparError(
            f"{language} programs are never run: only {' and '.join(EXECUTORS)} take a database"
        )
    module, _, executor = EXECUTORS[language].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), executor)(database)
