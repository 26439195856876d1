"""Working out the language from the programs."""

import ast
import random
import re
from collections.abc import Callable, Sequence

from sempar.errors import SemparError
from sempar.languages import Language, SchemaSource, configured, get_language
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.languages.python.fragments import parse_quietly
from sempar.progress import log

_SAMPLE = 200
_QUERY = re.compile(r"(?is)(?>\s|--[^\n]*+|/\*.*?\*/)*+(?:select|with|\([\s(]*+select\b.*\bfrom)\b")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
# One form or several side by side, or a sentence with slots marked in it. A query or a command is neither.
_FORMS = re.compile(r"(?s)\s*+[^\s(\[{]*+\s*+[(\[{].*[)\]}][\s;.]*+\Z|.*?\[[\w.-]++ ?:")
_PLAIN_VALUES = (ast.Name, ast.Constant, ast.Load, ast.List, ast.Tuple, ast.Dict, ast.UnaryOp, ast.USub)
_CALLS = (ast.Module, ast.Expr, ast.Call, ast.keyword, *_PLAIN_VALUES)


def _binds_a_variable(program: str) -> bool:
    return re.search(r"(?:^|\()\s*(?:lambda|exists|argm(?:ax|in)|count|sum|the)\s+\$\w", program) is not None


def _repeats_a_variable(program: str) -> bool:
    variables = re.findall(r"(?<=[(,])\s*([A-Z]\w?)\s*(?=[,)])", _QUOTED.sub("", program))
    return len(set(variables)) < len(variables)


def _is_more_than_calls(program: str) -> bool:
    """Calls of plain values are brackets too, and are easier to learn as such."""
    try:
        nodes = list(ast.walk(ast.Module(parse_quietly(program.strip()), [])))
    except SyntaxError:
        return program.rstrip().endswith(":")  # the header of a block
    if re.fullmatch(r"[\w./-]+", program.strip()):  # a label, such as lights-on
        return False
    return not all(
        isinstance(node, _CALLS)
        or (isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute))
        for node in nodes
    )


# Many texts are valid in several languages, so a share of the programs must also show a sign of the language.
_SIGNS: dict[str, tuple[Callable[[str], object], float]] = {
    "json": (str.strip, 0.5),
    "sql": (_QUERY.match, 0.5),
    "lambda": (_binds_a_variable, 0.3),
    "prolog": (_repeats_a_variable, 0.5),
    "python": (_is_more_than_calls, 0.25),
    "brackets": (_FORMS.match, 0.5),
}
# What is valid JSON or SQL is seldom so by chance, and the rest would pass unnoticed as brackets.
_MAY_BE_BROKEN = {"json": 0.3, "sql": 0.3}


def choose_language(
    name: str | None, programs: Sequence[str], schema: SchemaSource | None = None, unordered: bool = False
) -> Language:
    """The one that is named, or else implied by a flag, or else that the programs fit."""
    name = name or implied_language(schema, unordered)
    if not name and (name := detect_language(programs)):
        log.info("the programs look like %s; --language chooses another", name)
    if not name:
        log.warning(
            "the programs fit no known language, so they are read as text, and a candidate may be malformed: "
            "give --language, with a name or a .lark grammar, if they have one"
        )
    return configured(get_language(name or "text"), schema, unordered)


def check_language(language: Language, programs: Sequence[str], origin: str, remedy: str) -> None:
    """Refuses programs that are all of another language, where each would otherwise fail on its own."""
    if not any(map(language.is_valid, programs)) and detect_language(programs) not in (None, language.name):
        other = detect_language(programs)
        raise SemparError(
            f"{origin}: its programs look like {other}, and none is valid {language.name}: {remedy}"
        )


def implied_language(schema: SchemaSource | None, unordered: bool) -> str | None:
    return "json" if schema is not None else "brackets" if unordered else None


def detect_language(programs: Sequence[str]) -> str | None:
    """The first language that fits."""
    drawn = random.Random(0).sample(programs, min(len(programs), _SAMPLE))
    sample = [program[: MAX_PROGRAM_CHARACTERS + 1] for program in drawn]
    for name, (sign, share) in _SIGNS.items():
        if sample and sum(bool(sign(program)) for program in sample) >= share * len(sample):
            broken = len(sample) - sum(map(get_language(name).is_valid, sample))
            if broken <= max(_MAY_BE_BROKEN.get(name, 0.1) * len(sample), len(sample) > 2):
                return name
    return None
