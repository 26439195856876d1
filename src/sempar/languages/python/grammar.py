"""The interpreter's own ASDL, refined until every tree is a program and everyday trees are small.

A constructor is named after its node. `Node_form` is another form of that node, with fewer or narrower
fields. A field that is named twice takes the first value of a list, and then the rest.
"""

import ast
import platform
import re
from collections.abc import Iterator
from functools import cache

from sempar.errors import SemparError
from sempar.grammar import Constructor, Field, Grammar

DROPPED_FIELDS = frozenset({"ctx", "type_comment", "type_ignores", "kind", "simple", "is_async"})

_DERIVED = ("stmt", "expr", "boolop", "operator", "unaryop", "cmpop", "pattern", "type_param")
_LEFT_OUT = {"Expr", "Constant", "MatchSingleton", "TemplateStr", "Interpolation"}
# These belong to two types, which both take in the type given here.
_MOVED = {"Attribute": "access", "Subscript": "access", "USub": "minus"}
_BLOCK_FIELDS = {"body", "orelse", "finalbody", "handlers", "cases"}

# Fields whose type in `ast` admits more than the syntax does. An empty type drops the field.
_NARROWED = {
    "AnnAssign.target": "place",
    "Assign.targets": "target+",
    "AsyncFor.target": "target",
    "AsyncFunctionDef.args": "parameter*",
    "AsyncWith.items": "withitem+",
    "AugAssign.target": "place",
    "ClassDef.bases": "argument*",
    "ClassDef.keywords": "",
    "Delete.targets": "deleted+",
    "DictComp.generators": "comprehension+",
    "For.target": "target",
    "FunctionDef.args": "parameter*",
    "GeneratorExp.generators": "comprehension+",
    "Global.names": "identifier+",
    "Import.names": "module_alias+",
    "JoinedStr.values": "part*",
    "Lambda.args": "lambda_parameter*",
    "List.elts": "element*",
    "ListComp.generators": "comprehension+",
    "Match.cases": "match_case+",
    "MatchAs.name": "capture",
    "MatchAs.pattern": "pattern",
    "MatchSequence.patterns": "sequence_pattern*",
    "MatchValue.value": "literal",
    "Name.id": "variable",
    "NamedExpr.target": "name",
    "Nonlocal.names": "identifier+",
    "Raise.exc": "expr",
    "Set.elts": "element+",
    "SetComp.generators": "comprehension+",
    "Subscript.slice": "index",
    "Try.handlers": "handler+",
    "TryStar.handlers": "typed_handler+",
    "Tuple.elts": "element*",
    "TypeAlias.name": "name",
    "With.items": "withitem+",
}

# A constructor written here replaces the derived one of the same name.
_WRITTEN = """
program = stmt | fragment | Module(stmt body, stmt+ body)
fragment = handler | match_case | Decorator(expr value)
    | Else(stmt+ body) | Else_line | Finally(stmt+ body) | Finally_line | Try_open(stmt+ body) | Try_line
    | Elif(expr test, stmt+ body, stmt* orelse) | Elif_line(expr test)
    | ExceptHandler_line(expr type, identifier? name) | ExceptHandler_bareline
    | MatchCase_line(pattern pattern, expr? guard)
    | FunctionDef_line(identifier name, parameter* args) | ClassDef_line(identifier name, argument* bases)
stmt = expr | Assign_one(target targets, expr value) | Raise_plain(expr exc) | Raise_bare
    | Try_finally(stmt+ body, stmt+ finalbody)
    | ImportFrom(source source, alias+ names) | ImportAll(source source)
expr = access | constant | Ellipsis | Call(expr func, argument* args) | Dict(item* items)
    | BoolOp(boolop op, expr values, expr+ values)
    | Compare(expr left, cmpop op, expr right) | Chain(expr left, link links, link+ links)
constant = numeral | text | Bytes(bytes value) | True | False | None
numeral = Num(number value)
text = Str(string value)
part = text | FormattedValue(expr value, conversion? conversion, part* format_spec)
conversion = AsStr | AsRepr | AsAscii
link = Link(cmpop op, expr right)
item = Item(expr key, expr value) | Item_unpacked(expr value)
element = expr | Starred(expr value)
argument = element | Keyword(identifier arg, expr value) | Keyword_unpacked(expr value)
slice = Slice(expr? lower, expr? upper, expr? step)
index = expr | slice | Slices(dimension+ elts)
dimension = element | slice
comprehension = Comprehension(target target, expr iter, expr* ifs)
    | AsyncComprehension(target target, expr iter, expr* ifs)

name = Name_target(identifier id)
place = name | access
target = place | Tuple_target(target_element* elts) | List_target(target_element* elts)
target_element = target | Starred_target(target value)
deleted = place | Tuple_deleted(deleted* elts) | List_deleted(deleted* elts)

lambda_parameter = Parameter_plain(identifier arg) | Parameter_default(identifier arg, expr default)
    | Vararg_plain(identifier arg) | Kwarg_plain(identifier arg)
    | PositionalOnly_plain(identifier arg, expr? default) | KeywordOnly_plain(identifier arg, expr? default)
parameter = lambda_parameter | Parameter(identifier arg, expr annotation, expr? default)
    | Vararg(identifier arg, element annotation) | Kwarg(identifier arg, expr annotation)
    | PositionalOnly(identifier arg, expr annotation, expr? default)
    | KeywordOnly(identifier arg, expr annotation, expr? default)

source = Absolute(identifier+ path) | Relative(source? source)
alias = Alias_plain(identifier path) | Alias_renamed(identifier path, identifier asname)
module_alias = alias | Alias(identifier path, identifier+ path, identifier? asname)
withitem = Withitem(expr context_expr, target? optional_vars)
handler = typed_handler | ExceptHandler_bare(stmt+ body)
typed_handler = ExceptHandler(expr type, identifier? name, stmt+ body)

match_case = MatchCase(pattern pattern, expr? guard, stmt+ body)
pattern = MatchAs_name(capture? name) | MatchOr(pattern patterns, pattern+ patterns)
    | MatchMapping(entry* items, capture? rest) | MatchClass(dotted cls, pattern* patterns, member* items)
sequence_pattern = pattern | MatchStar(capture? name)
entry = Item_entry(literal key, pattern value)
member = Item_member(capture key, pattern value)
literal = constant | qualified | UnaryOp_literal(minus op, numeral operand)
unaryop = minus
qualified = Attribute_qualified(dotted value, identifier attr)
dotted = qualified | Name_qualified(capture id)
"""


