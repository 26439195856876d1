"""The program for one utterance, carried over to the same wording with other values.

chuck bananas on the list   {"item": "bananas"}
chuck oat milk on the list  {"item": "oat milk"}
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.languages import Language
from sempar.reading.words import Passage, Place

_LONGEST_VALUE = 10  # words
_LONGEST_WORDING = 100
_MARKUP = re.compile(r"""["`\\()\[\]{}<>;]""")  # what could end a value early, and start code

Span = tuple[int, int]


def _words(utterance: str) -> list[tuple[str, Place]]:
    words = [(word.casefold(), place) for word, place in Passage(utterance).words()]
    while len(words) > 1 and words[-1][0] in ".?!。？！":
        words.pop()
    return words


def wording_of(utterance: str) -> tuple[str, ...]:
    """The same whatever the case, the spacing and the closing mark."""
    return tuple(word for word, _ in _words(utterance))


class _Slot(NamedTuple):
    name: str
    kind: frozenset[str]


class Sentence:
    """An utterance's words, and what each span of them could be in a program."""

    def __init__(self, language: Language, text: str) -> None:
        words, read = _words(text), language.read(text)
        self.text, self.slots = text, read.slots
        self.words, self._places = [word for word, _ in words], [place for _, place in words]
        self._slots: dict[Place, _Slot] = {}
        placed = list(zip(read.words, read.places, strict=False))
        for name, place in placed:
            if name in read.slots:
                marks = (word for word, own in placed if own == place and language.is_slot(word))
                self._slots[place] = _Slot(name, frozenset(re.sub(r"\d+", "", mark) for mark in marks))
        self._readings: dict[Place, dict[str, str]] = {}
        for kind, place, forms, _ in language.reader.read(text):
            # "7 pm" has no later form, and is right where a bare "7" meant the evening.
            evening = {f"{name} pm": form for name, form in forms.items() if kind in ("time", "datetime")}
            styles = {f"{kind} {name}": form for name, form in {**forms, **evening, **forms}.items()}
            self._readings[place] = self._readings.get(place, {}) | styles

    def _place(self, span: Span) -> Place:
        return self._places[span[0]][0], self._places[span[1] - 1][1]

    def typed(self, span: Span) -> str:
        return " ".join(self.text[slice(*self._place(span))].split())

    def slot(self, span: Span) -> _Slot | None:
        return self._slots.get(self._place(span))

    def readings(self, span: Span) -> Mapping[str, str]:
        """The span as a number, a date, a time or a duration, in each way that a program may write it."""
        return self._readings.get(self._place(span), {})

    def spellings(self, span: Span) -> Mapping[str, str]:
        """The span as a name or a phrase."""
        text = self.typed(span)
        if _MARKUP.search(text) or not (text[0].isalnum() and any(map(str.isalpha, text))):
            return {}
        snake = text.lower().replace(" ", "_")
        return {
            "typed": text,
            "lower": text.lower(),
            "snake": snake,
            "title": text.title(),
            "upper": snake.upper(),
        }


class _Value(NamedTuple):
    """Words of the utterance that stand in the program at `places`, as a slot or in one of `styles`."""

    span: Span
    places: tuple[Span, ...]
    styles: tuple[str, ...] = ()
    slot: _Slot | None = None


class Analogue(NamedTuple):
    """`certain` if each new value is of the old one's known type, and `alike` if it has as many words."""

    program: str
    certain: bool
    alike: bool


