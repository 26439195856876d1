"""Whether a program can be acted on: are its names on the request's lists, and has it all that it needs?"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from sempar.errors import ProgramError, SchemaError
from sempar.grammar.leaves import leaves, with_field
from sempar.languages.analysis import Analysis
from sempar.languages.base import Language
from sempar.languages.json import Json
from sempar.languages.json.coverage import offered
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import calls_in
from sempar.languages.json.values import is_call, read
from sempar.languages.learned import Learned
from sempar.values.conversation import spell_out
from sempar.values.lists import Offers, fold_argument

_SHOWN = 3  # names that a reason offers
_ORDINALS = ("first", "second", "third")
_GONE = object()


class Review(NamedTuple):
    """The `program` has its names as the lists spell them. A call loses an argument whose name is unclear.

    `missing` has the required arguments that it lacks, and `question` asks for them. Each of the `doubts` is
    a sentence that says why it cannot be what was meant. If it `is_refused`, no reply could complete it.
    """

    program: str
    missing: tuple[str, ...] = ()
    question: str = ""
    doubts: tuple[str, ...] = ()
    is_refused: bool = False


def review(analysis: Analysis, program: str) -> Review:
    """A program that is not valid stays as it is."""
    language, doubts = analysis.language, list[str]()
    offers = analysis.offers
    own = Offers(language.schema.enums if language.schema else (), offers.numerals)

    def resolve(tool: str, argument: str, value: str | float) -> str | None:
        names = offers.resolve(tool, argument, text := str(value))
        if not isinstance(value, str):  # A number is never a slip for another.
            spellings = (text, f"{text}.0", text.removesuffix(".0"))
            is_listed = any(offers.resolve(tool, argument, each) == [each] for each in spellings)
            names = None if is_listed or not offers.closes(tool, argument) else []
        elif not offers.closes(tool, argument) and own.closes(tool, argument):
            names = own.resolve(tool, argument, names[0] if names else text)
        if names is None or len(names) == 1:
            return names[0] if names else text
        if names:
            *some, last = [*(f'"{name}"' for name in names[:_SHOWN]), *["another"] * (len(names) > _SHOWN)]
            doubts.append(
                f'"{text}" could be {", ".join(some)} or {last}. Which {spell_out(argument)} do you mean?'
            )
        else:
            doubts.append(f'I do not know the {spell_out(argument)} "{text}".')
        return None

    with suppress(ProgramError):
        if isinstance(language, Json):
            return _review_json(analysis, language, program, resolve, doubts)
        if analysis.offers:
            tree = old = language.parse(program)
            for leaf in leaves(language.grammar, tree):
                if len(leaf.tokens) == 1 and (name := resolve("", leaf.field.name, leaf.tokens[0])):
                    tree = with_field(tree, leaf.path, language.write_literal(leaf.field, name))
            program = program if tree == old else language.unparse(tree)
    return Review(program, doubts=tuple(doubts))


def word_place(place: int) -> str:
    """Ends a question about one of several calls, so that the user and the next turn both know which."""
    ordinal = _ORDINALS[place] if place < len(_ORDINALS) else f"{place + 1}th"
    return f", for the {ordinal} thing that you asked?"


def _review_json(
    analysis: Analysis,
    language: Json,
    program: str,
    resolve: Callable[[str, str, str | float], str | None],
    doubts: list[str],
) -> Review:
    def resolved(value: Any, tool: str, key: str) -> Any:
        if is_call(value):
            earlier = len(doubts)
            call = {**value, "arguments": resolved(value["arguments"], value["name"], "")}
            places = [place for place, each in enumerate(calls_in(given)) if each is value]
            if places and len(calls_in(given)) > 1:
                doubts[earlier:] = [re.sub(r"\?$", word_place(places[0]), x) for x in doubts[earlier:]]
            return schema.fill_defaults(call) if schema and not doubts else call
        if isinstance(value, dict):
            return {
                name: new for name, each in value.items() if (new := resolved(each, tool, name)) is not _GONE
            }
        if isinstance(value, list):
            kept = [new for each in value if (new := resolved(each, tool, key)) is not _GONE]
            return kept if kept or not value else _GONE
        if type(value) in (str, int, float) and key:
            if (name := resolve(tool, key, value)) is None:
                return _GONE if tool else value
            return name if isinstance(value, str) else value
        return value

    given, schema = read(program), analysis.tools or language.schema
    value = resolved(given, "", "")
    refusals, missing, question = list[str](), list[str](), ""
    for call in calls_in(value) if schema and (schema.tools or analysis.tools) else ():
        if call["name"] not in schema.tools:
            refusals.append(f"I cannot {spell_out(call['name'])} here.")
        elif fault := schema.fault(call, any_name=True):
            refusals.append(f"That does not fit the tool: {fault}.")
        elif lacking := schema.list_missing(call):
            missing, question = missing + lacking, question or schema.word_question(call["name"], lacking)
    is_plain = schema and not (schema.tools or analysis.tools or doubts)
    if is_plain and (fault := schema.fault(value, any_name=bool(analysis.offers))):
        refusals.append(f"That does not fit the schema: {fault}.")
    text = program if value == given else language.canonical(json.dumps(value))
    return Review(text, tuple(dict.fromkeys(missing)), question, (*refusals, *doubts), bool(refusals))


def list_unmatched(analysis: Analysis) -> list[str]:
    """The keys of the request's `values` that name no argument, where the arguments are known."""
    language, keys = analysis.language, analysis.request.values
    if not (
        keys and isinstance(language, Learned) and (known := _gather_arguments(language, analysis.tools))
    ):
        return []
    return [key for key in keys if tuple(map(fold_argument, key.rpartition(".")[::2])) not in known]


@lru_cache(maxsize=16)
def _gather_arguments(language: Learned, tools: Schema | None) -> set[tuple[str, str]]:
    """Each argument alone and with its tool."""
    taken = language.list_arguments()
    for schema in filter(None, (language.schema, tools)):
        for part, _ in offered(schema):
            if len(part.path) > bool(schema.tools):
                taken.append((part.path[0] if schema.tools else "", part.path[-1]))
    return {(fold_argument(tool), fold_argument(key)) for own, key in taken for tool in ("", own)}


def word_invalid(language: Language, error: ProgramError) -> str:
    """Says why a program that a user gave is refused."""
    if isinstance(error, SchemaError):
        return f"the {language.noun} is refused, since {error}"
    shape = '; a call is {"name": "TOOL", "arguments": {"KEY": "VALUE"}}' if language.converses else ""
    return f"the program is not valid {language.name}: {error}{shape}"


def is_acceptable(analysis: Analysis, program: str) -> bool:
    """Whether the program is valid, or would be but for names and tools that its own request offers."""
    if analysis.program(program).is_valid:
        return True
    schema = analysis.tools or analysis.language.schema
    with suppress(ProgramError):
        is_offered = (
            schema and (analysis.offers or analysis.tools) and not schema.fault(read(program), any_name=True)
        )
        return bool(is_offered) and not review(analysis, program).doubts
    return False
