"""The target languages: built in, from a Lark grammar, or from a plug-in."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from sempar.errors import SemparError
from sempar.grammar import Grammar
from sempar.languages.base import NO_SLOTS, Language, Slots, Utterance
from sempar.plugins import LANGUAGE_GROUP, broken, installed, load_plugin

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
_LARK = "lark"


def get_language(name: str) -> Language:
    """By its name, or by the path of its .lark file."""
    if name.lower().endswith(f".{_LARK}"):
        return _built_in("lark_grammar:LarkLanguage").open(Path(name))
    if language := _class_of(name.lower()) or _class_of(name):
        return language()
    names = sorted({*LANGUAGES, *installed(LANGUAGE_GROUP)} - {_LARK})
    raise SemparError(f"unknown language {name!r}: choose from {', '.join(names)}, or give a .lark file")


def restore_language(name: str, grammar: Grammar, stored: Mapping[str, Any]) -> Language:
    """The language as a model kept it. The name is untrusted, so it is never taken for a path."""
    language = _built_in("lark_grammar:LarkLanguage") if name == _LARK else _class_of(name)
    if language is None:
        raise SemparError(
            f"unknown language {name!r}: the model needs the package that provides it, which is not installed"
        )
    return language.restore(grammar, stored)


def _class_of(name: str) -> type[Language] | None:
    if name in LANGUAGES:
        return _built_in(LANGUAGES[name])
    if name == _LARK or name not in installed(LANGUAGE_GROUP):
        return None
    language = load_plugin(LANGUAGE_GROUP, name, Language)
    if getattr(language, "name", None) != name:  # A model would be stored under the other name.
        raise broken(LANGUAGE_GROUP, name, f"its class must set name = {name!r}")
    return language


def _built_in(place: str) -> Any:
    module, _, language = place.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), language)
