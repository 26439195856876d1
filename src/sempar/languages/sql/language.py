"""The `Language` for SQL."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

from pydantic import ValidationError
from sqlglot import ErrorLevel, exp

from sempar.errors import ProgramError, SemparError
from sempar.grammar import Grammar, Tree
from sempar.languages.base import NO_SLOTS, Catalogue, Columns, Language, Slots, Utterance, check_length
from sempar.languages.sql import tokens as sql_tokens
from sempar.languages.sql.dialect import AsWritten, is_function
from sempar.languages.sql.grammar import ASDL
from sempar.languages.sql.normal import normalise
from sempar.languages.sql.printing import print_tree
from sempar.languages.sql.query import quiet_sqlglot, read_query
from sempar.languages.sql.slots import Filler
from sempar.languages.sql.tokens import NUMBER, QUOTES, fold, lexemes, spell_name
from sempar.languages.sql.trees import tree_of
from sempar.languages.sql.values import StoredValues, Values, is_slot
from sempar.reading.lexicon import Entry
from sempar.records import Example
from sempar.settings import explain

_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class Sql(Language):
    """One query. A few that `is_valid` passes lie outside the grammar, so `parse` refuses them."""

    name = "sql"
    takes_values = True

    def __init__(self, grammar: Grammar | None = None) -> None:
        super().__init__(grammar)
        self._values = Values(StoredValues(), {})
        self._catalogue = Catalogue()

    def store(self) -> Mapping[str, Any]:
        return self._values.stored.model_dump(mode="json")

    @classmethod
    def restore(cls, grammar: Grammar, stored: Mapping[str, Any]) -> Self:
        self = cls(grammar)
        if not grammar.constructors.items() <= Grammar(ASDL).constructors.items():
            raise SemparError("the model's grammar of SQL is not this sempar's: train it again")
        try:
            self._values = Values(StoredValues.model_validate(stored), {})
        except ValidationError as error:
            raise SemparError(f"the model is damaged: {explain(error)}") from None
        return self

    def with_values(self, columns: Columns, lexicon: Sequence[Entry], pairs: Sequence[Example]) -> Self:
        other = copy(self)
        other._values = self._values.updated(columns, lexicon, pairs)
        other._catalogue = self._catalogue._replace(values=columns)
        return other

    def refresh(self, catalogue: Catalogue) -> None:
        if catalogue.values is not self._catalogue.values:
            self._values = self._values.updated(catalogue.values, (), ())
        self._catalogue = catalogue

    def asdl(self) -> str:
        return ASDL

    def parse(self, program: str, slots: Slots = NO_SLOTS) -> Tree:
        _, tree, fault = _reading(program)
        if tree is None:
            raise ProgramError(fault)
        return self._filler(slots, hides=True).tree(tree) if slots else tree

    def unparse(self, tree: Tree, slots: Slots = NO_SLOTS) -> str:
        return print_tree(self._filler(slots, hides=False).tree(tree) if slots else tree)

    def accepts(self, primitive: str, token: str, slots: Slots = NO_SLOTS) -> bool:
        if is_slot(token):
            fits = primitive == "piece" or (primitive == "number" and NUMBER.fullmatch(slots.get(token, "")))
            return token in slots and bool(fits)
        if primitive == "number":
            return NUMBER.fullmatch(token) is not None
        if primitive == "piece":
            return not _UNWRITABLE.search(token)
        is_name = token == fold(token) and not _UNWRITABLE.search(token)
        return is_name and (is_function(token) if primitive == "function" else token != "")

    def tokens(self, program: str, slots: Slots = NO_SLOTS) -> list[str]:
        tokens = sql_tokens.split(program)
        return list(self._filler(slots, hides=True).tokens(tokens)) if slots else tokens

    def join(self, tokens: Sequence[str], slots: Slots = NO_SLOTS) -> str:
        return sql_tokens.join(list(self._filler(slots, hides=False).tokens(tokens)) if slots else tokens)

    def read(self, utterance: str) -> Utterance:
        return self._values.read(utterance)

    def is_slot(self, token: str) -> bool:
        return is_slot(token)

    def is_valid(self, program: str) -> bool:
        return bool(_reading(program).canonical)

    def canonical(self, program: str) -> str:
        text, _, fault = _reading(program)
        if not text:
            raise ProgramError(fault)
        return text

    def key(self, program: str) -> str:
        """Unlike `canonical`, this also folds the case of patterns, as LIKE does."""
        text = super().key(program)
        if " like " not in text:
            return text
        words = pairwise(["", *lexemes(text)])
        return " ".join(
            fold(word) if before == "like" and word[0] in QUOTES else word for before, word in words
        )

    def _filler(self, slots: Slots, hides: bool) -> Filler:
        return Filler(slots, self._values.columns, hides)


class _Reading(NamedTuple):
    """`canonical` is empty if the text is not a query. `fault` says why there is no tree."""

    canonical: str
    tree: Tree | None = None
    fault: str = ""


def _reading(program: str) -> _Reading:
    try:
        check_length(program)  # before the cache keeps it
        return _read(program)
    except ProgramError as error:
        return _Reading("", fault=str(error))


@lru_cache(maxsize=8192)
def _read(program: str) -> _Reading:
    """Several features ask, and sqlglot is slow."""
    try:
        query = read_query(program, AsWritten)
        with quiet_sqlglot():
            normalise(query, program)
            try:
                tree = tree_of(query)
                return _Reading(_respaced(print_tree(tree)), tree)
            except (ProgramError, RecursionError) as error:
                fault = str(error) if isinstance(error, ProgramError) else "it is nested too deeply"
                return _Reading(_respaced(_print_outside_grammar(query)), fault=fault)
    except ProgramError as error:
        return _Reading("", fault=str(error))


def _print_outside_grammar(query: exp.Expr) -> str:
    for name in query.find_all(exp.Identifier):
        if not name.quoted:
            name.set("this", spell_name(name.name))
    for term in query.find_all(exp.Ordered):
        term.set("desc", term.args.get("desc") or None)
    for join in query.find_all(exp.Join):
        if join.kind in ("INNER", "OUTER"):
            join.set("kind", None)
    return query.sql("sqlite", copy=False, comments=False, unsupported_level=ErrorLevel.IGNORE)


def _respaced(text: str) -> str:
    return sql_tokens.join(sql_tokens.split(text))
