"""A JSON Schema as a grammar.

The grammar binds names, required keys, types, enums and nesting. Bounds, patterns and the like are left to
the validator. A part that leaves no choice takes no step.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from sempar.errors import SemparError
from sempar.grammar import Grammar
from sempar.grammar.builder import GrammarBuilder
from sempar.languages.json.shapes import PRIMITIVES, Array, Constant, Member, Object, Open, Shape, fields_of

_TYPES = ("string", "number", "boolean", "null", "object", "array")
_MAX_FIELDS = 32


def compile_schema(schema: Mapping[str, Any]) -> tuple[dict[str, Shape], Grammar]:
    compiler = _Compiler(schema)
    root = compiler.choice(compiler.alternatives(schema, "program"), "program")
    grammar = compiler.builder.grammar(root.type)
    return {name: shape for shape, name in compiler.rules.items() if name in grammar.constructors}, grammar


class _Compiler:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self.root, self.builder = root, GrammarBuilder()
        self.rules: dict[Shape, str] = {}
        self._choices: dict[tuple[Shape, ...], Open] = {}
        self._done: dict[str, tuple[Shape, ...]] = {}
        self._recursive: dict[str, Open | None] = {}

    def shape(self, schema: Any, label: str) -> Shape | None:
        """None if nothing fits the schema."""
        found = self.alternatives(schema, label)
        if len(found) == 1 and len(fields_of(found[0], label)) <= _MAX_FIELDS:
            return found[0]
        return self.choice(found, label) if found else None

    def choice(self, alternatives: tuple[Shape, ...], label: str) -> Open:
        if alternatives not in self._choices:
            self._choices[alternatives] = Open(self.builder.type(label))
            self._define(self._choices[alternatives], alternatives, label)
        return self._choices[alternatives]

    def _define(self, choice: Open, alternatives: tuple[Shape, ...], label: str) -> None:
        for shape in alternatives:
            if shape not in self.rules:
                self.rules[shape] = self.builder.constructor(_name(shape, label), fields_of(shape, label))
            self.builder.types[choice.type].append(self.rules[shape])

    def alternatives(self, schema: Any, label: str) -> tuple[Shape, ...]:
        if schema is False:
            return ()
        schema = {} if schema is True else schema
        key = json.dumps(schema)
        if key in self._recursive and key not in self._done:
            self._recursive[key] = choice = self._recursive[key] or Open(self.builder.type(label))
            return (choice,)
        if key not in self._done:
            self._recursive[key] = None
            self._done[key] = tuple(dict.fromkeys(self._alternatives(schema, label)))
            if choice := self._recursive[key]:
                self._define(choice, self._done[key], label)
        return self._done[key]

    def _alternatives(self, schema: Mapping[str, Any], label: str) -> Iterator[Shape]:
        if "$ref" in schema:
            yield from self.alternatives(self._resolved(schema["$ref"]), label)
        elif "anyOf" in schema:
            for each in schema["anyOf"]:
                yield from self.alternatives(each, label)
        elif "const" in schema:
            yield Constant(json.dumps(schema["const"]))
        elif schema["type"] == "object":
            yield from self._object(schema, label)
        elif schema["type"] == "array":
            found = self.alternatives(schema["items"], label)
            scalar = found[0] if len(found) == 1 and isinstance(found[0], Open) else None
            rest = scalar or (self.choice(found, label) if found else None)
            yield Array((), rest, "+" if schema.get("minItems") else "*")
        elif schema["type"] in PRIMITIVES:
            yield Open(schema["type"])
        else:
            yield from map(Constant, ["null"] if schema["type"] == "null" else ["true", "false"])

    def _resolved(self, reference: str) -> Any:
        found: Any = self.root
        for part in reference.split("/")[1:]:
            found = found[part]
        return found

    def _object(self, schema: Mapping[str, Any], label: str) -> Iterator[Object]:
        required = schema.get("required", ())
        members = [
            Member(key, shape)
            for key, each in schema.get("properties", {}).items()
            if (shape := self.shape(each, key))
        ]
        optional = [member for member in members if member.key not in required]
        if free := self.shape(schema.get("additionalProperties", False), label):
            optional.append(Member(None, free))
        listed = self.choice(tuple(optional), f"{label}_member") if optional else None
        yield Object(tuple(member for member in members if member.key in required), listed)


def _name(shape: Shape, label: str) -> str:
    """After the tool, the key or the enum value."""
    match shape:
        case Constant(text):
            return str(json.loads(text)) if text.startswith('"') else text
        case Member(str(key)):
            return key
        case Object(required):
            tags = (_name(each.value, label) for each in required if isinstance(each.value, Constant))
            return next(tags, label)
        case Array():
            return f"{label}_list"
    return label
