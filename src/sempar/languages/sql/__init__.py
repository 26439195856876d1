"""SQL queries, in the dialect of their database."""

from sempar.languages.sql.language import Sql

__all__ = ["Sql"]
