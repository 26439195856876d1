"""A short cut for the simple queries that fill most beams, which sqlglot takes ten times as long to read.

A simple query is one SELECT of columns, values and aggregates, from joined tables with no aliases, spelt
as sempar prints it but for case and spacing. Anything else is left to sqlglot. So is all but SQLite.
"""

import re
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite

from sempar.grammar import Tree
from sempar.languages.sql.tokens import lexemes, spell_name, split_text, unsplit_text

_MAX_CHARACTERS = 1000
_SIGNS = {"=": "Equal", "<>": "NotEqual", "<": "Less", "<=": "AtMost", ">": "Greater", ">=": "AtLeast"}
_SIGNS["like"] = "Like"
_COMPARISONS: dict[str, Callable[..., exp.Expr]] = {
    "Equal": exp.EQ,
    "NotEqual": exp.NEQ,
    "Less": exp.LT,
    "AtMost": exp.LTE,
    "Greater": exp.GT,
    "AtLeast": exp.GTE,
    "Like": exp.Like,
}
_AGGREGATES = ("count", "sum", "avg", "min", "max")
_KEYWORDS = {word.lower() for words in SQLite.Tokenizer.KEYWORDS for word in words.split()} | {"if"}
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_STRING = re.compile("'(?:[^']|'')*+'")


def simple_tree(program: str) -> Tree | None:
    """The tree that the long way would give, if the query is simple."""
    return _tree(program) if len(program) <= _MAX_CHARACTERS else None


def simple_query(program: str) -> exp.Expr | None:
    """sqlglot's nodes for a simple query, with its names folded. They are shared, so leave them unchanged."""
    return _select(tree) if (tree := simple_tree(program)) else None


@lru_cache(maxsize=1024)
def _tree(program: str) -> Tree | None:
    if not program.isprintable() or "--" in program or "/*" in program:
        return None
    try:
        return _Reader(lexemes(program)).select()
    except _NotSimple:
        return None


class _NotSimple(Exception):
    pass


class _Reader:
    def __init__(self, words: list[str]) -> None:
        self._left = ["", "", *reversed(words)]
        self._tables: list[str] = []
        self._qualifiers: set[str] = set()

    def select(self) -> Tree:
        self._need("select")
        name = "SelectDistinct" if self._takes("distinct") else "Select"
        results = self._several(lambda: Tree("Star") if self._takes("*") else self._operand(), ",")
        self._need("from")
        source, joins = self._table(), []
        while self._takes("join"):
            table = self._table()
            self._need("on")
            joins.append(Tree("Join", ((table,), (self._comparison(),))))
        clauses = self._clauses()
        if self._left[-1] or self._needs_renaming():
            raise _NotSimple
        sources = Tree("Joined", ((source,), tuple(joins))) if joins else source
        return Tree(name, ((sources,), tuple(results), tuple(clauses)))

    def _needs_renaming(self) -> bool:
        """Whether `normalise_aliases` would drop a prefix or add an alias."""
        tables = self._tables
        if any(tables.count(qualifier) != 1 for qualifier in self._qualifiers):
            return False
        return bool(self._qualifiers) if len(tables) == 1 else len(set(tables)) < len(tables)

    def _clauses(self) -> list[Tree]:
        clauses: list[Tree] = []
        if self._takes("where"):
            clauses += (Tree("Where", ((each,),)) for each in self._several(self._comparison, "and"))
        if self._takes("group") and self._need("by"):
            clauses += (Tree("GroupBy", ((each,),)) for each in self._several(self._operand, ","))
        if self._takes("having"):
            clauses += (Tree("Having", ((each,),)) for each in self._several(self._comparison, "and"))
        if self._takes("order") and self._need("by"):
            clauses += self._several(self._order, ",")
        if self._takes("limit"):
            if not _NUMBER.fullmatch(count := self._left.pop()):
                raise _NotSimple
            clauses.append(Tree("Limit", ((count,),)))
        return clauses

    def _order(self) -> Tree:
        key = self._operand()
        return Tree("Descending" if self._takes("desc") else "Ascending", ((key,),))

    def _comparison(self) -> Tree:
        left = self._operand()
        if (sign := self._left.pop()) not in _SIGNS:
            raise _NotSimple
        return Tree(_SIGNS[sign], ((left,), (self._operand(),)))

    def _operand(self) -> Tree:
        if self._left[-1] not in _AGGREGATES or self._left[-2] != "(":
            return self._atom()
        name, _ = self._left.pop().title(), self._left.pop()
        if name == "Count" and self._takes("*"):
            call = Tree("CountRows")
        else:
            call = Tree(name + "Distinct" * (name == "Count" and self._takes("distinct")), ((self._atom(),),))
        self._need(")")
        return call

    def _atom(self) -> Tree:
        if not _is_name(word := self._left.pop()):
            if _STRING.fullmatch(word):
                return Tree("String", (tuple(split_text(word[1:-1].replace("''", "'"))),))
            if _NUMBER.fullmatch(word):
                return Tree("Number", ((word,),))
            raise _NotSimple
        if not self._takes("."):
            return Tree("Column", ((word,),))
        self._qualifiers.add(word)
        return Tree("Qualified", ((word,), (self._name(),)))

    def _table(self) -> Tree:
        self._tables.append(name := self._name())
        return Tree("Table", ((name,),))

    def _name(self) -> str:
        if not _is_name(word := self._left.pop()):
            raise _NotSimple
        return word

    def _several(self, read: Callable[[], Tree], separator: str) -> list[Tree]:
        found = [read()]
        while self._takes(separator):
            found.append(read())
        return found

    def _takes(self, word: str) -> bool:
        return self._left[-1] == word and bool(self._left.pop())

    def _need(self, word: str) -> bool:
        if not self._takes(word):
            raise _NotSimple
        return True


