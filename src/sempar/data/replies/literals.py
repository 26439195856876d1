"""Values as models write them in calls of tools: as JSON, or as Python."""

import ast
import re
import sys
from typing import Any

from sempar.errors import ProgramError
from sempar.execution.python.statements import parsed
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.languages.json.values import object_of, read

_START = re.compile(r"[A-Za-z_][\w.]*+\(|\{|\[(?![A-Z_/]++\])")  # but no token, such as [/INST]
_PIECE = re.compile(r""""(?>\\.|[^"\\])*+"|'(?>\\.|[^'\\])*+'|([\[{(])|([\]})])|(["'])""", re.DOTALL)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def starts_literal(text: str, start: int) -> bool:
    """Whether an object, a list or a Python call begins at that place."""
    return bool(_START.match(text, start))


def scan_literal(text: str, start: int) -> tuple[Any, int]:
    """Reads the object, list or Python call that begins at `start`, and says where it ends."""
    depth = 0
    for piece in _PIECE.finditer(text, start, start + MAX_PROGRAM_CHARACTERS):
        opens, closes, stray_quote = map(bool, piece.groups())
        if stray_quote:
            break
        depth += opens - closes
        if not depth:
            return read_literal(text[start : piece.end()]), piece.end()
    raise ProgramError("a bracket or a quote is never closed")


def read_literal(text: str) -> Any:
    """The JSON value of a text. Python's `f(a=1)` is `{"name": "f", "arguments": {"a": 1}}`. Nothing runs."""
    try:
        return read(text)
    except ProgramError:
        match parsed(text.strip()) if len(text) <= MAX_PROGRAM_CHARACTERS else []:
            case [ast.Expr(node)]:
                return _value(node)
        raise


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(str() | None as value):
            return value
        case ast.Constant(int() | float() as number) if number <= sys.float_info.max:
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as size):
            return -_value(size)
        case ast.Name(word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(items) | ast.Tuple(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return object_of([(str(_value(key)), _value(x)) for key, x in zip(keys, values, strict=True)])
        case ast.Call(ast.Name("print"), [ast.Call() as call], []):  # as Gemini and Gemma write it
            return _value(call)
        case ast.Call(function, [], keywords) if all(each.arg for each in keywords):
            arguments = object_of([(str(each.arg), _value(each.value)) for each in keywords])
            return {"name": _name(function).removesuffix(".call"), "arguments": arguments}  # Llama adds that
    raise ProgramError("an argument has no name, or is not a plain value")


def _name(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(ast.Name("functions" | "default_api"), name):
            return name
        case ast.Attribute(ast.Name(group), name):
            return f"{group}.{name}"
        case ast.Attribute(ast.Attribute(ast.Name(outer), inner), name):
            return f"{outer}.{inner}.{name}"
    raise ProgramError("what is called is not a name")
