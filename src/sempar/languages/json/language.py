"""Any JSON value."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import TypeAdapter

from sempar.errors import ProgramError, SchemaError
from sempar.grammar import Field, Grammar, Tree
from sempar.languages.base import NO_SLOTS, SchemaSource, Slots
from sempar.languages.json.compiling import compile_schema
from sempar.languages.json.coverage import unshown
from sempar.languages.json.inference import Seen, infer_schema
from sempar.languages.json.made_up import made_up
from sempar.languages.json.schema import Schema
from sempar.languages.json.shapes import Shape, Shapes, unordered_fields
from sempar.languages.json.turns import Turn, as_change, as_whole, calls_in
from sempar.languages.json.values import (
    Style,
    is_call,
    key_of,
    learn_style,
    lone_call,
    read,
    without_needless_points,
)
from sempar.languages.learned import NUMBER, WHOLE, Learned
from sempar.records import Example
from sempar.values.names import Entry

_TOKEN = re.compile(r'"((?>[^"\\]|\\.)*+)"|[^\s"{}\[\],:]+|\S', re.DOTALL)
_LONE_SPACE = re.compile(r"(?<=\S) (?=\S)")


@dataclass(frozen=True)
class _Dialect:
    """All that a model keeps of the language.

    `merges_one_call` says whether its weights were fitted with a call and a list of that call as one program.
    """

    style: Style = field(default_factory=Style)
    rules: Mapping[str, Shape] = field(default_factory=dict)
    schema: Any = None
    enums: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    merges_one_call: bool = True
    arguments: Mapping[str, tuple[str, ...]] | None = None  # of each tool, if its calls may follow others
    lexicon: tuple[Entry, ...] = ()


class Json(Learned):
    """Programs are compared as values: keys have no order, and numbers and booleans are typed.

    A list of one call of a tool is that call. With a `schema`, only what fits it is valid.
    """

    name, noun = "json", "call"

    def __init__(self, grammar: Grammar | None = None, dialect: _Dialect | None = None) -> None:
        super().__init__(grammar)
        self._dialect = dialect = dialect or _Dialect()
        self._shapes = None if self._untaught else Shapes(dialect.rules, self.grammar, dialect.enums)
        self._enums = self._shapes.enums if self._shapes else {}
        self.lexicon, self.converses = dialect.lexicon, dialect.arguments is not None
        self.schema = None if self._dialect.schema is None else Schema(self._dialect.schema)

    def configure(self, schema: SchemaSource | None = None, unordered: bool = False) -> Self:
        super().configure(None, unordered)
        if schema is None:
            return self
        return type(self)(self.grammar, replace(self._dialect, schema=Schema.read(schema).document))

    def guidance(self) -> str:
        return self.schema.guidance() if self.schema else "Write JSON."

    def store(self) -> Mapping[str, Any]:
        return dict(TypeAdapter(_Dialect).dump_python(self._dialect, mode="json"))

    @classmethod
    def restore(cls, grammar: Grammar, stored: Mapping[str, Any]) -> Self:
        return cls(grammar, TypeAdapter(_Dialect).validate_python(stored))

    def fit(self, pairs: Sequence[Example]) -> Self:
        if not (values := list(self._values(pairs))) and not self.schema:
            return self
        # A schema that lists no tools may allow only one of the two ways to write a call.
        style = learn_style([pair.program for pair, _ in values], not self.schema or bool(self.schema.tools))
        seen = (Seen(value, self._with_readings(pair)) for pair, value in values)
        root = self.schema.root if self.schema else infer_schema(list(seen))
        calls = [call for _, value in values for call in calls_in(value)]
        if self.schema:
            arguments = {name: tuple(self.schema.properties(name)) for name in self.schema.tools}
        elif all(value is None or calls_in(value) for _, value in values):
            arguments = {x["name"]: () for x in calls}
            for call in calls:
                arguments[call["name"]] = tuple(
                    {**dict.fromkeys(arguments[call["name"]]), **call["arguments"]}
                )
        else:
            arguments = {}
        compiled = compile_schema(root, has_calls=bool(arguments))
        if not all(map(Shapes(*compiled).fits, (value for _, value in values))):
            compiled = compile_schema(root, True, bool(arguments))
        learned = _Dialect(
            style,
            compiled.rules,
            self._dialect.schema,
            compiled.enums,
            True,
            arguments or None,
            self._dialect.lexicon,
        )
        return type(self)(compiled.grammar, learned)

    def with_lexicon(self, lexicon: Sequence[Entry]) -> Self:
        return type(self)(self.grammar, replace(self._dialect, lexicon=tuple(lexicon)))

    def _with_readings(self, pair: Example) -> str:
        """Whoever says "7 pm" has said 19:00, so a few such values are not taken for the names of tools."""
        readings = self.reader.read(pair.utterance, pair.today)
        return "\0".join([pair.utterance, *(x for each in readings for x in each.forms.values())])

    def list_unshown(self, pairs: Sequence[Example]) -> list[str]:
        """The parts of the schema that none of the pairs shows."""
        values = (value for _, value in self._values(pairs))
        return list(map(str, unshown(self.schema, values))) if self.schema else []

    def make_up(self, pairs: Sequence[Example]) -> list[Example]:
        """More pairs, for the parts of the schema that these seldom show."""
        bare = Style(lists_one_call=False if self.schema and self.schema.tools else None)
        # A follow-up's words do not say its values, so no sentence is made of them.
        seen = [
            Seen(bare.respell(x), pair.utterance * (not pair.request.history))
            for pair, x in self._values(pairs)
        ]
        made = made_up(self.schema, seen, self.reader) if self.schema and self._shapes else []
        write, shapes = self._dialect.style.write, self._shapes
        return [Example(text, write(x), origin="schema") for x, text in made if shapes and shapes.fits(x)]

    def write_literal(self, field: Field, text: str) -> tuple[str, ...]:
        return ((self._enums[field.type].find(text) if field.type in self._enums else None) or text,)

    def choices(self, primitive: str) -> Collection[str] | None:
        return self._enums[primitive].values if primitive in self._enums else None

    def is_unordered(self, constructor: str, field: int) -> bool:
        shape = self._dialect.rules.get(constructor)
        return shape is not None and unordered_fields(shape)[field]

    def value(self, program: str) -> Any:
        value = read(program)
        if self.schema and (fault := self.schema.fault(value)):
            raise SchemaError(f"it breaks the schema: {fault}")
        return value

    def parse(self, program: str, slots: Slots = NO_SLOTS) -> Tree:
        """An enum takes any string here, so that a parser can say what it heard. `review` judges that."""
        value = read(program)
        if self.schema and (fault := self.schema.fault(value, any_name=self._shapes is not None)):
            raise SchemaError(f"it breaks the schema: {fault}")
        if self._shapes is None:
            return Tree(WHOLE, ((program,),))
        if self._dialect.merges_one_call:  # An older model knows 21.0 and 21 as two tokens.
            value = without_needless_points(value)
        if isinstance(slots, Turn):
            value = self._map_calls(value, lambda call, taken: as_change(call, slots, taken))
        return self._shapes.tree(self._dialect.style.respell(value))

    def unparse(self, tree: Tree, slots: Slots = NO_SLOTS) -> str:
        if self._shapes is None:
            return str(tree.fields[0][0])
        turn = slots if isinstance(slots, Turn) else None
        value = self._map_calls(self._shapes.value(tree), lambda call, taken: as_whole(call, turn, taken))
        return self._dialect.style.write(value)

    def _map_calls(self, value: Any, change: Callable[[Any, Collection[str]], Any]) -> Any:
        if isinstance(value, list):
            return [self._map_calls(each, change) for each in value]
        taken = self._dialect.arguments
        return change(value, taken.get(value["name"], ())) if taken and is_call(value) else value

    def list_arguments(self) -> list[tuple[str, str]]:
        taken = self._dialect.arguments or {}
        return super().list_arguments() + [(tool, key) for tool, keys in taken.items() for key in keys]

    def list_missing(self, value: Any) -> list[str]:
        """The required arguments that the value's calls lack."""
        schema = self.schema
        return (
            list(dict.fromkeys(x for call in calls_in(value) for x in schema.list_missing(call)))
            if schema
            else []
        )

    def is_unfinished(self, program: str) -> bool:
        """A parser that learned calls so far writes them on purpose. Elsewhere, a whole one is better."""
        with suppress(ProgramError):
            return not self.converses and bool(self.list_missing(read(program)))
        return False

    def _accepts(self, primitive: str, token: str) -> bool:
        if primitive == "string" or primitive in self._enums:
            return True
        return NUMBER.fullmatch(token) is not None and (primitive == "number" or token.lstrip("-").isdigit())

    def tokens(self, program: str, slots: Slots = NO_SLOTS) -> list[str]:
        """A string is its two quotes and the words between them."""
        tokens: list[str] = []
        for found in _TOKEN.finditer(program):
            string = found[1]
            tokens += [found[0]] if string is None else ['"', *filter(None, _LONE_SPACE.split(string)), '"']
        return tokens

    def join(self, tokens: Sequence[str], slots: Slots = NO_SLOTS) -> str:
        text, inside = "", False
        for previous, token in zip(["", *tokens], tokens, strict=False):
            text += token if not text or (inside and '"' in (previous, token)) else f" {token}"
            inside ^= token == '"'
        try:
            return self.canonical(text)
        except ProgramError:
            return text

    def canonical(self, program: str) -> str:
        """Keys stay in the order given, which mostly follows the utterance and so is easier to learn."""
        return self._dialect.style.write(read(program))

    def key(self, program: str) -> str:
        return self._key(program, self._dialect.merges_one_call)

    def exact_key(self, program: str) -> str:
        return self._key(program, merges_one_call=True)

    def _key(self, program: str, merges_one_call: bool) -> str:
        try:
            value = read(program)
        except ProgramError:
            return "\0" + " ".join(self.tokens(program))
        return key_of((merges_one_call and lone_call(value)) or value)
