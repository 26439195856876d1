"""The former place of `sql.tokens`."""

from sempar.languages.sql.tokens import quote

__all__ = ["quote"]
