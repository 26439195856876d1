"""A schema as a list of plain cases, with `$ref`, `allOf`, `anyOf` and `oneOf` worked out.

A case may admit more than the schema does, but never less.
"""

from collections.abc import Mapping
from typing import Any

from sempar.errors import SemparError
from sempar.languages.json.keywords import resolved

Case = Mapping[str, Any]

MAX_CASES = 2_000
_ANY = ("string", "number", "boolean", "null", "object", "array")


def cases_of(schema: Any, root: Any) -> list[Case]:
    if isinstance(schema, bool):
        return [{}] * schema
    joined = ("$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions")
    cases: list[Case] = [{key: value for key, value in schema.items() if key not in joined}]
    demands = [[resolved(schema["$ref"], root)]] if "$ref" in schema else []
    demands += [[each] for each in schema.get("allOf", ())]
    demands += [schema[key] for key in ("anyOf", "oneOf") if key in schema]
    for options in demands:
        others = [case for option in options for case in cases_of(option, root)]
        if len(cases) * len(others) > MAX_CASES:
            raise SemparError(f"a part of it has more than {MAX_CASES:,} alternatives")
        cases = [_both(case, other) for case in cases for other in others]
    return cases


def types_of(case: Case) -> list[str]:
    if "type" in case:
        return [case["type"]] if isinstance(case["type"], str) else list(case["type"])
    return ["object"] if "properties" in case else ["array"] if "items" in case else list(_ANY)


def constants_of(case: Case) -> list[Any] | None:
    """The values of its `const` or `enum`, if it has one."""
    return [case["const"]] if "const" in case else case.get("enum")


def _both(one: Case, other: Case) -> Case:
    both = {**other, **one}
    if "type" in one and "type" in other:
        first, second = (types_of(each) + ["integer"] * ("number" in types_of(each)) for each in (one, other))
        both["type"] = [kind for kind in first if kind in second]
        if "number" in both["type"]:
            both["type"].remove("integer")
    if "required" in one and "required" in other:
        both["required"] = [*one["required"], *other["required"]]
    if "properties" in one and "properties" in other:
        both["properties"] = {**other["properties"], **one["properties"]} | {
            key: {"allOf": [own, other["properties"][key]]}
            for key, own in one["properties"].items()
            if other["properties"].get(key, own) != own
        }
    if "prefixItems" in both and "prefixItems" not in one and "items" in one:
        both["items"] = other.get("items", True)
    return both
