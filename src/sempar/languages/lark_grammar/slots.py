"""An utterance as words, with slots for its numbers and for what it quotes."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence

import regex

from sempar.languages.base import Slots, Utterance
from sempar.languages.lark_grammar.terminals import Spelling, Terminal
from sempar.text.words import LETTER, Passage, Word, word_pattern
from sempar.values.reading import Reading, outermost

MAX_SLOTS = 100

# No word has a space in it, so none can be taken for a slot.
_SLOT = re.compile(r"<(?:str|num) \d+>")
# A quote opens after a space or a mark and closes before one, which rules out apostrophes.
# The bound keeps a text full of unclosed quotes from taking quadratic time.
_QUOTED = regex.compile(
    rf"""(?<!{LETTER}) (?| " ((?>\\"|.){{0,1000}}?) " | " (.{{1,1000}}?) "
                         | ' (?!s\b) (.{{1,1000}}?) ' | ` ([^`]{{1,1000}}) `
                         | [“„] (.{{0,1000}}?) [”“"] | [‘‚] (.{{1,1000}}?) [’‘] | « \s? (.{{1,1000}}?) \s? » )
        (?!{LETTER}) | 「 ([^」]{{1,1000}}) 」""",
    regex.VERBOSE | regex.DOTALL,
)
_THOUSANDS = r"\d{1,3}(?>,\d{3})++(?![\d,]\d|\d)(?:\.\d+)?"
_ATOM = word_pattern(rf"{_THOUSANDS}|\d+(?:\.\d+)?|{LETTER}+")
_CHUNK = re.compile(r"\S+")
_NUMBER = re.compile(r"[-+.]?\d")


class SlotsAndWords(dict[str, str]):
    """The slots, along with the utterance's other words."""

    words: Collection[str] = ()


def is_slot(token: str) -> bool:
    return _SLOT.fullmatch(token) is not None


def read_utterance(utterance: str, terminals: Sequence[Terminal], found: Sequence[Reading]) -> Utterance:
    """A number stays beside its slot, since its value may matter: 0 may mean `off`."""
    words: list[Word] = []
    names: dict[str, str] = {}

    def slot(kind: str, value: str) -> list[str]:
        if value not in names and len(names) < MAX_SLOTS:
            count = sum(name.startswith(f"<{kind}") for name in names.values())
            names[value] = f"<{kind} {count}>"
        return [names[value]] if value in names else []

    def add_plain(text: Passage) -> None:
        chunks = (text[chunk.start() : chunk.end()] for chunk in _CHUNK.finditer(text.text))
        plain = [word for chunk in chunks for word in _words(chunk, terminals)]
        numbers = _numbers(plain, readings, terminals)
        for index, (word, place) in enumerate(plain):
            value = numbers.get(index, word if _NUMBER.match(word) else "")
            words.extend((x, place) for x in [*(slot("num", value) if value else ()), word])

    passage, end = Passage(utterance), 0
    readings = outermost(each for each in found if each.kind == "number" and each.sure)
    for quoted in _QUOTED.finditer(utterance):
        add_plain(passage[end : quoted.start()].plain())
        value, end = quoted[1] or quoted[2] or "", quoted.end()
        name = slot("str", value.replace('\\"', '"') if quoted[0][0] == '"' else value)
        words += [(word, quoted.span()) for word in name or value.split()]
    add_plain(passage[end:].plain())
    slots = SlotsAndWords({name: value for value, name in names.items()})
    slots.words = dict.fromkeys(word for word, _ in words if word not in slots)
    return Utterance.placed(utterance, words, slots)


def _numbers(
    words: Sequence[Word], readings: Sequence[Reading], terminals: Sequence[Terminal]
) -> dict[int, str]:
    """By their places among the words, those that make up a number such as "forty-two" or "1.5k".

    The first has the value and the rest have none. What a terminal takes as it was typed stays so.
    """
    numbers: dict[int, str] = {}
    starts = [start for _, (start, _) in words]
    for reading in readings:
        own = range(*(bisect_left(starts, edge) for edge in reading.place))
        typed, value = [words[index][0] for index in own], reading.forms["number"]
        is_whole = len(typed) == 1 and _NUMBER.match(typed[0]) and any(x.takes(typed[0]) for x in terminals)
        if own and value not in typed and not is_whole and any(x.takes(value) for x in terminals):
            numbers |= dict.fromkeys(own, "") | {own[0]: value}
    return numbers


def _words(passage: Passage, terminals: Sequence[Terminal]) -> Iterator[Word]:
    """Splits text with no spaces, but keeps whole what a terminal takes, such as `7:30` or `/tmp/a.txt`."""
    chunk = passage.text
    atoms = list(_ATOM.finditer(chunk))
    core, ends, done = chunk.rstrip(".,;:!?)"), {atom.end() for atom in atoms}, 0
    for atom in atoms:
        start = atom.start()
        if start < done:
            continue
        done = atom.end()
        if done < len(core) and atom[0] != "(" and not chunk[start - 1 : start].isalnum():
            matches = filter(None, (terminal.match(core, start) for terminal in terminals))
            done = max([done, *(found.end() for found in matches if found.end() in ends)])
        word = chunk[start:done]
        is_grouped = re.fullmatch(_THOUSANDS, word) and not any(each.takes(word) for each in terminals)
        yield word.replace(",", "") if is_grouped else word, passage.place(start, done)


def hide(body: str, spelling: Spelling, slots: Slots, words: Collection[str] = ()) -> tuple[str, ...]:
    """The tokens of a value, in the form in which a parser can copy them from the slots or the `words`."""
    names = {spelling.escape(value): name for name, value in reversed(list(slots.items()))}
    if body in names:
        return (names[body],)
    if not body and spelling.is_phrase:
        return ()
    tokens = _phrase(body, names) if spelling.is_phrase else [body]
    if not all(token in names or (token and spelling.takes(token)) for token in tokens):
        return (body,)
    return tuple(names.get(token) or _as_said(token, spelling, words) for token in tokens)


def reveal(token: str, spelling: Spelling, slots: Slots) -> str | None:
    """The text that a token stands for, if the terminal can take it."""
    if token in slots:
        return spelling.escape(slots[token])
    return None if is_slot(token) else spelling.spell(token)


def _phrase(body: str, names: Mapping[str | None, str]) -> list[str]:
    """Its words, of which a slot's value is one."""
    values = sorted((value for value in names if value and value in body), key=len, reverse=True)
    tokens = re.findall(f"(?:^| )({''.join(re.escape(value) + '(?= |$)|' for value in values)}[^ ]*)", body)
    return tokens if " ".join(tokens) == body else [body]


def _as_said(token: str, spelling: Spelling, words: Collection[str]) -> str:
    if token in words:
        return token
    alike = (word for word in words if word.lower() == token.lower())
    return next((word for word in alike if spelling.spell(word) == token), token)
