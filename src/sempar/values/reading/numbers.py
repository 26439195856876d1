"""Numbers and ordinals, with their signs, separators, fractions and scales."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import regex

from sempar.text.languages import load_words
from sempar.text.locales import END, START, Locale, any_of
from sempar.text.words import LETTER, Passage, Place
from sempar.values.reading.digits import DigitRuns
from sempar.values.reading.readings import Reading, written
from sempar.values.reading.spelt import ORDINAL_MARK

_ENGLISH = load_words("numbers")
_FRACTIONS = {"½": "0.5", "¼": "0.25", "¾": "0.75"} | _ENGLISH["fractions"]
_SHARES = _ENGLISH["shares"]
_RANGE = re.compile(rf"(?: ?[-–—] ?| (?:{_ENGLISH['range']}) )\W?")
_SPACED = re.compile(
    r"(?<![\d.,:/])(?<!\d )-?[1-9][0-9]{0,2}(?: [0-9]{3}){1,5}(?:\.[0-9]{1,9})?(?! ?\d|[:%-])"
)
_CUE = re.compile(r"[0-9½¼¾]")


class Numbers:
    """English's words serve where a language's folder has none of its own."""

    def __init__(self, locale: Locale) -> None:
        self._locale, self._words = locale, _ENGLISH | load_words("numbers", locale.language)
        ending = f"(?:{_ENGLISH['ordinal']}|[{ORDINAL_MARK}ª]|ème|{self._words['ordinal']})"
        self._ordinal = regex.compile(rf"{START}(?<!\d[.,])([0-9]{{1,18}}){ending}{END}")
        self._currency = re.compile(f" (?:{self._words['currency']})(,? (?:{self._words['and']})|,)? ")
        own = load_words("numbers", locale.language)
        self._runs = DigitRuns(own.get("zeros", "(?!)"), own.get("repeats", {}))

    @cached_property
    def _number(self) -> regex.Pattern[str]:
        locale = self._locale
        said = {
            key: self._words[key].replace(" ", "[ ]") for key in ("minus", "percent", "cents", "below_zero")
        }
        # Where a locale does not group by spaces, the digits after one may be a number of their own.
        spaced = "[0-9]{3}" if locale.group.isspace() else "0[0-9]{2}"
        letters = any_of(scale for scale in locale.scales if len(scale) == 1)
        words = any_of(scale for scale in locale.scales if len(scale) > 1)
        return regex.compile(
            rf"""(?= [-−–.0-9½¼¾] | {START} (?:{said["minus"]} | {any_of(_SHARES)}) \  )
            (?: (?P<sign> (?<![^\s(\[=<>:~,\p{{Sc}}]|\d\ ) [-−–] | − ) \p{{Sc}}?
                   | (?P<sign> {START} (?:{said["minus"]}) \ ) \p{{Sc}}? )?
            (?<!{LETTER}|\d[.,]|\.\.(?=\.))
            (?: (?: (?P<whole>[0-9]{{1,9}}) \ )? (?P<over>[0-9]) / (?P<under>[2458]|10) (?![/\d])
              | (?P<body> [0-9]{{1,3}} (?:\ {spaced}(?![\d:])){{1,9}} (?:[.,][0-9]{{1,30}})?
                        | [0-9]{{1,30}} (?>[.,][0-9]{{1,30}}|['\u00a0\u202f\u2009][0-9]{{3}}){{0,30}}+
                        | (?<!\.) \.[0-9]{{1,30}} ) (?!\d)
                (?P<exponent> e[-+]?[0-9]{{1,2}} {END})? (?P<fraction>{any_of(_FRACTIONS)})?
              | (?P<fraction>[½¼¾])
              | (?P<share>{any_of(_SHARES)}) (?=\ {words}{END}) )
            (?: (?P<scale>{letters}|\ ?{words}|\ k) {END} )?
            (?: (?P<percent> \ ?% | \ (?:{said["percent"]}){END} )
              | (?P<cents> \ ?¢ | \ (?:{said["cents"]}){END} )
              | (?P<sign> \ (?:{said["below_zero"]}) (?![.,]?\d) ) | (?=(?P<unit>{LETTER})) )?""",
            regex.VERBOSE,
        )

    def read(self, text: str, cased: str, spelt: Mapping[Place, str]) -> tuple[list[Reading], list[Reading]]:
        """Gives the numbers, and the runs of digits. `text` is `cased` in lower case."""
        if not (spelt or _CUE.search(text) or not self._locale.scales.keys().isdisjoint(text.split())):
            return [], []
        passage = Passage(text).replaced(spelt.items())
        typed = "".join(cased[start] for start, _ in passage.places) if spelt else cased

        def place(reading: Reading) -> Reading:
            """In words, "one", "first" and "second" are as often no numbers, and "un" is an article."""
            start, end = passage.place(*reading.place)
            is_plain = reading.value in (("1", "2") if reading.kind == "ordinal" else ("1",))
            sure = reading.sure and not (is_plain and text[start:end].isalpha())
            has_digits = reading.kind == "number" and reading.value.isdigit()
            forms = (
                {**reading.forms, "digits": reading.forms.get("digits", reading.value)}
                if has_digits
                else reading.forms
            )
            return Reading(reading.kind, (start, end), forms, sure)

        numbers, runs = self._read(passage.text, typed), self._runs.read(passage.text, typed)
        return list(map(place, numbers)), list(map(place, runs))

    def _read(self, text: str, cased: str) -> list[Reading]:
        numbers = [each for found in self._number.finditer(text) for each in self._readings(found, cased)]
        sums = [each for whole, cents in pairwise(numbers) if (each := self._add_cents(text, whole, cents))]
        sums += self._join_thousands(text, cased, numbers)
        for index, (low, high) in enumerate(pairwise(numbers)):
            if _RANGE.fullmatch(text, low.place[1], high.place[0]):
                numbers[index] = _sharing_scale(low, high)
        ordinals = [Reading("ordinal", x.span(), {"number": x[1]}) for x in self._ordinal.finditer(text)]
        return ordinals + sums + numbers

    def _add_cents(self, text: str, whole: Reading, cents: Reading) -> Reading | None:
        """As in "3 dollars and 5 cents" and "three dollars fifty", but not "3 dollars and 50 items"."""
        if not (between := self._currency.fullmatch(text, whole.place[1], cents.place[0])):
            return None
        if "units" not in cents.forms and (
            between[1] or not re.fullmatch(r"\d\d", text[slice(*cents.place)])
        ):
            return None
        units = Decimal(whole.value)
        total = units + Decimal(written(Decimal(cents.value) / 100)).copy_sign(units)
        return Reading("number", (whole.place[0], cents.place[1]), {"number": f"{total:f}"})

    def _join_thousands(self, text: str, cased: str, numbers: list[Reading]) -> Iterator[Reading]:
        """So "12 500" is one number as well as two. It is not sure in "2 500 ml bottles" or "100 200 300"."""
        starts = {each.place[0]: each for each in numbers}
        for found in _SPACED.finditer(text):
            start, end = found.span()
            if start in starts and starts[start].place[1] < end and cased[start:end] == found[0]:
                is_list = len({len(group) for group in found[0].split()}) == 1 and found[0].count(" ") > 1
                is_count = found[0][1] == " " and re.match(r" ?[^\W\d]", text[end : end + 2])
                sure = not is_list and (
                    not is_count or bool(self._currency.match(f"{text[end : end + 12]} "))
                )
                yield Reading("number", (start, end), {"number": found[0].replace(" ", "")}, sure)

    def _readings(self, found: regex.Match[str], cased: str) -> Iterator[Reading]:
        body = found["body"] or ""
        plain = self._plain(body) if body else _SHARES.get(found["share"], found["whole"] or "0")
        if plain is not None and not self._ordinal.match(found.string, found.start()):
            yield from self._whole_readings(found, plain, cased)
        # "3,4" may be a list, and "1,2,3" is one.
        if "," in body and (plain is None or not self._plain_by(body, self._locale.decimal)):
            for part in re.finditer("[^,]+", body):
                if number := self._plain(part[0]):
                    start = found.start("body") + part.start()
                    yield Reading("number", (start, start + len(part[0])), {"number": number})

    def _whole_readings(self, found: regex.Match[str], plain: str, cased: str) -> Iterator[Reading]:
        extra = Decimal(_FRACTIONS.get(found["fraction"], 0))
        if found["over"]:
            extra = Decimal(found["over"]) / Decimal(found["under"])
        if extra or found["exponent"]:
            plain = written(Decimal(plain + (found["exponent"] or "")) + extra)
        sign = "-" if found["sign"] else ""
        forms = {"number": sign + plain}
        if scale := found["scale"]:
            scaled = sign + written(Decimal(plain) * self._locale.scales[scale.strip()])
            # "5m" is as likely to be metres or minutes, and "2B" a flat, unless it is money.
            is_money = regex.search(r"\p{Sc}", cased[max(0, found.start() - 1) : found.end()])
            is_scale = scale not in ("m", "b", "t") or is_money or cased[found.start("scale")] == "M"
            forms = {"number": scaled, "unscaled": sign + plain} if is_scale else forms | {"scaled": scaled}
        hundredth = written(Decimal(forms["number"]) / 100)
        if found["percent"]:
            forms["fraction"] = hundredth
        if found["cents"]:
            forms["units"] = hundredth
        end = found.start("percent") if found["percent"] else found.end()
        yield Reading("number", (found.start(), found.start("cents") if found["cents"] else end), forms)

    def _plain(self, body: str) -> str | None:
        """By the locale's separators, or else by the other pair: "8,50" is no number with English ones."""
        decimal = self._locale.decimal
        return self._plain_by(body, decimal) or self._plain_by(body, "." if decimal == "," else ",")

    @staticmethod
    def _plain_by(body: str, decimal: str) -> str | None:
        whole, point, part = body.partition(decimal)
        groups = re.split(r"\D", whole)
        # India groups by twos above the thousand.
        sizes = "".join(str(min(len(group), 9)) for group in groups)
        is_grouped = len(groups) == 1 or (re.fullmatch("[123]3+|[12]2+3", sizes) and whole[0] != "0")
        if not is_grouped or (point and not part.isdigit()):
            return None
        return ("".join(groups) or "0") + (f".{part}" if point else "")


def _sharing_scale(low: Reading, high: Reading) -> Reading:
    """The range "5 to 10k" starts at 5,000, but "500 to 10k" at 500."""
    if "unscaled" not in high.forms or "unscaled" in low.forms:
        return low
    start, end = Decimal(low.value), Decimal(high.forms["unscaled"])
    if not 0 < start < end:
        return low
    scaled = written(start * Decimal(high.value) / end)
    return low._replace(forms={"number": scaled, "unscaled": low.value})
