"""The rules of a learned grammar, and forms as trees of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sempar.grammar import Grammar, Tree, Value
from sempar.languages.brackets.forms import Form, Item, Text
from sempar.languages.learned import UntaughtError

Label = tuple[str, str]
"""A form's head and bracket."""


@dataclass(frozen=True)
class Part:
    """A place in a rule: `fixed` text, a value between `quote`s, a form, or a list of forms and values."""

    kind: str
    text: str = ""


@dataclass(frozen=True)
class Rule:
    """With no `label` it is a value that stands where forms may stand too."""

    label: Label | None
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Heads:
    """How the words after some heads are read.

    After a `general` head, such as `call`, the first word is a part of the head. After a `split` one, such as
    `date`, each word is a value. Elsewhere words side by side are one value.
    """

    general: tuple[str, ...] = ()
    split: tuple[str, ...] = ()

    def regrouped(self, form: Form) -> Form:
        head, items = form.head, list(form.items)
        if head in self.general and items and isinstance(first := items[0], Text) and not first.quote:
            name, *rest = first.text.split(maxsplit=1)
            head, items[:1] = f"{head} {name}", map(Text, rest)
        return Form(head, form.bracket, tuple(new for item in items for new in self._items(head, item)))

    def _items(self, head: str, item: Item) -> Sequence[Item]:
        if isinstance(item, Form):
            return [self.regrouped(item)]
        return list(map(Text, item.text.split())) if head in self.split and not item.quote else [item]


class Rules:
    def __init__(self, rules: Mapping[str, Rule], grammar: Grammar) -> None:
        self.rules, self.grammar = rules, grammar
        self._admitted: dict[tuple[str, Label | None], list[str]] = {}
        for type_name, names in grammar.types.items():
            for name in names:
                self._admitted.setdefault((type_name, rules[name].label), []).append(name)

    def admits(self, type_name: str, label: Label) -> bool:
        return (type_name, label) in self._admitted

    def tree(self, item: Item, type_name: str) -> Tree:
        label, items = ((item.head, item.bracket), item.items) if isinstance(item, Form) else (None, (item,))
        for name in self._admitted.get((type_name, label), ()):
            parts = self.rules[name].parts
            types = (field.type for field in self.grammar.constructors[name].fields)
            if parts == (Part("list"),):
                listed = next(types)
                return Tree(name, (tuple(self.tree(child, listed) for child in items),))
            if len(parts) == len(items) and all(map(_fits, parts, items)):
                open_parts = (each for each in zip(parts, items, strict=True) if each[0].kind != "fixed")
                return Tree(name, tuple((self._value(*each, next(types)),) for each in open_parts))
        shown = item.head or item.bracket or "a form" if isinstance(item, Form) else item.text
        raise UntaughtError(f"no training pair has `{shown}` in such a place, or with such parts")

    def _value(self, part: Part, item: Item, type_name: str) -> Value:
        return item.text if part.kind == "value" and isinstance(item, Text) else self.tree(item, type_name)

    def item(self, tree: Tree) -> Item:
        rule = self.rules[tree.constructor]
        items = tuple(self._items(rule, iter(tree.fields)))
        return Form(*rule.label, items) if rule.label else items[0]

    def _items(self, rule: Rule, fields: Iterator[tuple[Value, ...]]) -> Iterator[Item]:
        for part in rule.parts:
            if part.kind == "fixed":
                yield Text(part.text)
            else:
                yield from (Text(x, part.text) if isinstance(x, str) else self.item(x) for x in next(fields))


def _fits(part: Part, item: Item) -> bool:
    if part.kind == "fixed":
        return item == Text(part.text)
    return part.kind == "form" or (isinstance(item, Text) and item.quote == part.text)
