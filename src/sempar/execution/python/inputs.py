"""Made-up calls, on which candidates can be compared when there are few tests or none.

Known calls are varied a little, as in EvalPlus (Liu et al. 2023). Without any, values are drawn by each
parameter's annotation, or else by what its name usually means.
"""

import ast
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sempar.execution.python.statements import Call

_ATTEMPTS = 5  # for each call that is wanted
_WORDS = (
    *("a", "b", "E", "abc", "aab", "level", "one", "Hello", "world", "the cat sat", "Hello World"),
    *("I see. Is it, YOU?", "3", "12", "2.5", "101", "x1 Y2"),
)
_QUOTED = re.compile(r"""(?<![\w'"])(['"])([^'"\n]{1,20})\1""")
_CONVENTIONS = {
    "list[str]": r"words|strings|strs|names|lines|tokens",
    "list[list[int]]": r"grid|matrix|mat|board|rows|pairs|edges|intervals",
    "dict[str, int]": r"d|dict|dictionary|mapping|counts",
    "str": r"s|t|str|string|text|txt|word|sentence|message|name|line|pattern|char|ch",
    "int": r"[kmnpxy]|num|number|count|size|index|limit|target",
    "list[int]": r"l|lst|list|arr|array|seq|\w+s",
}
_GUESSES = ("int", "int", "str", "list[int]", "list[str]", "float")


def made_up(
    name: str, parameters: Sequence[ast.arg], known: Sequence[Call], prompt: str, count: int
) -> list[Call]:
    """Up to `count` calls that are not `known`, the same each time."""
    rng = random.Random(0)
    quoted = sorted({text for _, text in _QUOTED.findall(prompt)})
    seen, calls = set(map(str, known)), list[Call]()
    for attempt in range(_ATTEMPTS * count):
        if known:
            call = rng.choice(calls if calls and rng.random() < 0.4 else known)
            call = call._replace(arguments=tuple(_varied(each, rng, 0.7) for each in call.arguments))
        else:
            # Large numbers come last, so that a slow program has answered the rest before it is stopped.
            ranges = [(1, 12), (1, 5), (-9, 9), (0, 20)] if attempt < 0.8 * count else [(10, 150)]
            words = quoted if quoted and rng.random() < 0.5 else _WORDS
            source = _Source(rng, rng.choice(ranges), words, rng.randint(1, 7), rng.choice(_GUESSES))
            call = Call(name, tuple(map(source.argument, parameters)))
        if len(calls) < count and str(call) not in seen:
            seen.add(str(call))
            calls.append(call)
    return calls


def _varied(value: Any, rng: random.Random, chance: float = 1.0) -> Any:
    """Signs and alphabets are kept, since a prompt often rules others out."""
    if rng.random() > chance:
        return value
    match value:
        case bool():
            return not value
        case int():
            size = rng.choice([abs(value) + 1, max(abs(value) - 1, 1), rng.randint(1, 12)])
            return -size if value < 0 else size
        case float():
            return round(value * rng.uniform(0.5, 1.5), 2)
        case str():
            gap = " " if " " in value and rng.random() < 0.7 else ""
            return gap.join(_edited(value.split(" ") if gap else list(value), rng))
        case list():
            items = [_varied(item, rng, 0.3) for item in value]
            return _edited(items, rng) if rng.random() < 0.7 else items
        case tuple():
            return tuple(_varied(item, rng, 0.5) for item in value)
        case dict():
            return {key: _varied(item, rng, 0.5) for key, item in _edited(list(value.items()), rng)}
    return value


def _edited(items: list[Any], rng: random.Random) -> list[Any]:
    if not items:
        return items
    place = rng.randrange(len(items))
    before, after = items[:place], items[place:]
    shuffled = rng.sample(items, len(items))
    return rng.choice([before + after[1:], [*before, rng.choice(items), *after], after, shuffled])


@dataclass(frozen=True)
class _Source:
    """One call's arguments. They mostly share a `size` and a `usual` type, since many functions need that."""

    rng: random.Random
    numbers: tuple[int, int]
    words: Sequence[str]
    size: int
    usual: str

    def argument(self, parameter: ast.arg) -> Any:
        """A whole number that stands alone is usually a count, and seldom negative."""
        word = parameter.arg.lower().rstrip("0123456789_").rpartition("_")[2]
        named = (kind for kind, names in _CONVENTIONS.items() if re.fullmatch(names, word))
        guess = next(named, self.usual) if self.rng.random() < 0.8 else self.rng.choice(_GUESSES)
        value = self.drawn(parameter.annotation or _annotation(guess))
        return abs(value) if type(value) is int and self.rng.random() < 0.9 else value

    def drawn(self, kind: ast.expr) -> Any:
        rng, parts = self.rng, [_annotation("str" if "str" in self.usual else "int")]
        if isinstance(kind, ast.Subscript):
            parts = kind.slice.elts if isinstance(kind.slice, ast.Tuple) else [kind.slice]
            kind = kind.value
        if isinstance(kind, ast.BinOp):
            return self.drawn(kind.left)
        size = self.size if rng.random() < 0.8 else rng.randint(0, 4)
        match getattr(kind, "id", getattr(kind, "attr", "")).lower():
            case "int":
                return rng.randint(*self.numbers)
            case "float":
                return round(rng.uniform(*self.numbers), 1)
            case "bool":
                return rng.random() < 0.5
            case "str":
                return rng.choice(["", " "]).join(rng.choices(self.words, k=(size + 1) // 2))
            case "list" | "sequence" | "iterable":
                return [self.drawn(parts[0]) for _ in range(size)]
            case "tuple":
                return tuple(self.drawn(parts[0] if isinstance(p, ast.Constant) else p) for p in parts)
            case "dict" | "mapping":
                key = _annotation("int" if ast.unparse(parts[0]) == "int" else "str")
                return {self.drawn(key): self.drawn(parts[-1]) for _ in range(size)}
            case "optional" | "union":
                return self.drawn(parts[0])
        return self.drawn(_annotation(self.usual))


def _annotation(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
