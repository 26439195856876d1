"""Python, with its grammar taken from the running interpreter."""

from sempar.languages.python.language import Python

__all__ = ["Python"]
