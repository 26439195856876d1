"""Values that a program writes otherwise than people do: 30 for "half an hour", "19:30" for "7:30 pm"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sempar.grammar import Tree
from sempar.languages import Language, Utterance
from sempar.nn.pointer.spelling import Span, leaves, squeezed

Forms = Mapping[str, str]
"""The ways to write one stretch, by the kind of reading and the form's name, such as "duration minutes"."""

_MOST = 0.8


class Conversion(NamedTuple):
    """The forms that a role's values take, commonest first. With `always`, it copies nothing as typed."""

    forms: Sequence[str]
    always: bool

    def value(self, readings: Mapping[Span, Forms], span: Span) -> str | None:
        """A span that misses a reading by a word or two stands for it, where nothing else would fit."""
        near = (each for each in readings if self.always and each[0] < span[1] and span[0] < each[1])
        for each in (span, *sorted(near, key=lambda each: each[0] - each[1])):
            for form in self.forms:
                if value := readings.get(each, {}).get(form):
                    return value
        return None

    def spans(self, readings: Mapping[Span, Forms], value: str) -> list[Span]:
        """Those that give the value. "10 minutes" is taken before the "10" in it, so that its unit counts."""
        found = [span for span, forms in readings.items() if value in map(forms.get, self.forms)]
        return [a for a in found if not any(a != b and b[0] <= a[0] and a[1] <= b[1] for b in found)]


def readings_of(language: Language, utterance: Utterance) -> dict[Span, dict[str, str]]:
    """By the words that they cover. What the language has made a slot is left to it."""
    found: dict[Span, dict[str, str]] = defaultdict(dict)
    for kind, (first, last), forms, _ in language.reader.read(utterance.text):
        own = [index for index, (start, end) in enumerate(utterance.places) if start < last and first < end]
        if own and not any(utterance.words[index] in utterance.slots for index in own):
            for name, value in forms.items():
                found[own[0], own[-1] + 1].setdefault(f"{kind} {name}", value)
    return dict(found)


def learn_conversions(language: Language, samples: Iterable[tuple[Utterance, Tree]]) -> dict[str, Conversion]:
    """A form is taken where it gives a role's values more often than the role keeps such words as typed."""
    explained: dict[str, list[list[str]]] = defaultdict(list)
    kept: dict[str, Counter[str]] = defaultdict(Counter)
    has_cents = False
    for utterance, tree in samples:
        readings = readings_of(language, utterance)
        has_cents |= any("number units" in forms for forms in readings.values())
        for leaf in leaves(language.grammar, tree):
            forms = [(span, *form) for span, own in readings.items() for form in own.items()]
            explained[leaf.role] += [[f for _, f, value in forms if value == token] for token in leaf.tokens]
            text = squeezed(leaf.tokens).casefold()
            kept[leaf.role].update(
                form
                for span, form, value in forms
                if value not in leaf.tokens and squeezed([utterance.typed(*span)]).casefold() in text
            )
    conversions = {}
    for role, values in explained.items():
        votes = Counter(form for forms in values for form in dict.fromkeys(forms))
        enough = min(2, len(values))
        taken = [form for form, count in votes.most_common() if count >= enough and count > kept[role][form]]
        if "number number" in taken and not has_cents:
            taken.insert(0, "number units")  # 99 cents are 0.99, unless the pairs show what they are
        if "number number" in taken and "ordinal number" not in taken and not kept[role]["ordinal number"]:
            taken.append("ordinal number")  # the fifth floor is floor 5
        if taken:
            share = sum(not set(own).isdisjoint(taken) for own in values) / len(values)
            conversions[role] = Conversion(taken, share >= _MOST)
    return conversions
