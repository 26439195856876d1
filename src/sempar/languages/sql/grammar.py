"""The grammar of queries, and how each of its expressions is written.

A query's clauses are one flat list, with an item for each conjunct and each key, so that no action is
spent on a clause that is absent. The sources come first, since they decide which columns there are.
"""

import re
from enum import IntEnum
from typing import NamedTuple

ASDL = """
query = With(definition+ definitions, body body) | WithRecursive(definition+ definitions, body body) | body
definition = Definition(table name, column* columns, query query)
body = select | Compound(select first, operation+ operations, ending* endings)
operation = Union(select select) | UnionAll(select select) | Intersect(select select) | Except(select select)
select = Select(sources? sources, result+ results, clause* clauses)
       | SelectDistinct(sources? sources, result+ results, clause* clauses)

sources = source | Joined(source first, join+ joins)
source = Table(table name) | Aliased(table name, table alias) | Derived(query query, table? alias)
       | TableCall(function name, expr* arguments, table? alias)
join = Join(source source, constraint? on) | LeftJoin(source source, constraint? on)
     | RightJoin(source source, constraint? on) | FullJoin(source source, constraint? on)
constraint = expr | Using(column+ columns) | Natural

result = expr | Named(expr value, column name) | Star | StarOf(table table)
clause = Where(expr condition) | Highest(expr key) | Lowest(expr key)
       | GroupBy(expr key) | Having(expr condition) | ending
ending = order | Limit(number count) | Offset(number count)
order = Ascending(expr key) | Descending(expr key) | NullsLast(expr ascending) | NullsFirst(expr descending)

expr = Column(column name) | Qualified(table table, column name)
     | string | DoubleQuoted(piece* pieces) | Number(number value)
     | Null | True | False | CurrentDate | CurrentTime | CurrentTimestamp
     | Subquery(query query) | Exists(query query) | Row(expr first, expr+ others)
     | Or(expr left, expr right) | And(expr left, expr right) | Not(expr operand)
     | Equal(expr left, expr right) | NotEqual(expr left, expr right)
     | Less(expr left, expr right) | AtMost(expr left, expr right)
     | Greater(expr left, expr right) | AtLeast(expr left, expr right)
     | Is(expr left, expr right) | IsNot(expr left, expr right)
     | In(expr left, query query) | NotIn(expr left, query query)
     | InList(expr left, expr* values) | NotInList(expr left, expr* values)
     | Between(expr left, expr low, expr high) | NotBetween(expr left, expr low, expr high)
     | Like(expr left, expr pattern) | NotLike(expr left, expr pattern)
     | LikeEscape(expr left, expr pattern, string escape)
     | Glob(expr left, expr pattern) | Match(expr left, expr pattern)
     | BitAnd(expr left, expr right) | BitOr(expr left, expr right) | BitNot(expr operand)
     | ShiftLeft(expr left, expr right) | ShiftRight(expr left, expr right)
     | Add(expr left, expr right) | Subtract(expr left, expr right) | Negative(expr operand)
     | Multiply(expr left, expr right) | Divide(expr left, expr right) | Remainder(expr left, expr right)
     | Concatenate(expr left, expr right) | Json(expr left, expr path) | JsonValue(expr left, expr path)
     | Collate(expr operand, collation collation) | Cast(expr operand, affinity affinity)
     | Case(expr? operand, branch+ branches, expr? otherwise)
     | Over(aggregate call, expr* partition, order* order, frame? frame) | aggregate
string = String(piece* pieces)
branch = When(expr condition, expr value)
collation = Binary | NoCase | RTrim
affinity = Integer | Real | Numeric | Text | Blob

aggregate = call | Filter(call call, expr condition)
call = CountRows | Count(expr operand) | CountDistinct(expr operand)
     | Sum(expr operand) | Avg(expr operand) | Min(expr operand) | Max(expr operand)
     | Call(function name, expr* arguments) | CallDistinct(function name, expr operand)
frame = Rows(start start, end end) | Range(start start, end end)
start = UnboundedPreceding | bound
end = UnboundedFollowing | bound
bound = Preceding(number count) | CurrentRow | Following(number count)
"""

# PostgreSQL and DuckDB also have types, schemas and dates, and each puts nulls in a place of its own.
STANDARD_ASDL = (
    ASDL.replace(
        "\nexpr = ",
        """
expr = ILike(expr left, expr pattern) | NotILike(expr left, expr pattern) | CastTo(expr operand, keyword type)
     | Extract(keyword field, expr operand) | Interval(string length)
     | """,
    )
    .replace("\nsource = ", "\nsource = InSchema(table schema, table name, table? alias) | ")
    .replace("\norder = ", "\norder = AscendingNullsFirst(expr key) | DescendingNullsLast(expr key) | ")
)
KEYWORD = re.compile(r"[a-z][a-z0-9_]*( [a-z]+)*(\([0-9]+(, [0-9]+)?\))?(\[\])*")
"""A type, or a part of a date."""


class Level(IntEnum):
    """How tightly an operator binds in SQLite. All of them group from the left."""

    OR = 1
    AND = 2
    NOT = 3
    EQUALITY = 4
    ORDER = 5
    BITS = 6
    SUM = 7
    PRODUCT = 8
    CONCATENATION = 9
    COLLATION = 10
    SIGN = 11


class Operator(NamedTuple):
    """`{}` is an operand, which may need parentheses. `({})` is a field that brings its own."""

    level: Level
    template: str


OPERATORS = {
    name: Operator(level, template)
    for level, templates in {
        Level.OR: {"Or": "{} OR {}"},
        Level.AND: {"And": "{} AND {}"},
        Level.NOT: {"Not": "NOT {}"},
        Level.EQUALITY: {
            "Equal": "{} = {}",
            "NotEqual": "{} <> {}",
            "Is": "{} IS {}",
            "IsNot": "{} IS NOT {}",
            "In": "{} IN ({})",
            "NotIn": "{} NOT IN ({})",
            "InList": "{} IN ({})",
            "NotInList": "{} NOT IN ({})",
            "Between": "{} BETWEEN {} AND {}",
            "NotBetween": "{} NOT BETWEEN {} AND {}",
            "Like": "{} LIKE {}",
            "NotLike": "{} NOT LIKE {}",
            "ILike": "{} ILIKE {}",
            "NotILike": "{} NOT ILIKE {}",
            "LikeEscape": "{} LIKE {} ESCAPE {}",
            "Glob": "{} GLOB {}",
            "Match": "{} MATCH {}",
        },
        Level.ORDER: {"Less": "{} < {}", "AtMost": "{} <= {}", "Greater": "{} > {}", "AtLeast": "{} >= {}"},
        Level.BITS: {
            "BitAnd": "{} & {}",
            "BitOr": "{} | {}",
            "ShiftLeft": "{} << {}",
            "ShiftRight": "{} >> {}",
        },
        Level.SUM: {"Add": "{} + {}", "Subtract": "{} - {}"},
        Level.PRODUCT: {"Multiply": "{} * {}", "Divide": "{} / {}", "Remainder": "{} % {}"},
        Level.CONCATENATION: {"Concatenate": "{} || {}", "Json": "{} -> {}", "JsonValue": "{} ->> {}"},
        Level.COLLATION: {"Collate": "{} COLLATE {}"},
        Level.SIGN: {"Negative": "-{}", "BitNot": "~{}"},
    }.items()
    for name, template in templates.items()
}