def constructor_name(node: type[ast.AST]) -> str:
    return "".join(part[0].upper() + part[1:] for part in node.__name__.split("_"))


def node_name(constructor: str) -> str:
    return constructor.partition("_")[0]


def signature(node: type[ast.AST]) -> list[Field]:
    """A node's fields, which its docstring gives in ASDL."""
    found = re.findall(r"(\w+)([?*]*) (\w+)[,)]", node.__doc__ or "")
    return [Field(kind, marks[-1:], name) for kind, marks, name in found]


def _nodes() -> Iterator[tuple[str, type[ast.AST]]]:
    """Each derived type that this interpreter has, with each node that its docstring lists."""
    for family in _DERIVED:
        if hasattr(ast, family):
            for name in re.findall(r"[=|] (\w+)", getattr(ast, family).__doc__):
                yield family, getattr(ast, name)


def _narrowed(node: type[ast.AST]) -> list[str]:
    fields = []
    for field in signature(node):
        is_body = (field.type, field.name) == ("stmt", "body")
        kind = "stmt+" if is_body else field.type + field.cardinality
        kind = _NARROWED.get(f"{node.__name__}.{field.name}", kind)
        if kind and field.name not in DROPPED_FIELDS:
            fields.append(f"{kind} {field.name}")
    return fields


def _definition(name: str, fields: list[str]) -> str:
    return f"{name}({', '.join(fields)})" if fields else name


@cache
def current_grammar() -> Grammar:
    """The grammar of the running interpreter."""
    types = {
        name: [alternative.strip() for alternative in body.split("|")]
        for name, body in re.findall(r"^(\w+) = (.*(?:\n .*)*)", _WRITTEN, re.MULTILINE)
    }
    skipped = _LEFT_OUT | set(re.findall(r"(\w+)\(", _WRITTEN))
    for family, node in _nodes():
        name, fields = node.__name__, _narrowed(node)
        if name in skipped:
            continue
        types.setdefault(_MOVED.get(name, family), []).append(_definition(name, fields))
        header = [field for field in fields if field.split()[1] not in _BLOCK_FIELDS]
        if family == "stmt" and header and header != fields:
            types["fragment"].append(_definition(f"{name}_header", header))
    return Grammar("\n".join(f"{name} = " + "\n    | ".join(members) for name, members in types.items()))


def check_stored(stored: Grammar) -> None:
    """Refuse a grammar with a tree that the current one lacks, since that tree might not print."""
    current = current_grammar()
    unknown = {
        name
        for kind, names in stored.types.items()
        for name in names
        if name not in current.types.get(kind, ())
        or not _is_shortened(stored.constructors[name], current.constructors[name])
    }
    unknown |= set(stored.primitives) - set(current.primitives)
    if stored.root != current.root:
        unknown.add(stored.root)
    if unknown:
        raise SemparError(
            f"the model's grammar does not fit Python {platform.python_version()} at "
            f"{', '.join(sorted(unknown)[:5])}: use the Python that trained it or a later one, or train again"
        )


def _is_shortened(stored: Constructor, current: Constructor) -> bool:
    kept = [field for field in current.fields if field in stored.fields or field.cardinality in ("", "+")]
    return tuple(kept) == stored.fields
