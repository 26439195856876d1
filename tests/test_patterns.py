"""The source's regular expressions match alike on every supported Python.

Before 3.11.5, a group with a possessive quantifier goes on from wherever its last, failed repetition stopped,
and so it misreads a quoted string. An atomic group goes back when it fails: write `(?>a|b)*+`.
"""

from pathlib import Path

import pytest
import regex

SOURCE = Path(__file__).parents[1] / "src"
UNSAFE = regex.compile(
    r"""(?<!\\) \( (?!\?>)
        (?<body> (?: \\. | \[\^?\]?(?:\\.|[^\]\\])*+\] | [^()] | \((?&body)\) )*+ )
        \) (?: [*+?] | \{+[\d,]+\}+ ) \+""",
    regex.VERBOSE | regex.DOTALL,
)


@pytest.mark.parametrize("pattern", [r"(?:a|(?!b).)*+", r"(ab)++", r"(?:[)]\)){2,}+", r"(?>a(?:bc)?+)*+"])
def test_a_possessive_group_is_found_until_it_is_atomic(pattern):
    assert UNSAFE.search(pattern)
    assert not UNSAFE.search(regex.sub(r"(?<!\\)\((?:\?:|(?!\?))", "(?>", pattern))


def test_every_possessive_group_is_atomic():
    sources = {path.relative_to(SOURCE): path.read_text("utf-8") for path in SOURCE.rglob("*.py")}
    assert sources
    assert {path: found[0] for path, text in sources.items() if (found := UNSAFE.search(text))} == {}
