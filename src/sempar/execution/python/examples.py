"""The examples that a prompt gives: doctests, and the looser forms that people write."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sempar.execution.python.sandbox import Outcome
from sempar.execution.python.statements import Call, literal_call, parsed
from sempar.execution.python.values import shortened, text_of

_LONGEST = 2_000  # characters in a call or a value
_STRING = r"""'(?>[^'\\\n]|\\.)*+'|"(?>[^"\\\n]|\\.)*+\""""
_ATOM = re.compile(rf"{_STRING}|-?\d+(?:\.\d+)?(?:e-?\d+)?(?!\w)|(?i:true|false|none)\b")
_BRACKETS = re.compile(rf"{_STRING}|([(\[{{])|([)\]}}])")
_ARITHMETIC = re.compile(r"[ \t]*[-+*/^%][ \t]*[\d(\[]")
_DOCTEST = re.compile(
    r"""^[ \t]*+>>> ?(.*(?:\n[ \t]*+\.\.\. .*)*)\n?((?:(?![ \t]*+(?:>>>|"{3}|'{3}|```|$)).*\n?)*)""", re.M
)
_GIVES = r"=+>|-+>|➞|→|⇒|==?|(?:(?:should|must|will) )?(?:returns?|gives?|outputs?|be|equals?):?|is"
_AFTER_CALL = re.compile(rf"[`\s]*+(?:#[ ]*+(?:{_GIVES})?|{_GIVES})[`\s]*+", re.I)
_AFTER_INPUT = re.compile(
    r"[^=\n]{0,60}?\s*+(?:the )?(?:output|result|answer|returns?)(?: should be| is)?[ :=]*+\s*+", re.I
)
_NAMED = re.compile(r"[,\s]*+(?:and )?(?:\w++ ?[=:] *+)?")


class PromptExample(NamedTuple):
    """`source` must give one of `values`, or raise `raises`. With neither, it must only run."""

    source: str
    expected: str = ""
    values: tuple[str | None, ...] = ()
    raises: str = ""

    def fault(self, outcome: Outcome) -> str | None:
        """The comparison is made outside the sandbox, so a program never has the value to copy."""
        if self.raises and (outcome.error or "").partition(":")[0] == self.raises:
            return None
        if outcome.error:
            return outcome.error
        return f"it gave {outcome.value}" if self.expected and outcome.value not in self.values else None

    def __str__(self) -> str:
        return f"{self.source} → {self.expected}" if self.expected else self.source


def examples_in(
    prompt: str, names: Collection[str], main: str, parameters: Sequence[str]
) -> list[PromptExample]:
    """`names` are the functions that the prompt may call, and `parameters` are those of the `main` one."""
    doctests = [example for match in _DOCTEST.finditer(prompt) if (example := _doctest(*match.groups()))]
    rest = _DOCTEST.sub(lambda match: "" if _doctest(*match.groups()) else match[0], prompt)
    return [*doctests, *dict.fromkeys([*_written_calls(rest, names), *_listed(rest, main, parameters)])]


def calls_in(text: str, names: Collection[str]) -> Iterator[tuple[Call, int]]:
    """Each call whose arguments are literals, and where it ends. A signature is none."""
    for match in re.finditer(r"(?<![\w.])(?<!def )(\w++)\(", text):
        if match[1] in names and (end := _closing(text, match.end() - 1)):
            match parsed(text[match.start() : end]):
                case [ast.Expr(node)] if call := literal_call(node):
                    yield call, end


def _doctest(source: str, want: str) -> PromptExample | None:
    """None for an expression with nothing under it, which may have its value beside it."""
    source = re.sub(r"\n[ \t]*\.\.\. ", "\n", source)
    want = re.sub(r"""("{3}|'{3})$""", "", textwrap.dedent(want).strip())
    if not (statements := parsed(source)):
        return None
    if not want:
        match statements:
            case [ast.Expr(ast.Call(ast.Name()) | ast.Compare()) | ast.Assert()]:
                return None
        return PromptExample(source)
    source = ast.unparse(ast.Module(statements, []))
    if want.startswith("Traceback") and (error := re.search(r"^(?:\w+\.)*(\w+)(?::|$)", want, re.M)):
        return PromptExample(source, error[1], ("",), raises=error[1])
    found = _literal(want, 0)
    if found and not source.startswith("print(") and re.match(r" *(#|\n|$)", want[found[1] :]):
        return _giving(source, found[0])
    return PromptExample(source, want, (shortened(want), text_of(want + "\n")))


def _written_calls(text: str, names: Collection[str]) -> Iterator[PromptExample]:
    """As in `f(2) == 4`, `f(2) ➞ 4` and `f(2) should return 4`."""
    for call, end in calls_in(text, names):
        if (link := _AFTER_CALL.match(text, end)) and (found := _literal(text, link.end())):
            yield _giving(str(call), found[0])


def _listed(text: str, name: str, parameters: Sequence[str]) -> Iterator[PromptExample]:
    """As in `Input: n = 2` with `Output: 4` below, and `For n = 2 the output should be 4`."""
    if not parameters:
        return
    for start in re.finditer(rf"\binput ?:|\b(?:for|given) (?={re.escape(parameters[0])} ?=)", text, re.I):
        arguments, end = list[Any](), start.end()
        while (named := _NAMED.match(text, end)) and (found := _literal(text, named.end())):
            if len(arguments) == len(parameters):
                break
            arguments.append(found[0])
            end = found[1]
        link = _AFTER_INPUT.match(text, end) if len(arguments) == len(parameters) else None
        if link and (found := _literal(text, link.end())):
            yield _giving(str(Call(name, tuple(arguments))), found[0])


def _giving(source: str, value: Any) -> PromptExample:
    return PromptExample(source, repr(value), (None if value is None else text_of(value),))


def _literal(text: str, start: int) -> tuple[Any, int] | None:
    """The value that is written there, and where it ends. The first term of a sum is not one."""
    atom = _ATOM.match(text, start, start + _LONGEST)
    end = atom.end() if atom else _closing(text, start)
    if not end or _ARITHMETIC.match(text, end):
        return None
    match parsed(f"f({text[start:end].title() if text[start].isalpha() else text[start:end]})"):
        case [ast.Expr(node)] if (call := literal_call(node)) and len(call.arguments) == 1:
            return call.arguments[0], end
    return None


def _closing(text: str, start: int) -> int | None:
    """Where the bracket that opens there has closed."""
    if not text.startswith(("(", "[", "{"), start):
        return None
    depth = 0
    for match in _BRACKETS.finditer(text, start, start + _LONGEST):
        depth += bool(match[1]) - bool(match[2])
        if not depth:
            return match.end()
    return None