class Template:
    def __init__(self, language: Language, utterance: str, program: str) -> None:
        self._language, self._sentence = language, Sentence(language, utterance)
        self._tokens = language.tokens(program, self._sentence.slots)
        self._values = self._find_values() if len(self._sentence.words) <= _LONGEST_WORDING else {}

    def analogues(self, other: Sentence) -> list[Analogue]:
        """Valid programs for the other sentence, if it differs in values alone. Their spellings differ."""
        changes = self._changes(other) if self._values else None
        if not changes or sum(end - start for (start, end), *_ in changes) == len(self._sentence.words):
            return []
        alike = all(value.span[1] - value.span[0] == end - start for value, (start, end) in changes.items())
        certain = all(self._is_certain(value, other, span) for value, span in changes.items())
        styles = dict.fromkeys(style for value in changes for style in value.styles) or {"": None}
        programs = dict.fromkeys(self._filled(changes, other, style) for style in styles)
        return [Analogue(each, certain, alike) for each in programs if each and self._language.is_valid(each)]

    def _find_values(self) -> dict[int, _Value]:
        """By their first word. The longest come first, and none overlap."""
        sentence, values, start = self._sentence, {}, 0
        while start < len(sentence.words):
            ends = range(min(start + _LONGEST_VALUE, len(sentence.words)), start, -1)
            if value := next(filter(None, (self._value((start, end)) for end in ends)), None):
                values[start] = value
            start = value.span[1] if value else start + 1
        return values

    def _value(self, span: Span) -> _Value | None:
        sentence = self._sentence
        if (slot := sentence.slot(span)) and (places := self._places([slot.name])):
            return _Value(span, places, slot=slot)
        for texts in (sentence.readings(span), sentence.spellings(span)):
            found = {style: places for style, text in texts.items() if (places := self._places(text.split()))}
            if places := next(iter(found.values()), ()):
                return _Value(span, places, tuple(style for style in found if found[style] == places))
        return None

    def _places(self, run: Sequence[str]) -> tuple[Span, ...]:
        starts = (index for index, token in enumerate(self._tokens) if token == run[0])
        return tuple((at, at + len(run)) for at in starts if self._tokens[at : at + len(run)] == run)

    def _changes(self, other: Sentence) -> dict[_Value, Span] | None:
        """Where the other sentence has each value that differs, or None if its wording differs too."""
        own = self._sentence.words

        @cache
        def rest(start: int, at: int) -> dict[_Value, Span] | None:
            if start == len(own) or at == len(other.words):
                return {} if (start, at) == (len(own), len(other.words)) else None
            value = self._values.get(start)
            size = value.span[1] - start if value else 1
            options = (
                [rest(start + size, at + size)]
                if own[start : start + size] == other.words[at : at + size]
                else []
            )
            for end in range(at + 1, min(at + _LONGEST_VALUE, len(other.words)) + 1) if value else ():
                if (
                    value
                    and self._texts(value, other, (at, end))
                    and (after := rest(start + size, end)) is not None
                ):
                    options.append({value: (at, end), **after})
            return min((each for each in options if each is not None), key=len, default=None)

        return rest(0, 0)

    def _texts(self, value: _Value, other: Sentence, span: Span) -> Mapping[str, str]:
        """What the span could put in the value's place, by style."""
        if value.slot is None:
            texts = {**other.readings(span), **other.spellings(span)}
            return {style: texts[style] for style in value.styles if style in texts}
        if slot := other.slot(span):
            fits = slot.kind <= value.slot.kind or slot.kind >= value.slot.kind
            return {"": other.slots[slot.name]} if fits else {}
        # A name that the database lacks has no slot.
        is_name = self._sentence.spellings(value.span) and not self._sentence.readings(value.span)
        return {"": other.typed(span)} if is_name and other.spellings(span) else {}

    def _is_certain(self, value: _Value, other: Sentence, span: Span) -> bool:
        typed = other.slot(span) if value.slot else other.readings(span).keys() & set(value.styles)
        return bool(typed) and len(value.places) == 1

    def _filled(self, changes: Mapping[_Value, Span], other: Sentence, style: str) -> str | None:
        slots, runs = dict(self._sentence.slots), dict[Span, list[str]]()
        for value, span in changes.items():
            if any(each != value and each.places == value.places for each in self._values.values()):
                return None  # it was said twice, so which of them the program took is unknown
            texts = self._texts(value, other, span)
            text = texts.get(style, next(iter(texts.values())))
            if value.slot:
                slots[value.slot.name] = text
            else:
                runs |= dict.fromkeys(value.places, text.split())
        try:
            return self._language.join(list(_replaced(self._tokens, runs)), slots)
        except ProgramError:
            return None


def _replaced(tokens: Sequence[str], runs: Mapping[Span, Sequence[str]]) -> Iterator[str]:
    done = 0
    for (start, end), run in sorted(runs.items()):
        yield from (*tokens[done:start], *run)
        done = end
    yield from tokens[done:]