@lru_cache(maxsize=4096)
def _is_name(word: str) -> bool:
    return word not in _KEYWORDS and spell_name(word) == word


@lru_cache(maxsize=256)
def _select(tree: Any) -> exp.Expr:
    (source,), results, clauses = tree.fields
    (source,), joins = source.fields if source.constructor == "Joined" else ((source,), ())

    def held(*names: str) -> list[exp.Expr]:
        return [_node(clause) for clause in clauses if clause.constructor in names]

    def conjunction(kind: type[exp.Expr], conditions: list[exp.Expr]) -> exp.Expr | None:
        return (
            kind(this=reduce(lambda a, b: exp.And(this=a, expression=b), conditions)) if conditions else None
        )

    keys, order = held("GroupBy"), held("Ascending", "Descending")
    return exp.Select(
        distinct=exp.Distinct() if tree.constructor == "SelectDistinct" else None,
        expressions=[*map(_node, results)],
        limit=next(iter(held("Limit")), None),
        from_=exp.From(this=_node(source)),
        joins=[*map(_node, joins)] or None,
        where=conjunction(exp.Where, held("Where")),
        group=exp.Group(expressions=keys) if keys else None,
        having=conjunction(exp.Having, held("Having")),
        order=exp.Order(expressions=order) if order else None,
    )


def _node(tree: Any) -> exp.Expr:
    name, fields = tree
    if name == "String":
        return exp.Literal(this=unsplit_text(fields[0]), is_string=True)
    if name in ("Number", "Limit"):
        number = exp.Literal(this=fields[0][0], is_string=False)
        return number if name == "Number" else exp.Limit(expression=number)
    parts = [exp.Identifier(this=x, quoted=False) if isinstance(x, str) else _node(x) for (x,) in fields]
    match name:
        case "Column":
            return exp.Column(this=parts[0])
        case "Qualified":
            return exp.Column(this=parts[1], table=parts[0])
        case "Table":
            return exp.Table(this=parts[0])
        case "Join":
            return exp.Join(this=parts[0], on=parts[1])
        case "Where" | "GroupBy" | "Having":
            return parts[0]
        case "Ascending" | "Descending":
            return exp.Ordered(this=parts[0], desc=name == "Descending", nulls_first=name == "Ascending")
        case "Star":
            return exp.Star()
        case "CountRows":
            return exp.Count(this=exp.Star(), big_int=True)
        case "Count" | "CountDistinct":
            return exp.Count(
                this=parts[0] if name == "Count" else exp.Distinct(expressions=parts), big_int=True
            )
        case "Sum" | "Avg" | "Min" | "Max":
            return getattr(exp, name)(this=parts[0])
    return _COMPARISONS[name](this=parts[0], expression=parts[1])
