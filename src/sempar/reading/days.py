"""The day on which a pair was written, which its "yesterday" counted from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from sempar.reading.values import Reader, counting_from
from sempar.reading.words import Place
from sempar.records import Example

_DATE = re.compile(r"(?<![\d-])[12]\d{3}(?:-\d\d){0,2}(?!\d)")
# In one year, so that "3 March" means the same on both: pairs may well be about one year for good.
_PROBES = date(2021, 2, 10), date(2021, 11, 20)
_STEPS = 4
_MAX_DATES, _MAX_DAYS = 8, 12

_Form = tuple[Place, str, str]
"""Where a reading stands, its kind, and the name of one of its forms."""


def is_relative(reader: Reader, utterance: str) -> bool:
    """Whether it has words such as "tomorrow", "Friday" or "last month"."""
    return bool(_relative(reader, utterance))


def stamped(reader: Reader, pair: Example) -> Example:
    """With the reader's day, if the program has a date that counts from it."""
    if pair.today or not _DATE.search(pair.program):
        return pair
    forms, dates = _forms(reader, pair.utterance, reader.day), _DATE.findall(pair.program)
    counts = any(forms.get(form) in dates for form in _relative(reader, pair.utterance))
    return replace(pair, today=reader.day) if counts else pair


def dated(reader: Reader, pairs: Sequence[Example], today: date | None = None) -> list[Example]:
    """A pair with a relative date gets a day: its own, `today`, or one that gives its program's dates.

    "Friday" fits a week of days, so of those that fit, it takes the one that most pairs fit.
    """
    if today:
        return [replace(pair, today=pair.today or today) for pair in pairs]
    guesses = {pair: days for pair in pairs if not pair.today and (days := [*_guesses(reader, pair)])}
    votes = Counter(day for days in guesses.values() for day in dict.fromkeys(days))
    votes.update(pair.today for pair in pairs if pair.today)
    usual = [day for day, _ in votes.most_common(_MAX_DAYS)]
    usual.sort(key=lambda day: -sum(_fit(reader, pair, day) for pair in guesses))
    days = {
        pair: max([*usual[:1], *own], key=lambda day: _fit(reader, pair, day))
        for pair, own in guesses.items()
    }
    return [replace(pair, today=days[pair]) if pair in days else pair for pair in pairs]


def commonest_day(pairs: Sequence[Example]) -> date | None:
    days = Counter(pair.today for pair in pairs if pair.today)
    return max(days, key=days.__getitem__, default=None)


def moved(reader: Reader, pair: Example, day: date) -> Example:
    """The pair as it would have been written on that day."""
    if pair.today in (None, day) or not _DATE.search(pair.program):
        return pair
    old, new = (_forms(reader, pair.utterance, each) for each in (pair.today, day))
    changes = {old[form]: new[form] for form in reversed(old) if form in new}
    # A range often ends before the next day, which no reading of one day gives.
    changes = {_after(x): _after(y) for x, y in changes.items()} | changes
    return replace(pair, program=_DATE.sub(lambda x: changes.get(x[0], x[0]), pair.program), today=day)


def _forms(reader: Reader, utterance: str, day: date | None) -> dict[_Form, str]:
    with counting_from(day):
        readings = [each for each in reader.read(utterance) if each.kind in ("date", "period")]
    return {(each.place, each.kind, name): x for each in readings for name, x in each.forms.items()}


def _relative(reader: Reader, utterance: str) -> list[_Form]:
    early, late = (_forms(reader, utterance, day) for day in _PROBES)
    likeliest = {form[:2]: form for form in reversed(early)}
    return [form for form in early if early[first := likeliest[form[:2]]] != late.get(first, early[first])]


def _fit(reader: Reader, pair: Example, day: date) -> int:
    return len(set(_DATE.findall(pair.program)) & set(_forms(reader, pair.utterance, day).values()))


def _guesses(reader: Reader, pair: Example) -> Iterator[date]:
    """A reading moves with the day, so moving the day by what the reading lacks soon gives the date."""
    dates = list(dict.fromkeys(_DATE.findall(pair.program)))[:_MAX_DATES]
    fixed = set(_forms(reader, pair.utterance, _PROBES[0]).values()) if dates else set()
    fixed &= set(_forms(reader, pair.utterance, _PROBES[1]).values()) if dates else set()
    for form in _relative(reader, pair.utterance)[: 3 * _MAX_DATES] if dates else ():
        for wanted in (each for each in dates if each not in fixed):
            with suppress(ValueError, KeyError, OverflowError):
                day = _PROBES[0]
                for _ in range(_STEPS):
                    if (found := _forms(reader, pair.utterance, day)[form]) == wanted:
                        yield day
                        break
                    day += _start(wanted) - _start(found)


def _start(text: str) -> date:
    """The first day of 2025, of 2025-03, or of 2025-03-10."""
    return date.fromisoformat(f"{text}-01-01"[:10])


def _after(text: str) -> str:
    with suppress(ValueError, OverflowError):
        return (date.fromisoformat(text) + timedelta(1)).isoformat()
    return text
