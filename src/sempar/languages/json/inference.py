"""A schema for the values of the training pairs.

All that stands under one key has one definition, wherever the key is. So what nests in the pairs may nest
deeper. A tool that many pairs show takes only the arguments that it has there; a rare one takes any tool's.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sempar.languages.learned import is_said, mostly

Schema = dict[str, Any]

_ROOT, _ANY_KEY = "root", "*"
_SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}
_SURE = 5
"""A key that this many objects have, with no exception, is required."""
_WELL_SHOWN = 20


class Seen(NamedTuple):
    value: Any
    utterance: str


def infer_schema(programs: Sequence[Seen]) -> Schema:
    places: dict[str, list[Seen]] = defaultdict(list)
    for each in programs:
        _gather(each, _ROOT, places, frozenset())
    # Once it is known which objects have free keys, their values are gathered in one place.
    maps = frozenset(place for place, seen in places.items() if _is_map(seen))
    places.clear()
    for each in programs:
        _gather(each, _ROOT, places, maps)
    names = {place: {"$ref": f"#/$defs/{number}"} for number, place in enumerate(places)}
    definitions = {
        str(number): {"anyOf": _alternatives(place, seen, names, place in maps)}
        for number, (place, seen) in enumerate(places.items())
    }
    return {**names[_ROOT], "$defs": definitions}


def _items(place: str) -> str:
    """A list of calls holds what may also stand alone."""
    return place if place == _ROOT else f"{place}[]"


def _gather(seen: Seen, place: str, places: dict[str, list[Seen]], maps: frozenset[str]) -> None:
    places[place].append(seen)
    if isinstance(seen.value, list):
        for item in seen.value:
            _gather(Seen(item, seen.utterance), _items(place), places, maps)
    elif isinstance(seen.value, dict):
        for key, item in seen.value.items():
            _gather(
                Seen(item, seen.utterance), place + _ANY_KEY if place in maps else f".{key}", places, maps
            )


def _is_map(seen: Sequence[Seen]) -> bool:
    """Whether the keys are themselves taken from the utterances, as in {"apples": 3}."""
    keys = [(key, utterance) for value, utterance in seen if isinstance(value, dict) for key in value]
    once = [count == 1 for count in Counter(key for key, _ in keys).values()]
    return sum(once) >= _SURE and sum(is_said(*each) for each in keys) >= 0.9 * len(keys)


def _alternatives(place: str, seen: Sequence[Seen], names: dict[str, Schema], is_map: bool) -> list[Schema]:
    kinds = dict.fromkeys(_SCALARS[type(value)] for value, _ in seen if type(value) in _SCALARS)
    found: list[Schema] = [{"type": kind} for kind in kinds]
    if objects := [each for each in seen if isinstance(each.value, dict)]:
        free = {"type": "object", "additionalProperties": names.get(place + _ANY_KEY)}
        found += [free] if is_map else _objects(objects, names)
    if lists := [value for value, _ in seen if isinstance(value, list)]:
        items: Any = names.get(_items(place), False)
        if place == _ROOT:
            inner = [Seen(item, "") for each in lists for item in each]
            kept = {
                _SCALARS.get(type(value)) or ("object" if isinstance(value, dict) else "array")
                for value, _ in inner
            }
            items = items if "array" in kept else {"anyOf": [each for each in found if each["type"] in kept]}
        found.append({"type": "array", "items": items, "minItems": int(all(lists))})
    return found


def _objects(seen: Sequence[Seen], names: dict[str, Schema]) -> list[Schema]:
    """One alternative, or one for each value of a key that says what kind of object it is."""
    counts = Counter(key for value, _ in seen for key in value)
    required = [key for key, count in counts.items() if count == len(seen) >= _SURE]
    properties = {key: names[f".{key}"] for key in counts}
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    if (tag := next((key for key in required if _is_tag(key, seen)), None)) is None:
        return [schema]
    kinds = defaultdict(list)
    for value, _ in seen:
        kinds[value[tag]].append(value)
    return [
        {**schema, "properties": {**_narrowed(properties, own, names), tag: {"const": kind}}}
        for kind, own in kinds.items()
    ]


def _narrowed(properties: Schema, objects: Sequence[dict[str, Any]], names: dict[str, Schema]) -> Schema:
    """With only the keys that the objects of one kind have, and that the objects within them have."""
    if len(objects) < _WELL_SHOWN:
        return properties
    narrowed = {}
    for key, schema in properties.items():
        if values := [each[key] for each in objects if key in each]:
            narrowed[key] = schema
            if all(isinstance(value, dict) for value in values) and f".{key}{_ANY_KEY}" not in names:
                inner = {name: names[f".{name}"] for value in values for name in value}
                narrowed[key] = {"type": "object", "properties": inner, "additionalProperties": False}
    return narrowed


def _is_tag(key: str, seen: Sequence[Seen]) -> bool:
    if not all(isinstance(value[key], str) for value, _ in seen):
        return False
    said = [is_said(value[key], utterance) for value, utterance in seen]
    return 2 * len({value[key] for value, _ in seen}) <= len(seen) and not mostly(said)
