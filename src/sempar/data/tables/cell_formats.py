"""A workbook's value as its cell shows it, for the number formats that people use in tables of text."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

_LITERAL = r'"[^"]*"|\\.'
_UNSEEN = re.compile(rf"({_LITERAL})|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].")  # colours, locales and padding
_NUMBER = re.compile(
    rf"(?P<before>(?>{_LITERAL}|[^0#?])*+)(?P<whole>[0#,]*+)(?:\.(?P<places>[0#]++))?"
    rf"(?P<after>(?>{_LITERAL}|[^0#?E/])*+)"
)
_DATE_PART = re.compile(rf"{_LITERAL}|AM/PM|y+|m+|d+|h+|s+", re.IGNORECASE)
_NAMED = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
# Excel shows these two in the reader's own locale, which the file does not record.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}


def shown(value: Any, number_format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float | date | time):
        return "" if value is None else str(value)
    code = _LOCAL.get(number_format or "", number_format or "").partition(";")[0]
    code = _UNSEEN.sub(lambda found: found[1] or (f'"{found[2]}"' if found[2] else ""), code)
    return _number(value, code) if isinstance(value, int | float) else _date(value, code)


def _number(value: float, code: str) -> str:
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch(r"0+(?:\\?[- ]0+)+", code) and general.isdigit():  # such as a postcode's 00000-0000
        digits = general.zfill(code.count("0"))
        pieces = iter([digits[: len(digits) - code.count("0") + 1], *digits[1 - code.count("0") :]])
        return re.sub("0", lambda _: next(pieces), _plain(code))
    found = _NUMBER.fullmatch(code)
    if not found or not found["whole"] or not abs(value) < 1e15:
        return general
    places = found["places"] or ""
    number = abs(Decimal(general)) * (100 if "%" in re.sub(_LITERAL, "", code) else 1)
    rounded = number.quantize(Decimal(10) ** -len(places), ROUND_HALF_UP, Context(prec=300))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = f"{int(whole):,}" if "," in found["whole"] else whole.zfill(found["whole"].count("0"))
    fraction = fraction.rstrip("0").ljust(places.count("0"), "0")
    digits = f"{whole}.{fraction}" if fraction else whole
    return ("-" * (value < 0) + _plain(found["before"]) + digits + _plain(found["after"])).strip()


def _date(value: Any, code: str) -> str:
    moment = value if isinstance(value, datetime) else None
    moment = moment or datetime.combine(
        *((date(1900, 1, 1), value) if isinstance(value, time) else (value, time()))
    )
    hour = (moment.hour % 12 or 12) if "am/pm" in code.lower() else moment.hour

    def part(found: re.Match[str]) -> str:
        token = found[0].lower()
        if token in _NAMED or token[0] not in "ymdhs":
            return moment.strftime(_NAMED[token]) if token in _NAMED else _plain(found[0])
        is_minute = re.search(r"h\W*$", code[: found.start()], re.I) or re.match(r"\W*s", code[found.end() :])
        numbers = {"y": moment.year, "d": moment.day, "h": hour, "s": moment.second}
        return str(numbers.get(token[0], moment.minute if is_minute else moment.month)).zfill(len(token))

    return _DATE_PART.sub(part, code) if _DATE_PART.search(code) else str(value)


def _plain(code: str) -> str:
    return re.sub(_LITERAL, lambda found: found[0][1:].removesuffix('"'), code)
