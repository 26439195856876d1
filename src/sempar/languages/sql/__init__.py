"""SQL queries, in SQLite's dialect."""

from sempar.languages.sql.language import Sql

__all__ = ["Sql"]
