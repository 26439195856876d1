"""The tags that models put around their thoughts and their answers."""

import re
from itertools import islice

from sempar.data.replies.quotes import is_quoted

_THOUGHT = r"(?:\w+:)?think|thinking|thoughts?|reasoning|scratch_?pad"
_OPENS_THOUGHT = re.compile(
    rf"""\s*+(?: <(?:{_THOUGHT})> | \[THINK\] | ◁think▷ | <\|(?:START_THINKING|begin_of_thought)\|>
               | <\|channel\|>analysis | <\|channel>thought )""",
    re.VERBOSE,
)
_ENDS_THOUGHT = re.compile(
    rf"""</(?:{_THOUGHT})> | \[/THINK\] | ◁/think▷ | <\|(?:END_THINKING|end_of_thought)\|> | <channel\|>
       | <\|channel\|>final<\|message\|>
       | <\|end\|>(?=<\|start\|>assistant(?:<\|channel\|>commentary)?[ ]to=)""",
    re.VERBOSE,
)
# What begins and ends a turn, where a server does not take it off.
_START_TOKEN = re.compile(
    r"""\s*+(?> <s> | <pad> | <\|(?:START_RESPONSE|begin_of_\w++)\|>
              | <[\w|]*start[\w|]*>(?:assistant|model)(?:<\|end_header_id\|>)?\n++ )++""",
    re.VERBOSE,
)
_END_TOKEN = re.compile(
    r"""</s> | <eos> | <end_of_turn> | <turn\|> | (?<=[ ;])SQLResult:  # LangChain stops the model there
      | <[|｜](?:im_end|eo[tm]|end|return|EOT|END)[\w▁]*+[|｜]>""",
    re.VERBOSE,
)
_ANSWER = re.compile(r"<(/?)((?:final[_ -]?)?answer)>", re.IGNORECASE)
_TAG = re.compile(r"[<\[](/?)(sql|(?:sql_)?query|code|python|program|solution|output|json)[>\]]", re.I)
_MOST_TAGS = 50


def after_thoughts(text: str) -> str:
    """What a model says between its thoughts and the end of its turn: nothing, if the thoughts were cut off.

    The opening tag may be missing, since many chat templates write it into the prompt.
    """
    answer = text
    opened = _OPENS_THOUGHT.match(text)
    for end in islice(_ENDS_THOUGHT.finditer(text), _MOST_TAGS):
        if (opened and answer is text) or not is_quoted(text, end.start(), len(text) - len(answer)):
            answer = text[end.end() :]
    if _OPENS_THOUGHT.match(answer):
        return ""
    start = opening.end() if (opening := _START_TOKEN.match(answer)) else 0
    for token in islice(_END_TOKEN.finditer(answer, start), _MOST_TAGS):
        is_html = token[0] == "</s>" and "<s>" in answer[start : token.start()]
        if not is_html and not is_quoted(answer, token.start()):
            return trimmed(answer[start : token.start()])
    return text if answer is text else trimmed(answer)


def answers(text: str) -> list[str]:
    """What is marked as the answer."""
    return _between(text, _ANSWER)


def tagged(text: str) -> list[str]:
    """What stands in tags such as `<sql>` or `[PYTHON]`."""
    return _between(text, _TAG)


def trimmed(text: str) -> str:
    """Without the space around it, except for a first line's indent, which may mean something."""
    space = text[: len(text) - len(text.lstrip())]
    return (space.rpartition("\n")[2] if "\n" in space or len(space) > 1 else "") + text.strip()


def _between(text: str, tag: re.Pattern[str]) -> list[str]:
    """The last comes first. The prompt may have opened a tag, and a server may stop at its closing."""
    pieces, starts = [], {}
    marks = [mark for mark in islice(tag.finditer(text), _MOST_TAGS) if not is_quoted(text, mark.start())]
    for mark in marks:
        if not mark[1]:
            starts[mark[2]] = mark.end()
        elif mark[2] in starts or mark[0][0] + mark[2] not in text:
            pieces.append(trimmed(text[starts.pop(mark[2], 0) : mark.start()]))
    if len(marks) == 1 and starts and text.lstrip().startswith(marks[0][0]):
        pieces.append(trimmed(text[marks[0].end() :]))
    return [piece for piece in reversed(pieces) if piece]
