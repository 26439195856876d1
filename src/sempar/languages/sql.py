"""SQL queries, in SQLite's dialect."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sqlglot import ErrorLevel, exp

from sempar.errors import ProgramError
from sempar.grammar import Tree
from sempar.languages import sql_tokens
from sempar.languages.base import NO_SLOTS, Slots, check_length
from sempar.languages.sql_query import Scopes, is_double_quoted, quiet_sqlglot, read_query
from sempar.languages.sql_tokens import fold, quote
from sempar.languages.text import Text

# A name that is none of the words that SQLite or sqlglot reserve needs no quotes.
_PLAIN_NAME = re.compile(
    r"""(?!(?:add|all|alter|and|any|as|asc|autoincrement|between|by|case|cast|check|collate|commit|constraint
    |create|cross|current_(?:date|time|timestamp)|default|deferrable|delete|desc|distinct|drop|else|end|escape|except|exists|false
    |fetch|for|foreign|from|full|glob|grant|group|having|ilike|in|index|inner|insert|intersect|interval|into
    |is|isnull|join|lateral|left|like|limit|match|natural|not|nothing|notnull|null|offset|on|or|order|outer
    |over|primary|qualify|raise|references|regexp|returning|right|rollback|select|set|some|table|then|to
    |transaction|true|union|unique|update|using|values|when|where|window|with|xor)$)[a-z_]\w*""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


class Sql(Text):
    """One query. Its tree is the flat list of its tokens."""

    name = "sql"

    def parse(self, program: str, slots: Slots = NO_SLOTS) -> Tree:
        self.canonical(program)
        return super().parse(program, slots)

    def tokens(self, program: str, slots: Slots = NO_SLOTS) -> list[str]:
        return sql_tokens.split(program)

    def join(self, tokens: Sequence[str], slots: Slots = NO_SLOTS) -> str:
        return sql_tokens.join(tokens)

    def canonical(self, program: str) -> str:
        check_length(program)
        text, error = _canonical(program)
        if error:
            raise ProgramError(error)
        return text


@lru_cache(maxsize=8192)
def _canonical(program: str) -> tuple[str, str]:
    """The canonical text, or why there is none. Several features ask, and sqlglot is slow."""
    try:
        query = read_query(program)
        with quiet_sqlglot():
            _normalise_quotes(query, program)
            _normalise_aliases(query)
            _drop_defaults(query)
            text = query.sql("sqlite", copy=False, comments=False, unsupported_level=ErrorLevel.IGNORE)
    except ProgramError as error:
        return "", str(error)
    return sql_tokens.join(sql_tokens.split(text)), ""


def _normalise_quotes(query: exp.Expr, program: str) -> None:
    """Strings get single quotes, and names lose their case and any needless quotes.

    Without the schema, only its place tells what a `"word"` is. Where that is no help it stays as written.
    """
    columns = list(query.find_all(exp.Column))
    quoted = {id(column) for column in columns if is_double_quoted(column, program)}
    compared = {id(column): _compared_with(column) for column in columns if id(column) in quoted}
    names = {fold(column.name) for column in columns if compared.get(id(column)) is None}
    unsure = set()
    for column in (column for column in columns if id(column) in quoted):
        other = compared[id(column)]
        if other is not None and id(other) not in quoted and fold(column.name) not in names:
            column.replace(exp.Literal.string(column.name))
        elif other is not None or _may_be_string(column):
            unsure.add(id(column.this))
    for name in query.find_all(exp.Identifier):
        if id(name) not in unsure:
            text = fold(name.name)
            name.set("this", text if _PLAIN_NAME.fullmatch(text) else quote(text))
            name.set("quoted", False)


def _compared_with(column: exp.Column) -> exp.Expr | None:
    """The left side of the condition on whose right side the column stands."""
    parent = column.parent
    return parent.this if isinstance(parent, exp.Predicate) and column.arg_key != "this" else None


def _may_be_string(column: exp.Column) -> bool:
    """True of a format, a pattern or a later argument, as in `coalesce(a, "none")`."""
    is_argument = isinstance(column.parent, exp.Func | exp.DPipe) and column.arg_key != "this"
    return is_argument or not re.fullmatch(r"[^\W\d][\w ]*", column.name)


def _normalise_aliases(query: exp.Expr) -> None:
    """A table goes by its own name where that is unambiguous, and a lone table's columns need no prefix."""
    scopes = Scopes(query)
    uses = [(column, scopes.source_of(column)) for column in query.find_all(exp.Column) if column.table]
    if any(source is None or column.db for column, source in uses):
        return  # Renaming could mend a broken query, and so give it the key of a sound one.
    taken = {table.name for table in query.find_all(exp.Table)}
    fresh = (f"t{number}" for number in range(1, 2 * len(scopes.sources) + 1) if f"t{number}" not in taken)
    names = {}
    for source in scopes.sources:
        name = source.this if isinstance(source, exp.Table) and source.name else None
        if name is None or sum(s.name == source.name for group in scopes.around(source) for s in group) > 1:
            name = exp.to_identifier(next(fresh))
            source.set("alias", exp.TableAlias(this=name))
        else:
            source.set("alias", None)
        names[id(source)] = name
    outputs = {alias.alias for alias in query.find_all(exp.Alias)}
    for column, owner in uses:
        nearest = next(scopes.around(column))
        alone = len(nearest) == 1 and nearest[0] is owner and column.name not in outputs
        column.set("table", None if alone else names[id(owner)].copy())


def _drop_defaults(query: exp.Expr) -> None:
    for term in query.find_all(exp.Ordered):
        term.set("desc", term.args.get("desc") or None)
    for join in query.find_all(exp.Join):
        if join.kind in ("INNER", "OUTER"):
            join.set("kind", None)
