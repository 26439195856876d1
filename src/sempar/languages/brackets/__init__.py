"""Nested forms in brackets, with a grammar that is learned from the pairs."""

from sempar.languages.brackets.language import Brackets

__all__ = ["Brackets"]
