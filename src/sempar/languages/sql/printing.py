"""Any tree of the grammar as the text of a query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import count

from sempar.grammar import Grammar, Tree, Value
from sempar.languages.base import check_length
from sempar.languages.sql.grammar import OPERATORS, STANDARD_ASDL, Level
from sempar.languages.sql.superlatives import spell_out
from sempar.languages.sql.tokens import SQLITE, quote, spell_name, unsplit_text

_CONSTRUCTORS = Grammar(STANDARD_ASDL).constructors

# `{}` is a field, with commas between its values. `[...]` is left out if its field is empty.
_TEMPLATES = {
    "With": "WITH {} {}",
    "WithRecursive": "WITH RECURSIVE {} {}",
    "Definition": "{}[({})] AS ({})",
    "Aliased": "{} AS {}",
    "InSchema": "{}.{}[ AS {}]",
    "Derived": "({})[ AS {}]",
    "TableCall": "{}({})[ AS {}]",
    "Using": "USING ({})",
    "Named": "{} AS {}",
    "Star": "*",
    "StarOf": "{}.*",
    "Descending": "{} DESC",
    "NullsLast": "{} NULLS LAST",
    "NullsFirst": "{} DESC NULLS FIRST",
    "AscendingNullsFirst": "{} NULLS FIRST",
    "DescendingNullsLast": "{} DESC NULLS LAST",
    "CurrentDate": "CURRENT_DATE",
    "CurrentTime": "CURRENT_TIME",
    "CurrentTimestamp": "CURRENT_TIMESTAMP",
    "Subquery": "({})",
    "Exists": "EXISTS ({})",
    "Row": "({}, {})",
    "Cast": "CAST({} AS {})",
    "CastTo": "CAST({} AS {})",
    "Extract": "EXTRACT({} FROM {})",
    "Interval": "INTERVAL {}",
    "When": "WHEN {} THEN {}",
    "Case": "CASE [{} ]{}[ ELSE {}] END",
    "NoCase": "NOCASE",
    "RTrim": "RTRIM",
    "Filter": "{} FILTER (WHERE {})",
    "CountRows": "count(*)",
    "CountDistinct": "count(DISTINCT {})",
    "Call": "{}({})",
    "CallDistinct": "{}(DISTINCT {})",
    "Preceding": "{} PRECEDING",
    "Following": "{} FOLLOWING",
    **{name: name.lower() + "({})" for name in ("Count", "Sum", "Avg", "Min", "Max")},
    **{name: name.upper() + " BETWEEN {} AND {}" for name in ("Rows", "Range")},
    **dict.fromkeys(("Number", "Ascending"), "{}"),
}
_NAMES = ("Table", "Column", "Qualified")
_FIELD = re.compile(r"\[([^]]*)\]|\{\}")
_OPERAND = re.compile(r"\(\{\}\)|\{\}")
_ORDERS = Grammar(STANDARD_ASDL).types["order"]
_STANDARD_TESTS = {"Is": "{} IS NOT DISTINCT FROM {}", "IsNot": "{} IS DISTINCT FROM {}"}
_TRUTHS = (Tree("Null"), Tree("True"), Tree("False"))


def print_tree(tree: Tree, dialect: str = SQLITE) -> str:
    """Raises `ProgramError` past the limit of length, which nested superlatives could double many times."""
    return _Printer(dialect).text_of(tree)


class _Printer:
    def __init__(self, dialect: str) -> None:
        self._is_standard = dialect != SQLITE
        self._spell = partial(spell_name, dialect=dialect)
        self._aliases = map("subquery_{}".format, count(1))

    def text_of(self, tree: Tree) -> str:
        check_length(text := self._print(tree))
        return text

    def _print(self, tree: Tree) -> str:
        if tree.constructor in _NAMES:  # most nodes are
            return ".".join([self._spell(str(name)) for (name,) in tree.fields])
        if tree.constructor in OPERATORS:
            return self._operation(tree)
        match tree:
            case Tree("String" | "DoubleQuoted" as name, (pieces,)):
                return quote(unsplit_text(map(str, pieces)), "'" if name == "String" else '"')
            case Tree("Select" | "SelectDistinct" as name, (tables, _, clauses)):
                sources, results = self._fields(tree, 2)
                rest = self._clauses(list(spell_out(tables, _trees(clauses))))
                return _spaced([_keywords(name), results, _headed("FROM", sources), *rest])
            case Tree("Compound", (first, operations, endings)):
                members = (
                    f"{_keywords(each.constructor)} {self._member(*each.fields)}"
                    for each in _trees(operations)
                )
                return _spaced([self._member(first), *members, *self._clauses(endings)])
            case Tree("Joined", (first, joins)):
                return self._listed(first) + "".join(map(self._join, _trees(joins)))
            case Tree("Derived", ((Tree() as query,), ())):
                return self._derived(query)
            case Tree("Over"):
                call, partition, order, frame = self._fields(tree)
                window = _spaced([_headed("PARTITION BY", partition), _headed("ORDER BY", order), frame])
                return f"{call} OVER ({window})"
        fields = iter(self._fields(tree))

        def fill(place: re.Match[str]) -> str:
            text = next(fields)
            return text and (place[1] or "{}").format(text)

        return _FIELD.sub(fill, _TEMPLATES.get(tree.constructor) or _keywords(tree.constructor))

    def _fields(self, tree: Tree, first: int | None = None) -> list[str]:
        texts = []
        for field, values in zip(_CONSTRUCTORS[tree.constructor].fields[:first], tree.fields, strict=False):
            spell = self._spell if field.type in ("table", "column") else str
            parts = (spell(value) if isinstance(value, str) else self.text_of(value) for value in values)
            texts.append((" " if field.type == "branch" else ", ").join(parts))
        return texts

    def _operation(self, tree: Tree) -> str:
        level, template = OPERATORS[tree.constructor]
        if self._is_standard and tree.constructor in _STANDARD_TESTS and tree.fields[1][0] not in _TRUTHS:
            template = _STANDARD_TESTS[tree.constructor]
        fields = iter(tree.fields)

        def fill(place: re.Match[str]) -> str:
            values = next(fields)
            if place[0] != "{}":
                return f"({self._listed(values)})"
            # Only arithmetic and logic chain without parentheses: `a = b = c` would puzzle a reader.
            if level in (Level.EQUALITY, Level.ORDER):
                return self._operand(values[0], Level.BITS)
            return self._operand(values[0], level if place.start() == 0 else level + 1)

        return _OPERAND.sub(fill, template)

    def _operand(self, value: Value, least: int) -> str:
        text = self._listed([value])
        operator = OPERATORS.get(value.constructor) if isinstance(value, Tree) else None
        level = (
            operator.level if operator else Level.SIGN + (not text.startswith("-"))
        )  # `--` starts a comment
        if self._is_standard and level == Level.CONCATENATION and Level.BITS <= least != level:
            return f"({text})"  # Here `||` binds less tightly than `+`, and DuckDB's `->` less than `=`.
        return text if level >= least else f"({text})"

    def _clauses(self, clauses: Sequence[Value]) -> list[str]:
        """In SQL's order, whatever theirs. Of several limits or offsets, the last counts."""
        held: dict[str, list[Value]] = defaultdict(list)
        for clause in _trees(clauses):
            if clause.constructor in _ORDERS:
                held["OrderBy"].append(clause)
            else:
                held[clause.constructor].append(clause.fields[0][0])

        def conjunction(conditions: Sequence[Value]) -> str:
            return " AND ".join(
                self._operand(each, Level.AND if len(conditions) > 1 else 0) for each in conditions
            )

        limit, offset = ("".join(map(str, held[name][-1:])) for name in ("Limit", "Offset"))
        return [
            _headed("WHERE", conjunction(held["Where"])),
            _headed("GROUP BY", self._listed(held["GroupBy"])),
            _headed("HAVING", conjunction(held["Having"])),
            _headed("ORDER BY", self._listed(held["OrderBy"])),
            _headed("LIMIT", limit or (offset and ("ALL" if self._is_standard else "-1"))),
            _headed("OFFSET", offset),
        ]

    def _member(self, field: Sequence[Value]) -> str:
        """SQLite allows no order or limit on one side of a set operation, except within a subquery."""
        (select,) = _trees(field)
        ended = any(each.constructor in (*_ORDERS, "Limit", "Offset") for each in _trees(select.fields[2]))
        return f"SELECT * FROM {self._derived(select)}" if ended else self.text_of(select)

    def _derived(self, query: Tree) -> str:
        """Before version 16, PostgreSQL wants a name for each."""
        return f"({self.text_of(query)})" + (f" AS {next(self._aliases)}" if self._is_standard else "")

    def _join(self, join: Tree) -> str:
        words, (source, constraint) = _keywords(join.constructor), self._fields(join)
        match join.fields[1]:
            case () if self._is_standard and join.constructor == "Join":
                return f" CROSS JOIN {source}"  # A comma would hide what is before it from a later ON.
            case ():
                return f", {source}" if join.constructor == "Join" else f" {words} {source} ON TRUE"
            case (Tree("Natural"),):
                return f" NATURAL {words} {source}"
            case (Tree("Using"),):
                return f" {words} {source} {constraint}"
        return f" {words} {source} ON {constraint}"

    def _listed(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.text_of, _trees(values)))


@cache
def _keywords(constructor: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", constructor).upper()


def _trees(values: Iterable[Value]) -> list[Tree]:
    return [value for value in values if isinstance(value, Tree)]


def _headed(heading: str, text: str) -> str:
    return text and f"{heading} {text}"


def _spaced(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))
