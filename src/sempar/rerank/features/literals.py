"""The utterance's literals, names and words that a program misses, and those that it invents.

Both sides are read as plain text, so this works for any language and for programs that do not parse.
"""

import re
from typing import NamedTuple

from sempar.languages.analysis import Analysis
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.text.stems import stems
from sempar.values.reading import outermost

_QUOTED = re.compile(r"""(?<!\w)(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`|“([^“”\n]+)”|‘([^‘’\n]+)’)(?!\w)""")
_STRING = re.compile(r"""'((?>[^'\\]|\\.|'')*+)'|"((?>[^"\\]|\\.)*+)\"""")
_NUMBER = re.compile(r"(?<![\w$.])\d+(?:\.\d+)?")
# A capital inside a sentence, or a word spelt as only code is.
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|\b(?=\w*(?:_|[a-z][A-Z\d]))[^\W\d]\w+")


class _Row(NamedTuple):
    missed: int
    invented: int
    words_used: int
    words_invented: int


class Literals(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        names = [f"literals_{name}" for name in _Row._fields]
        return tabulate(names, candidates.programs, _Said(self.context.analyse(candidates)).compare)


class _Said:
    """What one utterance mentions."""

    def __init__(self, analysis: Analysis) -> None:
        utterance = analysis.request.utterance[:MAX_PROGRAM_CHARACTERS]
        self.text = utterance.lower()
        self.quotes = {"".join(groups).lower() for groups in _QUOTED.findall(utterance)}
        readings = analysis.readings
        self.forms = {form.lower() for reading in readings for form in reading.forms.values()}
        scene = analysis.scene
        named = (scene.resolve(argument, span) for span, own in scene.listed.items() for argument in own)
        self.forms |= {name.lower() for name in named if name}
        said = (each.content[:MAX_PROGRAM_CHARACTERS] for each in analysis.request.history)
        self.earlier = " ".join([scene.utterance.text[len(analysis.text.text) :], *said]).lower()
        # A number in digits must be used, in one of its forms or as typed. One in words often need not be.
        self.numbers = [
            [own for text in (*reading.forms.values(), typed) if (own := _numbers(text))]
            for reading in outermost(each for each in readings if each.kind in ("number", "date", "time"))
            if any(map(str.isdigit, typed := utterance[slice(*reading.place)]))
        ]
        self.names = [set(stems(name)) for name in set(_NAME.findall(_QUOTED.sub("", utterance)))]
        self.words = set(stems(utterance))
        # Programs need 0 and 1 unasked, as in `LIMIT 1` and `x[0]`.
        self.allowed_numbers = {0, 1, *_numbers(utterance + self.earlier), *_numbers(" ".join(self.forms))}

    def compare(self, program: str) -> _Row:
        program = program[:MAX_PROGRAM_CHARACTERS]
        text, words, numbers = program.lower(), set(stems(program)), _numbers(program)
        strings = {"".join(groups).strip("%") for groups in _STRING.findall(text)}
        return _Row(
            missed=sum(not _occurs(quote, text) for quote in self.quotes)
            + sum(not any(own <= numbers for own in forms) for forms in self.numbers)
            + sum(not name <= words for name in self.names),
            invented=sum(
                string not in self.text and string not in self.earlier and string not in self.forms
                for string in strings
            )
            + len(numbers - self.allowed_numbers),
            words_used=len(words & self.words),
            words_invented=len(words - self.words),
        )


def _numbers(text: str) -> set[float]:
    return set(map(float, _NUMBER.findall(text)))


def _occurs(part: str, text: str) -> bool:
    """As a whole: `s` does not occur in `sum(x)`. Quote marks are all alike."""
    part, text = part.replace('"', "'"), text.replace('"', "'")
    start = text.find(part)
    while start >= 0:
        before, after = text[start - 1 : start] + part[0], part[-1] + text[start + len(part) :][:1]
        if not any(len(edge) == 2 and edge.replace("_", "a").isalnum() for edge in (before, after)):
            return True
        start = text.find(part, start + 1)
    return False
