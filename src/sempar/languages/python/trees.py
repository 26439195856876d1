"""Shapes to trees: each node takes the shortest of its forms that the grammar allows in its place."""

import ast
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from sempar.errors import ProgramError
from sempar.grammar import Constructor, Grammar, Tree, Value
from sempar.languages.base import MAX_NESTING
from sempar.languages.python.grammar import node_name
from sempar.languages.python.literals import MAX_DIGITS, PRIMITIVES
from sempar.languages.python.shapes import Shape, shape, shape_of

_UNBOUNDED = float("inf")
_REFUSALS = {
    "number": f"a number has more than {MAX_DIGITS:,} digits",
    "string": "a string holds a lone surrogate",
}


class _Form:
    """A constructor, and how it shares out a node's values among its fields."""

    def __init__(self, rule: Constructor) -> None:
        self.rule = rule
        self.least = Counter(field.name for field in rule.fields if field.cardinality in ("", "+"))
        self.most: dict[str, float] = {}
        self.shares: list[tuple[str, str, slice]] = []
        for field in rule.fields:
            taken = int(self.most.get(field.name, 0))
            is_list = field.cardinality in ("*", "+")
            self.most[field.name] = _UNBOUNDED if is_list else taken + 1
            self.shares.append((field.name, field.type, slice(taken, None if is_list else taken + 1)))

    def fits(self, fields: Mapping[str, int]) -> bool:
        return self.least.keys() <= fields.keys() and all(
            self.least[name] <= count <= self.most.get(name, 0) for name, count in fields.items()
        )


class TreeBuilder:
    def __init__(self, grammar: Grammar) -> None:
        self._forms: dict[tuple[str, str], list[_Form]] = {}
        forms = [_Form(rule) for rule in grammar.constructors.values()]
        for form in sorted(forms, key=lambda form: sum(bool(each.cardinality) for each in form.rule.fields)):
            for kind, names in grammar.types.items():
                if form.rule.name in names:
                    self._forms.setdefault((kind, node_name(form.rule.name)), []).append(form)
        self._form = lru_cache(4096)(self._shortest_form)
        self._name = lru_cache(4096)(lambda name, kind: self.build(shape("Name", id=name), kind, {}))

    def _shortest_form(
        self, kind: str, node: str, names: tuple[str, ...], counts: tuple[int, ...]
    ) -> _Form | None:
        fields = dict(zip(names, counts, strict=True))
        return next((form for form in self._forms.get((kind, node), ()) if form.fits(fields)), None)

    def build(self, root: Shape, kind: str, spellings: Mapping[str, str]) -> Tree:
        """`spellings` gives the numbers that keep an unusual spelling, such as `0xff` for `255`."""
        return self._tree(root, kind, spellings, 0)

    def _tree(self, node: Shape, kind: str, spellings: Mapping[str, str], depth: int) -> Tree:
        if depth > MAX_NESTING:
            raise ProgramError(f"it is nested more than {MAX_NESTING} deep")
        fields = {}
        for name, given in node.fields.items():
            if type(given) is not list:
                if given is not None:
                    fields[name] = [given]
            elif given:
                fields[name] = given
        form = self._form(kind, node.name, tuple(fields), tuple(map(len, fields.values())))
        if form is None:
            having = f" with {', '.join(fields)}" if fields else ""
            raise ProgramError(f"the grammar has no {node.name}{having} as {kind}")
        built = []
        for name, kind, share in form.shares:
            values: list[Value] = []
            for value in fields.get(name, ())[share]:
                if type(value) is ast.Name and depth < MAX_NESTING:  # the commonest node by far
                    values.append(self._name(value.id, kind))
                elif type(value) is str:
                    values.append(_token(value, kind, spellings))
                else:
                    child = value if type(value) is Shape else shape_of(value)
                    values.append(self._tree(child, kind, spellings, depth + 1))
            built.append(tuple(values))
        return Tree(form.rule.name, tuple(built))


def _token(text: str, primitive: str, spellings: Mapping[str, str]) -> str:
    if not PRIMITIVES[primitive](text):
        raise ProgramError(_REFUSALS.get(primitive, f"{text!r} cannot be a name here"))
    return spellings.get(text, text) if primitive == "number" else text
