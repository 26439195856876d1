"""SQLite files, queried read-only in a process of their own."""

from sempar.execution.sqlite.executor import SqliteExecutor
from sempar.execution.sqlite.process import Limits

__all__ = ["Limits", "SqliteExecutor"]
