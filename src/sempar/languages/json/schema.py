"""A user's schema or tools: reading them, and saying why a value breaks them."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from sempar.errors import SemparError, list_nearest
from sempar.languages.base import SchemaSource
from sempar.languages.json.cases import Case, cases_of, constants_of, types_of
from sempar.languages.json.compiling import compile_schema
from sempar.languages.json.hints import find_layout
from sempar.languages.json.keywords import ignored_keywords, modernised
from sempar.languages.json.tools import Tool, plain_schema, tools_in
from sempar.languages.json.values import is_call
from sempar.progress import log
from sempar.values.conversation import spell_out
from sempar.values.lists import NameList, index_names

_CHOICES_SAID = 6
_AS_JSON = "save the tools, or the JSON Schema, as one JSON document"
MAX_SCHEMA_BYTES = 8 * 2**20


class Schema:
    """With `tools`, a program is a call, a list of calls, or null. `root` is the JSON Schema of programs."""

    def __init__(self, document: Any) -> None:
        from sempar.languages.json.validation import make_validator

        self.document = document
        self.tools = {tool.name: tool for tool in tools_in(document) or ()}
        self.root = _of_calls(list(self.tools.values())) if self.tools else _checked(document, "#", "it")
        self.ignored = ignored_keywords(self.root)
        self._validators = [make_validator(self.root, any_name) for any_name in (False, True)]
        self._of_tools: dict[tuple[str, bool], Any] = {}
        self._known_cases: dict[str, list[Case]] = {}

    @classmethod
    def read(cls, source: SchemaSource, origin: str = "schema") -> Self:
        """Warns of the keywords that have no effect."""
        origin = str(source) if isinstance(source, str | Path) else origin
        try:
            text = _bytes_of(source)
            if len(text) > MAX_SCHEMA_BYTES:
                raise SemparError(f"it is over the limit of {MAX_SCHEMA_BYTES // 2**20} MiB")
            self = cls(_unwrapped(json.loads(text)))
            compile_schema(self.root)
        except json.JSONDecodeError as error:
            raise SemparError(f"{origin}:{error.lineno}: not valid JSON: {error.msg}; {_AS_JSON}") from None
        except UnicodeDecodeError:
            raise SemparError(f"{origin}: not UTF-8 text; {_AS_JSON}") from None
        except RecursionError:
            raise SemparError(f"{origin}: it nests too deeply, or is defined by itself alone") from None
        except IsADirectoryError:
            raise SemparError(f"{origin}: it is a folder: give the JSON file in it") from None
        except OSError as error:
            raise SemparError(f"{origin}: {error.strerror}") from None
        except (SemparError, ValueError, TypeError) as error:
            raise SemparError(f"{origin}: {error}") from None
        if self.ignored:
            log.warning("%s: these cannot be honoured, and are ignored: %s", origin, ", ".join(self.ignored))
        return self

    def guidance(self, abridged: Any = None) -> str:
        described = json.dumps(abridged or self.document, ensure_ascii=False)
        if not self.tools:
            return f"Write JSON that fits this schema:\n\n{described}"
        return (
            'Write a call of a tool as JSON, {"name": ..., "arguments": {...}}, a list of such calls, '
            f"or null if no tool fits. The tools are:\n\n{described}"
        )

    def arguments(self, tool: str) -> Any:
        """The part of `root` for what the tool takes."""
        return self.root["$defs"][str(list(self.tools).index(tool))]

    def fault(self, value: Any, any_name: bool = False) -> str | None:
        """Why the value breaks the schema, if it does. A call may lack arguments: see `list_missing`."""
        if not self.tools:
            return _fault(self._validators[any_name], value, "")
        calls = [] if value is None else value if isinstance(value, list) and value else [value]
        return next(filter(None, (self._call_fault(call, any_name) for call in calls)), None)

    def list_missing(self, call: Mapping[str, Any]) -> list[str]:
        """The required arguments that a call lacks, and that only the user can give."""
        return [key for key, defaults in self._list_absent(call) if not defaults]

    def fill_defaults(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """The call with the required arguments that have a `default`, or that may be null."""
        filled = {key: defaults[0] for key, defaults in self._list_absent(call) if defaults}
        return {**call, "arguments": {**call["arguments"], **filled}}

    def _list_absent(self, call: Mapping[str, Any]) -> list[tuple[str, list[Any]]]:
        """Each required argument that is absent, with any defaults, by the nearest case of the schema."""

        def list_defaults(schema: Any) -> list[Any]:
            cases = cases_of(schema, self.root)
            nulls = [
                x
                for x in cases
                if "type" in x and "null" in types_of(x) and None in (x.get("enum") or [None])
            ]
            return [x["default"] for x in cases if x.get("default") is not None] + [None] * bool(nulls)

        absent = (
            [
                (key, list_defaults(case.get("properties", {}).get(key, True)))
                for key in case.get("required", ())
                if key not in call["arguments"]
            ]
            for case in self._cases(call["name"])
        )
        return min(absent, key=lambda own: (sum(not x for _, x in own), len(own)), default=[])

    def word_question(self, tool: str, arguments: Sequence[str]) -> str:
        """Asks the user for arguments of a call, by their names, their descriptions and any few choices."""
        questions = []
        for key in arguments:
            schema = self.properties(tool).get(key)
            described = str(schema.get("description") or "") if isinstance(schema, Mapping) else ""
            note = re.split(r"(?<=[.!?])\s|\n", described.strip())[0].rstrip(".")[:120]
            if 1 < len(choices := self.list_enum(schema) if schema else ()) <= _CHOICES_SAID:
                note = ", ".join(map(spell_out, choices[:-1])) + f" or {spell_out(choices[-1])}"
            name = spell_out(key)
            helps = note and note.lower() != name and not find_layout(note)  # any layout is understood
            questions.append(f"the {name} ({note})" if helps else f"the {name}")
        return f"Please tell me {' and '.join(filter(None, [', '.join(questions[:-1]), questions[-1]]))}."

    def properties(self, tool: str) -> dict[str, Any]:
        """The schema of each argument that the tool takes."""
        return {key: each for case in self._cases(tool) for key, each in case.get("properties", {}).items()}

    def list_enum(self, schema: Any) -> tuple[str, ...]:
        """The strings that a part of the schema allows, alone or in a list, if it allows no others."""
        cases = [
            x
            for case in cases_of(schema, self.root)
            for x in (cases_of(case["items"], self.root) if "items" in case else [case])
        ]
        if any(constants_of(case) is None and "string" in types_of(case) for case in cases):
            return ()
        return tuple(x for case in cases for x in constants_of(case) or () if isinstance(x, str))

    @cached_property
    def enums(self) -> list[tuple[str, NameList]]:
        """The list of each `tool.argument` that takes only some strings."""
        arguments = ((f"{tool}.{key}", x) for tool in self.tools for key, x in self.properties(tool).items())
        return [(key, index_names(names)) for key, schema in arguments if (names := self.list_enum(schema))]

    def _cases(self, tool: str) -> list[Case]:
        if tool not in self._known_cases and tool in self.tools:
            self._known_cases[tool] = list(cases_of(self.arguments(tool), self.root))
        return self._known_cases.get(tool, [])

    def _call_fault(self, call: Any, any_name: bool) -> str | None:
        if not is_call(call):
            return 'a call is {"name": ..., "arguments": {...}}'
        if (name := call["name"]) not in self.tools:
            return f"no tool is named {name}; choose from {list_nearest(name, self.tools)}"
        if (name, any_name) not in self._of_tools:
            self._of_tools[name, any_name] = self._validators[any_name].evolve(schema=self.arguments(name))
        return _fault(self._of_tools[name, any_name], call["arguments"], name)


def read_tools(source: SchemaSource) -> Schema:
    """The tools that came with a request. An app sends the same ones each time, so they are read once."""
    if isinstance(source, str | Path):
        raise SemparError('"tools" must be the tools themselves, and not the name of a file')
    return _read_tools(_bytes_of(source))


@lru_cache(maxsize=16)
def _read_tools(text: bytes) -> Schema:
    document = json.loads(text)
    schema = Schema.read(document, "tools") if document else Schema({})
    if document and not schema.tools:
        raise SemparError('"tools" must be a list of tools')
    return schema


def _is_lack(error: Any) -> bool:
    """Whether it says only that an argument is missing, perhaps within one of several cases."""
    if error.validator == "required":
        return not error.absolute_path
    cases = groupby(error.context or (), lambda inner: inner.relative_schema_path[0])
    return any(all(map(_is_lack, own)) for _, own in cases)


def _fault(validator: Any, value: Any, tool: str) -> str | None:
    from jsonschema.exceptions import best_match

    try:
        error = best_match(x for x in validator.iter_errors(value) if not (tool and _is_lack(x)))
    except (RecursionError, OverflowError):
        return "it is too deep or too large to check"
    if error is None:
        return None
    place = ".".join(map(str, [tool, *error.absolute_path])).lstrip(".")
    cause = error.message[:300]
    if error.validator == "additionalProperties" and (keys := error.schema.get("properties")):
        cause += (
            f"; it takes {list_nearest(str(next((x for x in error.instance if x not in keys), '')), keys)}"
        )
    return f"{place}: {cause}" if place else cause


def _bytes_of(source: SchemaSource) -> bytes:
    if isinstance(source, str | Path):
        with Path(source).open("rb") as file:
            return file.read(MAX_SCHEMA_BYTES + 1)
    if isinstance(source, type) and issubclass(source, BaseModel):
        return json.dumps(source.model_json_schema()).encode()
    return json.dumps(source, default=_model_as_tool).encode()


def _model_as_tool(model: Any) -> dict[str, Any]:
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise SemparError(f"{model!r} is neither JSON nor a pydantic model")
    schema = model.model_json_schema()
    return {"name": model.__name__, "description": schema.get("description"), "parameters": schema}


def _unwrapped(document: Any) -> Any:
    """A whole request is cut down to its tools, so that a model keeps nothing else of it."""
    match document:
        case {"json_schema": {"schema": schema}} | {"name": str(), "schema": schema}:
            return schema  # OpenAI's structured outputs
    tools = tools_in(document)
    return [tool._asdict() for tool in tools] if tools else plain_schema(document)


def _checked(schema: Any, base: str, subject: str) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError

    if not isinstance(schema, Mapping):
        raise SemparError("it is neither a JSON Schema nor a list of tools")
    modern: dict[str, Any] = modernised(schema, base)
    try:
        Draft202012Validator.check_schema(modern, format_checker=None)  # type: ignore[arg-type]
    except SchemaError as error:
        place = ".".join(map(str, error.absolute_path))
        raise SemparError(f"{subject} is not a valid JSON Schema: {place}: {error.message[:300]}") from None
    return modern


def _of_calls(tools: Sequence[Tool]) -> dict[str, Any]:
    definitions, calls = {}, []
    for number, tool in enumerate(tools):
        own = _checked(tool.parameters, f"#/$defs/{number}", f"what {tool.name} takes")
        # A function takes only the arguments that it names.
        closed = {} if own.keys() & {"$ref", "allOf", "anyOf", "oneOf"} else {"additionalProperties": False}
        definitions[str(number)] = {"type": "object", **closed, **own}
        properties = {"name": {"const": tool.name}, "arguments": {"$ref": f"#/$defs/{number}"}}
        calls.append({"properties": properties, "required": [*properties], "additionalProperties": False})
    several = {"type": "array", "items": {"anyOf": calls}, "minItems": 1}
    return {"anyOf": [*calls, several, {"type": "null"}], "$defs": definitions}
