"""The interpreter's nodes in the shape that the grammar gives them. `printing` is the way back."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from sempar.languages.python.grammar import DROPPED_FIELDS, constructor_name
from sempar.languages.python.literals import number_token

CONVERSIONS = {"AsStr": ord("s"), "AsRepr": ord("r"), "AsAscii": ord("a")}


class Shape(NamedTuple):
    """A node's name and fields. A field holds a token, a node, a shape, a list of those, or None."""

    name: str
    fields: dict[str, Any]


def shape(name: str, /, **fields: Any) -> Shape:
    return Shape(name, fields)


def shape_of(node: ast.AST) -> Shape:
    match node:
        case ast.Name():
            return shape("Name", id=node.id)
        case ast.Attribute():
            return shape("Attribute", value=node.value, attr=node.attr)
        case ast.Constant():
            return _constant(node.value)
        case ast.Call():
            return shape("Call", func=node.func, args=[*node.args, *node.keywords])
        case ast.Expr():
            return shape_of(node.value)
        case ast.Compare(ops=[op], comparators=[right]):
            return shape("Compare", left=node.left, op=op, right=right)
        case ast.Compare():
            pairs = zip(node.ops, node.comparators, strict=True)
            return shape("Chain", left=node.left, links=[shape("Link", op=op, right=to) for op, to in pairs])
        case ast.Dict():
            return shape("Dict", items=_items(node.keys, node.values))
        case ast.Tuple() if any(isinstance(element, ast.Slice) for element in node.elts):
            return shape("Slices", elts=node.elts)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            return _plain(node, args=list(_parameters(node.args)))
        case ast.ClassDef():
            return _plain(node, bases=[*node.bases, *node.keywords], keywords=None)
        case ast.comprehension(is_async=1):
            return _plain(node)._replace(name="AsyncComprehension")
        case ast.JoinedStr():
            return shape("JoinedStr", values=_parts(node))
        case ast.FormattedValue():
            conversion = [shape(name) for name, code in CONVERSIONS.items() if code == node.conversion]
            return _plain(node, conversion=conversion, format_spec=_parts(node.format_spec))
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return shape("ImportAll", source=_source(node))
        case ast.ImportFrom():
            return _plain(node, source=_source(node), module=None, level=None)
        case ast.alias():
            return shape("Alias", path=node.name.split("."), asname=node.asname)
        case ast.MatchSingleton():
            return shape("MatchValue", value=_constant(node.value))
        case ast.MatchMapping():
            return shape("MatchMapping", items=_items(node.keys, node.patterns), rest=node.rest)
        case ast.MatchClass():
            items = _items(node.kwd_attrs, node.kwd_patterns)
            return shape("MatchClass", cls=node.cls, patterns=node.patterns, items=items)
    return _plain(node)


@cache
def _layout(node: type[ast.AST]) -> tuple[str, list[str]]:
    return constructor_name(node), [field for field in node._fields if field not in DROPPED_FIELDS]


def _plain(node: ast.AST, **changed: Any) -> Shape:
    node_type: type = type(node)
    name, fields = _layout(node_type)
    return Shape(name, {field: getattr(node, field, None) for field in fields} | changed)


def _constant(value: object) -> Shape:
    if isinstance(value, str):
        return shape("Str", value=value)
    if isinstance(value, bytes):
        return shape("Bytes", value=value.decode("latin-1"))
    if isinstance(value, int | float | complex) and not isinstance(value, bool):
        return shape("Num", value=number_token(value))
    return shape(repr(value))


def _items(keys: Iterable[Any], values: Iterable[Any]) -> list[Shape]:
    return [shape("Item", key=key, value=value) for key, value in zip(keys, values, strict=True)]


def _parts(node: ast.expr | None) -> list[ast.expr]:
    """The pieces of an f-string, less the empty ones that only some interpreters leave in."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node] if node else []
    return [part for part in parts if not isinstance(part, ast.Constant) or part.value]


def _source(node: ast.ImportFrom) -> Shape | None:
    source = shape("Absolute", path=node.module.split(".")) if node.module else None
    for _ in range(node.level):
        source = shape("Relative", source=source)
    return source


def _parameters(node: ast.arguments) -> Iterator[Shape]:
    def parameter(kind: str, arg: ast.arg, default: ast.expr | None = None) -> Shape:
        return shape(kind, arg=arg.arg, annotation=arg.annotation, default=default)

    kinds = ["PositionalOnly"] * len(node.posonlyargs) + ["Parameter"] * len(node.args)
    defaults = [None] * (len(kinds) - len(node.defaults)) + node.defaults
    yield from map(parameter, kinds, node.posonlyargs + node.args, defaults)
    if node.vararg:
        yield parameter("Vararg", node.vararg)
    for arg, default in zip(node.kwonlyargs, node.kw_defaults, strict=True):
        yield parameter("KeywordOnly", arg, default)
    if node.kwarg:
        yield parameter("Kwarg", node.kwarg)
