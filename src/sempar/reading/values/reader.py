"""Every reading of an utterance, by one locale and from one day."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

from sempar.errors import SemparError
from sempar.reading.utterance import MAX_REMEMBERED_CHARACTERS
from sempar.reading.values.dates import Dates
from sempar.reading.values.durations import Durations
from sempar.reading.values.locales import get_locale
from sempar.reading.values.numbers import Numbers
from sempar.reading.values.readings import Reading, in_order
from sempar.reading.values.spelt import in_digits
from sempar.reading.values.times import read_times, with_dates
from sempar.reading.words import Passage

_TODAY = ContextVar[date | None]("today", default=None)
_SPACES = re.compile(r"\s{2,}|[\t\r\n]|(?<!\d)[^\S ]|[^\S ](?!\d{3})")
_CAPITAL = re.compile(r"[^\W\da-z_]")


def checked_day(today: date | None) -> date | None:
    if not isinstance(today, date | None):
        raise SemparError(f"today must be a datetime.date, not {today!r}")
    return today.date() if isinstance(today, datetime) else today


@contextmanager
def counting_from(today: date | None) -> Iterator[None]:
    """Within this, every reader counts "yesterday" from that day. None leaves each reader its own."""
    token = _TODAY.set(checked_day(today) or _TODAY.get())
    try:
        yield
    finally:
        _TODAY.reset(token)


@dataclass(frozen=True)
class Reader:
    """The locale gives the words, the separators and the order of 1/3/2025. With no day, it is today."""

    locale: str = "en"
    today: date | None = None

    @property
    def day(self) -> date:
        return _TODAY.get() or self.today or date.today()

    def check(self) -> None:
        """Raises `SemparError` if there is no such locale."""
        get_locale(self.locale)

    def read(self, text: str) -> tuple[Reading, ...]:
        """All readings, by where they start and the longer first. "1 March" gives a date, a 1 and a month."""
        read = _read if len(text) <= MAX_REMEMBERED_CHARACTERS else _read.__wrapped__
        return read(text, self.locale, self.day)


@lru_cache(maxsize=4096)
def _read(typed: str, locale: str, today: date) -> tuple[Reading, ...]:
    numbers, dates, durations = _finders(locale)
    plain = Passage(typed).plain().sub(_SPACES, lambda _: " ")
    passage = in_digits(plain.sub(_CAPITAL, lambda letter: letter.lower()[0]), get_locale(locale))
    text = passage.text

    counts = numbers.read(text, "".join(typed[start] for start, _ in passage.places))
    days, times = list(dates.read(text, today)), list(read_times(text))
    moments = with_dates(text, [each for each in days if each.kind == "date"], times)
    found = [*moments, *days, *times, *durations.read(text, counts), *counts]
    placed = (each._replace(place=passage.place(*each.place)) for each in found)
    readings = [_doubted(each, typed) for each in placed]
    return tuple(in_order(sorted(readings, key=lambda each: not each.sure)))


def _doubted(reading: Reading, typed: str) -> Reading:
    """In words, "one", "first" and "second" are as often no numbers, and "un" and "ein" are articles."""
    is_word = typed[slice(*reading.place)].isalpha()
    plain = {"number": ("1",), "ordinal": ("1", "2")}.get(reading.kind, ())
    return reading._replace(sure=False) if is_word and reading.value in plain else reading


@lru_cache(maxsize=16)
def _finders(name: str) -> tuple[Numbers, Dates, Durations]:
    locale = get_locale(name)
    return Numbers(locale), Dates(locale), Durations(locale)
