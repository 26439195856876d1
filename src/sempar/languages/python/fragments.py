"""Text to the interpreter's nodes. A fragment is completed, parsed, and taken out again."""

import ast
import re
import warnings

from sempar.errors import ProgramError
from sempar.languages.base import check_length
from sempar.languages.python.shapes import Shape, shape, shape_of
from sempar.languages.python.tokens import indent_lines

_FILE = "<sempar>"
_START = re.compile(r"(?>[ \t\f]*+(?:#[^\r\n]*+)?[\r\n])*+([ \t]*)(@|\w*)")
_FILLER = "__sempar_filler__"

# By a fragment's first word: the line that must come before it.
_BEFORE = {"elif": "if _: _", "else": "if _: _", "except": "try: _", "finally": "try: _", "case": "match _:"}
# And what may be missing after it, besides a body.
_AFTER: dict[str, list[tuple[str, ...]]] = {
    "try": [(f"finally: {_FILLER}",), (f" {_FILLER}", f"finally: {_FILLER}")],
    "@": [(f"def {_FILLER}(): {_FILLER}",), (f" {_FILLER}",)],
    "match": [(f" case _: {_FILLER}",)],
}


def parse_quietly(source: str) -> list[ast.stmt]:
    """Raises `SyntaxError` for every text that the interpreter cannot read."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=_FILE)
        try:
            return ast.parse(source, _FILE).body
        except (RecursionError, MemoryError):
            raise SyntaxError("it is nested too deeply") from None
        except UnicodeEncodeError:
            raise SyntaxError("it holds a lone surrogate") from None
        except ValueError as error:
            raise SyntaxError(str(error)) from None


def read_source(program: str) -> Shape:
    """The shape of a program, or of a fragment, which lacks the blocks that the text lacks."""
    check_length(program)
    start = _START.match(program)
    assert start
    indent, word = start.groups()
    text = program[start.end(1) :].rstrip()
    if not text or text[0] == "#":
        raise ProgramError("it is empty")
    first_error = None
    for before, after in _completions(word, text[-1]):
        try:
            statements = _parse_between(before, text, after, indent)
        except SyntaxError as error:
            first_error = first_error or error
            continue
        if before or after:
            return _fragment(word, statements, bool(after))
        return shape_of(statements[0]) if len(statements) == 1 else shape("Module", body=statements)
    assert first_error
    raise ProgramError(f"it is not Python: {first_error.msg}")


def _completions(word: str, last: str) -> list[tuple[str, tuple[str, ...]]]:
    """What to try before and after a text, given its first word and its last character."""
    # After a backslash, the filler would become a part of the line.
    afters = [] if last == "\\" else _AFTER.get(word, [(f" {_FILLER}",)])
    completions = [(_BEFORE.get(word, ""), after) for after in (afters if last == ":" else [(), *afters])]
    return [("", ()), *completions] if word == "case" else completions  # `case` is also a name


def _parse_between(before: str, text: str, after: tuple[str, ...], indent: str) -> list[ast.stmt]:
    if before == _BEFORE["case"]:
        clause = "\n".join(indent + line for line in (text, *after))
        return parse_quietly(f"{before}\n{clause if indent else indent_lines(clause)}")
    source = "\n".join(indent + line for line in (before, text, *after))
    if not indent:
        return parse_quietly(source)
    # Taking the indentation away would change strings that span lines, so it goes under a header.
    header, *rest = parse_quietly(f"with _:\n{source}")
    assert isinstance(header, ast.With)
    return header.body + rest


def _fragment(word: str, statements: list[ast.stmt], filled: bool) -> Shape:
    match word, statements:
        case "elif", [ast.If(orelse=[clause])]:
            found = shape_of(clause)._replace(name="Elif")
        case "else", [ast.If(orelse=body)]:
            found = shape("Else", body=body)
        case "finally", [ast.Try(finalbody=body)]:
            found = shape("Finally", body=body)
        case "except", [ast.Try(handlers=[handler], orelse=[], finalbody=[])]:
            found = shape_of(handler)
        case "case", [ast.Match(cases=[case])]:
            found = shape_of(case)
        case "match", [ast.Match(subject=subject, cases=[case])] if _is_filler(case.body):
            found = shape("Match", subject=subject)
        case "@", [ast.FunctionDef(name=name, decorator_list=[value])] if name == _FILLER:
            found = shape("Decorator", value=value)
        case _, [statement] if word not in _BEFORE:
            found = shape_of(statement)
        case _:
            raise ProgramError("it is a part of a statement, and more than one clause")
    if not filled:
        return found
    added = [name for name in ("body", "finalbody") if _is_filler(found.fields.get(name))]
    fields = {name: value for name, value in found.fields.items() if name not in added}
    blocks = (value for value in fields.values() if isinstance(value, list))
    inner = (node for block in blocks for node in block if isinstance(node, ast.AST))
    if fields.get("name") == _FILLER or any(_is_filler([node]) for top in inner for node in ast.walk(top)):
        raise ProgramError("its last block is unfinished")
    return Shape(found.name, fields)


def _is_filler(value: object) -> bool:
    match value:
        case [ast.Expr(value=ast.Name(id=name))]:
            return name == _FILLER
    return False
