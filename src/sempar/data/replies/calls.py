"""Calls of tools that a model wrote as text, in the form of its own chat template."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from sempar.data.replies.fences import fenced_blocks
from sempar.data.replies.literals import read_literal, scan_literal, starts_literal
from sempar.data.replies.prose import steps, unfenced_blocks
from sempar.data.replies.quotes import is_quoted
from sempar.data.replies.tags import after_thoughts
from sempar.errors import ProgramError

Call = dict[str, Any]
Fits = Callable[[Call], bool]

MAX_CALLS = 100
_MOST_READINGS = 256  # of one call whose values have no types

_MARK = re.compile(
    r"""(?: <[|｜]?(?:\w++[:｜])?(?:tool|function)[_▁]?(?:calls?|use)(?:[_▁](?:section_)?(?:begin|start))?
              (?:(?<!<tool_call)[|｜])?>     # Hermes, Qwen, Granite, DeepSeek, Kimi and most others
          | <\|(?:python_tag|python_start|START_ACTION|plugin)\|>           # Llama, Command R, InternLM
          | \[TOOL_(?:CALLS|REQUEST)\] | \bfunctools(?=\[) | ```tool_(?:code|calls?)\b  # Mistral, Phi, Gemma
          | (?=<function= | <(?:｜DSML｜)?invoke[ ]name=)
          | (?=(?:(?<=commentary[ ])|(?<=assistant[ ]))to=functions\.)
          | ^(?=Action:[ ]*+\S++\s++Action[ ]Input:)
        )(?!`|[ ][a-z]++[ .,:])  # a sentence may speak of a mark
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# A tool's name, with all that stands between the mark and the arguments.
_NAME = re.compile(
    r"""(?: <function= | <(?:｜DSML｜)?invoke[ ]name=" | function<｜tool▁sep｜> | call: | to=
          | Action:[ ]*+ )? (?:functions\.)?(?P<name>[\w.-]++)
        (?> "?> | :\d++ | \[CALL_ID\]\w++ | \[ARGS\] | <｜tool▁sep｜> | <\|tool_call_argument_begin\|>
          | <\|(?:channel|constrain|message)\|> | commentary | json | ``` | Action[ ]Input: | \s )*+""",
    re.VERBOSE,
)
_TAGGED_ARGUMENT = re.compile(
    r"""(?: <(?:｜DSML｜)?parameter(?:=|[ ]name=") | <arg_key> )(?P<key>[^"<>]++)
        (?: </arg_key>\s*+<arg_value> | [^<>]*+> ) \n?(?P<value>.*?)\n?
        </(?:(?:｜DSML｜)?parameter|arg_value)>\s*+""",
    re.VERBOSE | re.DOTALL,
)
_CLOSING = re.compile(r"</(?:｜DSML｜)?(?:function|invoke|tool_call)>")
_GEMMA_CALL = re.compile(r"""(?<=>call:)[\w.-]++\{(?><\|"\|>.*?<\|"\|>|[^<"])*+""", re.DOTALL)
_GEMMA_STRING = re.compile(r"""<\|"\|>(.*?)<\|"\|>|(?<=[{,])\s*+([\w-]++)(?=:)""", re.DOTALL)
_LIKE_A_CALL = re.compile(r'[\s\[]*+\{\s*+"name"')
_GAP = re.compile(r"(?>[\s;,]|```(?:json|python)?(?!\w))*+")
_NAME_KEYS = ("name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_OTHER_KEYS = ("type", "id", "index", "call_id", "tool_call_id")


def read_calls(text: str, fits: Fits = bool) -> list[Call] | None:
    """Reads the calls in a model's text, each as `{"name": ..., "arguments": {...}}`, or None if it has none.

    It raises `ProgramError` if a template's mark announces a call that cannot be read, so that no call is
    ever lost. Some templates write 5 and "5" alike: such a value is read as JSON unless only the text `fits`.
    """
    text = after_thoughts(text).strip()
    if calls := read_bare_calls(text) or list(_marked(_GEMMA_CALL.sub(_gemma_as_json, text), fits)):
        return calls
    blocks = list(fenced_blocks(text)) or unfenced_blocks(text)
    parts = [(code, read_bare_calls(code)) for code in steps(blocks)]
    calls = [call for _, found in parts for call in found]
    for code, found in parts:
        if calls and not found and _LIKE_A_CALL.match(code):
            raise ProgramError(f"the call {code[:60]!r} cannot be read")
    return calls or None


def has_mark(text: str) -> bool:
    """Says whether a text has the mark with which some chat template announces a call."""
    return bool(_MARK.search(text))


def read_bare_calls(text: str, python: bool = False) -> list[Call]:
    """Reads a text that is nothing but calls. `f(a=1)` may be code, so outside a list it needs `python`."""
    if (text := text.strip()).startswith(("{", "[")) or python:
        with suppress(ProgramError):
            values, end = _literals(text, 0)
            if end == len(text):
                return [call for value in values for call in _calls_in(value, is_marked=False)]
    return []


def write_calls(calls: Sequence[Call]) -> str:
    """Writes calls as a program, where several are a list. Arguments that are a text stay as they came."""
    texts = []
    for call in calls:
        name, arguments = json.dumps(call["name"], ensure_ascii=False), call["arguments"]
        with suppress(ValueError, RecursionError):
            value = json.loads(arguments) if isinstance(arguments, str) else arguments
            arguments = json.dumps({} if value is None else value, ensure_ascii=False)
        texts.append(f'{{"name": {name}, "arguments": {arguments}}}')
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def _marked(text: str, fits: Fits) -> Iterator[Call]:
    end = 0
    for _ in range(2 * MAX_CALLS):  # a call may have two marks
        if not (mark := _MARK.search(text, end)):
            return
        if is_quoted(text, mark.start(), end):
            end = mark.end() + 1
            continue
        start = _skip(text, mark.end())
        if (inner := _MARK.match(text, start)) and inner[0]:
            end = start
            continue
        try:
            calls, end = _after_mark(text, start, fits)
        except ProgramError as error:
            raise ProgramError(f"the call {text[mark.start() :][:60]!r} cannot be read: {error}") from None
        yield from calls
    raise ProgramError(f"there are more than {MAX_CALLS} calls")


def _after_mark(text: str, start: int, fits: Fits) -> tuple[list[Call], int]:
    """The calls that begin at `start`, and where they end."""
    if starts_literal(text, start):
        values, end = _literals(text, start)
        return [call for value in values for call in _calls_in(value, is_marked=True)], end
    if not (named := _NAME.match(text, start)):
        raise ProgramError("it names no tool")
    name, end = named["name"], named.end()
    if text.startswith("{", end):
        arguments, end = scan_literal(text, end)
        return _calls_in({"name": name, "arguments": arguments}, is_marked=True), end
    readings = {}
    while tagged := _TAGGED_ARGUMENT.match(text, end):
        readings[tagged["key"]], end = _readings(tagged["value"]), tagged.end()
    if not _CLOSING.match(text, end):
        raise ProgramError("its arguments are cut off, or in an unknown form")
    choices = islice(product(*readings.values()), _MOST_READINGS)
    calls = [{"name": name, "arguments": dict(zip(readings, each, strict=True))} for each in choices]
    return [next(filter(fits, calls), calls[0])], end


def _literals(text: str, start: int) -> tuple[list[Any], int]:
    """The values that follow each other from `start`, and where they end."""
    values: list[Any] = []
    while starts_literal(text, start):
        if len(values) == MAX_CALLS:
            raise ProgramError(f"there are more than {MAX_CALLS} calls")
        value, end = scan_literal(text, start)
        values.append(value)
        start = _skip(text, end)
    return values, start


def _calls_in(value: Any, is_marked: bool) -> list[Call]:
    """Without a mark, a name alone is no call."""
    match value:
        case list(items) | {"tool_calls": list(items)}:
            return [call for item in items for call in _calls_in(item, is_marked)]
        case {"function": dict(inner)} | {"function_call": dict(inner)}:
            return _calls_in(inner, is_marked)
        case dict():
            names = [value[key] for key in _NAME_KEYS if key in value]
            given = [value[key] or {} for key in _ARGUMENT_KEYS if key in value]
            given = [read_literal(each) if isinstance(each, str) else each for each in given]
            match (
                names,
                given or [{}] * is_marked,
                value.keys() - {*_NAME_KEYS, *_ARGUMENT_KEYS, *_OTHER_KEYS},
            ):
                case [str(name)], [dict(arguments)], unknown if not unknown:
                    return [{"name": name, "arguments": arguments}]
    raise ProgramError('it is not {"name": ..., "arguments": {...}}')


def _readings(text: str) -> list[Any]:
    """What an argument that has no type may be, the likeliest first."""
    with suppress(ProgramError):
        if not isinstance(value := read_literal(text), str) and not text.rstrip().endswith(")"):
            return [value, text]
    return [text]


def _gemma_as_json(call: re.Match[str]) -> str:
    return _GEMMA_STRING.sub(lambda found: json.dumps(found[2] or found[1]), call[0])


def _skip(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    assert gap
    return gap.end()
