"""The tags that models put around their thoughts and their answers."""

import re
from itertools import islice

from sempar.data.replies.quotes import is_quoted

_THOUGHT = "think|thinking|thoughts?|reasoning|scratchpad"
_OPENS_THOUGHT = re.compile(rf"\s*+(?:<(?:{_THOUGHT})>|\[THINK\]|<\|channel\|>analysis)")
_ENDS_THOUGHT = re.compile(rf"</(?:{_THOUGHT})>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_END_TOKENS = ("<|im_end|>", "<|eot_id|>", "<|endoftext|>", "<|end|>", "<|return|>", "<end_of_turn>")
_ANSWER = re.compile(r"<((?:final[_ -]?)?answer)>", re.IGNORECASE)
_TAG = re.compile(r"[<\[](sql|(?:sql_)?query|code|python|program|solution|output|json)[>\]]", re.IGNORECASE)
_MOST_TAGS = 50


def after_thoughts(text: str) -> str:
    """What follows a reasoning model's thoughts, which is nothing if they were cut off.

    The opening tag may be missing, since many chat templates write it into the prompt.
    """
    answer = text
    opened = _OPENS_THOUGHT.match(text)
    for end in islice(_ENDS_THOUGHT.finditer(text), _MOST_TAGS):
        if (opened and answer is text) or not is_quoted(text, end.start(), len(text) - len(answer)):
            answer = text[end.end() :]
    if _OPENS_THOUGHT.match(answer):
        return ""
    for token in _END_TOKENS:
        if answer.rstrip().endswith(token):
            answer = answer.rstrip().removesuffix(token)
    return text if answer is text else trimmed(answer)


def answers(text: str) -> list[str]:
    """What is marked as the answer, or as calls of tools."""
    if len(calls := _between(text, re.compile("<(tool_call)>"))) > 1:
        return [f"[{', '.join(reversed(calls))}]"]
    return calls or _between(text, _ANSWER)


def tagged(text: str) -> list[str]:
    """What stands in tags such as `<sql>` or `[PYTHON]`."""
    return _between(text, _TAG)


def trimmed(text: str) -> str:
    """Without the space around it, except for a first line's indent, which may mean something."""
    space = text[: len(text) - len(text.lstrip())]
    return (space.rpartition("\n")[2] if "\n" in space or len(space) > 1 else "") + text.strip()


def _between(text: str, tag: re.Pattern[str]) -> list[str]:
    """The last comes first."""
    pieces = []
    for opening in islice(tag.finditer(text), _MOST_TAGS):
        end = text.find(f"{opening[0][0]}/{opening[0][1:]}", opening.end())
        inside = text[opening.end() : end]
        if end >= 0 and opening[0] not in inside and not is_quoted(text, opening.start()):
            pieces.append(trimmed(inside))
    return pieces[::-1]
