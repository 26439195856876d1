"""The relations that queries speak of, derived from the facts."""

from collections import defaultdict
from collections.abc import Set
from typing import Any

from sempar.execution.geoquery.facts import Facts

Row = tuple[Any, ...]
"""Its values are numbers, names, and entities. An entity is a tuple such as `("cityid", "austin", "tx")`."""

ENTITY_ARITIES = {"cityid": 2} | dict.fromkeys(
    ["stateid", "riverid", "lakeid", "mountainid", "placeid", "countryid"], 1
)
MEASURES = ("population", "area", "len", "elevation", "density", "size")

_KINDS = ("state", "city", "river", "lake", "mountain", "place", "country")
_PAIRS = ("capital", "loc", "traverse", "next_to", "high_point", "low_point", *MEASURES)
_COMPARISONS = (("higher", "lower", "elevation"), ("longer", "shorter", "len"))
_SIZES = {"state": "area", "lake": "area", "city": "population", "river": "len", "place": "elevation"}
_MAJOR_ABOVE = {"city": 150_000, "river": 750, "lake": 5_000}

_USA = ("countryid", "usa")
_DAVIDSON = ("placeid", "mount davidson")
# The benchmark's answers assume these, though its fact file lacks them.
_EXTRAS: list[Row] = [
    ("traverse", ("riverid", "colorado"), ("cityid", "austin", "tx")),
    ("high_point", ("stateid", "district of columbia"), ("cityid", "tenleytown", "dc")),
    ("area", ("cityid", "seattle", "wa"), 369.2),
    ("loc", _DAVIDSON, ("cityid", "san francisco", "ca")),
    ("elevation", _DAVIDSON, 282.0),
    ("high_point", _USA, ("placeid", "mount mckinley")),
    ("low_point", _USA, ("placeid", "death valley")),
]


class World:
    """`relations` holds the rows of each predicate by its name and arity; `entities` is all that exists."""

    def __init__(self, facts: Facts) -> None:
        self.relations: dict[tuple[str, int], set[Row]] = {
            **{(name, 1): set() for name in (*_KINDS, "capital", "major")},
            **{(name, 2): set() for name in _PAIRS},
        }
        for extra in _EXTRAS:
            self._add(*extra)
        self._add_settlements(facts)
        self._add_nature(facts)
        self._add_derived()
        self.entities: Set[Any] = {row[0] for name in (*_KINDS, "capital") for row in self.relations[name, 1]}

    def measure(self, name: str) -> dict[Any, list[float]]:
        """Each entity's values, of which a place may have several."""
        values = defaultdict(list)
        for entity, value in self.relations[name, 2]:
            values[entity].append(value)
        return dict(values)

    def _add(self, name: str, *row: Any) -> None:
        self.relations[name, len(row)].add(row)

    def _entity(self, kind: str, names: list[str], states: list[str], **measures: float) -> Row:
        entity = (f"{kind}id", *names)
        self._add(kind, entity)
        for state in states:
            self._add("loc", entity, ("stateid", state))
        if kind != "country":
            self._add("loc", entity, _USA)
        for measure, value in measures.items():
            self._add(measure, entity, value)
        return entity

    def _add_settlements(self, facts: Facts) -> None:
        for name, population, area in facts["country"]:
            self._entity("country", [name], [], population=population, area=area)
        for name, code, seat, population, area, _, *cities in facts["state"]:
            state = self._entity("state", [name], [], population=population, area=area)
            capital = ("cityid", seat, code)
            self._add("capital", capital)
            self._add("capital", state, capital)
            self._add("loc", capital, state)
            for city in cities:
                self._entity("city", [city, code], [name])
        for state_name, code, name, population in facts["city"]:
            self._entity("city", [name, code], [state_name], population=population)
        for name, _, neighbours in facts["border"]:
            for neighbour in neighbours:
                self._add("next_to", ("stateid", name), ("stateid", neighbour))

    def _add_nature(self, facts: Facts) -> None:
        for name, length, states in facts["river"]:
            river = self._entity("river", [name], states, len=length)
            for region in (_USA, *(("stateid", state) for state in states)):
                self._add("traverse", river, region)
        for name, area, states in facts["lake"]:
            self._entity("lake", [name], states, area=area)
        for state, _, name, elevation in facts["mountain"]:
            self._entity("mountain", [name], [state], elevation=elevation)
        for state, _, high, top, low, bottom in facts["highlow"]:
            for point, name, elevation in (("high_point", high, top), ("low_point", low, bottom)):
                place = self._entity("place", [name], [state], elevation=elevation)
                self._add(point, ("stateid", state), place)

    def _add_derived(self) -> None:
        relations = self.relations
        touching = relations["next_to", 2] | relations["traverse", 2]
        relations["next_to", 2] = touching | {(b, a) for a, b in touching}
        areas = self.measure("area")
        for entity, population in relations["population", 2]:
            for area in filter(None, areas.get(entity, [])):
                self._add("density", entity, population / area)
        for kind, measure in _SIZES.items():
            for entity, value in relations[measure, 2]:
                if (entity,) in relations[kind, 1]:
                    self._add("size", entity, value)
                    if kind in _MAJOR_ABOVE and value > _MAJOR_ABOVE[kind]:
                        self._add("major", entity)
        for more, less, measure in _COMPARISONS:
            rows = relations[measure, 2]
            relations[more, 2] = {(a, b) for a, x in rows for b, y in rows if x > y}
            relations[less, 2] = {(b, a) for a, b in relations[more, 2]}
