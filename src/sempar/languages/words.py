"""An utterance as words, in any script."""

import unicodedata

import regex

# Finding words in these scripts would take a dictionary, so each character stands alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Runs of these are words, but they join a name or a number with no space, as in "x를".
_KATAKANA = r"\p{Katakana}ーｰ"
_HANGUL = r"\p{Hangul}"

LETTER = rf"[^\W{_UNSPACED}{_KATAKANA}{_HANGUL}]"
"""`\\w` for scripts that put spaces between words, combining marks included. For `regex`, not `re`."""

OTHER_WORD = rf"[{_KATAKANA}]++|{_HANGUL}++|(?![\s\x1c-\x1f])\X"
"""A word that is not made of `LETTER`s. Most are one character, as a reader counts them."""

_STRAIGHT = str.maketrans(
    dict.fromkeys("‘’‚‛‹›", "'") | dict.fromkeys("“”„‟«»「」『』＂", '"') | {"\u200b": " "}
)
# Soft hyphens and direction marks. The two joiners are part of the spelling in Persian and Hindi.
_INVISIBLE = regex.compile(r"[^\P{Cf}\u200c\u200d]")
_FOREIGN_DIGIT = regex.compile(r"[^\D0-9]")


def word_pattern(words: str) -> regex.Pattern[str]:
    """The pattern for a language that has its own idea of a word, written in terms of `LETTER`."""
    return regex.compile(f"{words}|{OTHER_WORD}")


_WORD = word_pattern(rf"\d+\.\d+|{LETTER}+")


def split_words(text: str, pattern: regex.Pattern[str] = _WORD) -> tuple[str, ...]:
    """Words, numbers and marks, in their own case and their `plain_spelling`."""
    return tuple(pattern.findall(plain_spelling(text)))


def plain_spelling(text: str) -> str:
    """The text with composed accents, straight quotes, ASCII digits and nothing invisible."""
    if text.isascii():
        return text
    visible = _INVISIBLE.sub("", text.translate(_STRAIGHT))
    return unicodedata.normalize("NFC", _FOREIGN_DIGIT.sub(_ascii_digit, visible))


def _ascii_digit(digit: regex.Match[str]) -> str:
    return str(unicodedata.digit(digit[0], digit[0]))
