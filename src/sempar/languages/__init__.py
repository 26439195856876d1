"""The target languages, by name."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from sempar.errors import SemparError
from sempar.grammar import Grammar
from sempar.languages.base import NO_SLOTS, Language, Slots, Utterance

__all__ = ["LANGUAGES", "NO_SLOTS", "Language", "Slots", "Utterance", "get_language", "restore_language"]

# Imported on demand, since some bring a large library.
LANGUAGES = {
    "geoquery": "prolog:Geoquery",
    "lambda": "lambda_calculus:LambdaCalculus",
    "prolog": "prolog:Prolog",
    "python": "python:Python",
    "sql": "sql:Sql",
    "text": "text:Text",
}


def get_language(name: str) -> Language:
    return _class_of(name)()


def restore_language(name: str, grammar: Grammar, stored: Mapping[str, Any]) -> Language:
    """The language as a model kept it."""
    return _class_of(name).restore(grammar, stored)


def _class_of(name: str) -> type[Language]:
    if name.lower() not in LANGUAGES:
        raise SemparError(f"unknown language {name!r}: choose from {', '.join(LANGUAGES)}")
    module, _, language = LANGUAGES[name.lower()].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), language)
