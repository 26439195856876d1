"""The ASDL grammar of a Lark grammar, and how each of its constructors is written.

An action is spent only where there is a choice. Fixed text takes none, a rule with one alternative becomes
part of its user, an alternative that only names a rule takes in that rule's constructors, and `?`, `*` and
`+` become a field's cardinality.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lark.grammar import Rule, Symbol

from sempar.languages.lark_grammar.rules import Repeat, Rules
from sempar.languages.lark_grammar.terminals import Spelling, Terminal

_MAX_INLINED = 12  # Without a limit, rules that each use the next one twice would double at every step.


class Fixed(NamedTuple):
    """Text that is always written. Only white space can be `optional`, which leaves it to the printer."""

    text: str
    optional: bool = False


class Hole(NamedTuple):
    """A field, with the text that goes around each of its values."""

    type: str
    cardinality: str = ""
    before: tuple[Fixed, ...] = ()
    after: tuple[Fixed, ...] = ()


Form = tuple[Fixed | Hole, ...]


class Forms:
    """`constructors` has each one's form, and `builds` the rules that apply one.

    `spellings` are the primitive types. `styles` gives those of each terminal: where it has several,
    the terminal is a type, and each style's constructor is its name in upper case.
    """

    def __init__(self, rules: Rules, terminals: Mapping[str, Terminal]) -> None:
        self.constructors: dict[str, Form] = {}
        self.builds: dict[Rule, str] = {}
        self.spellings: dict[str, Spelling] = {}
        self.styles: dict[str, list[str]] = {}
        self.blank_repeats: set[str] = set()
        self._rules, self._terminals = rules, terminals
        self._types: dict[str, list[str]] = {}
        self._forms: dict[str, Form] = {}
        self._open: set[str] = set()
        self._pending: list[tuple[str, str]] = []
        self._type(rules.start)
        for name, kind in self._pending:
            self._types[kind] = [self._alternative(rule, kind) for rule in rules.alternatives[name]]

    def asdl(self) -> str:
        def written(name: str) -> str:
            holes = [part for part in self.constructors.get(name, ()) if isinstance(part, Hole)]
            fields = ", ".join(f"{hole.type}{hole.cardinality} f{n}" for n, hole in enumerate(holes))
            return f"{name}({fields})" if fields else name

        return "\n".join(f"{kind} = {' | '.join(map(written, names))}" for kind, names in self._types.items())

    def _type(self, name: str) -> Form:
        """Gives the rule a type of its own."""
        kind = _identifier(name.partition(".")[0], len(self._types))
        self._types[kind] = []
        self._pending.append((name, kind))
        self._forms[name] = (Hole(kind),)
        return self._forms[name]

    def _alternative(self, rule: Rule, kind: str) -> str:
        form = self._row(rule.expansion)
        match form:
            case (Hole(other, "", (), ()),) if other in self._types:
                return other
        name = self.builds[rule] = f"{kind.capitalize()}_{rule.order}"
        self.constructors[name] = form
        return name

    def _row(self, symbols: Sequence[Symbol]) -> Form:
        return tuple(part for symbol in symbols for part in self._form(symbol.name))

    def _form(self, name: str) -> Form:
        """What a symbol adds to the form of a rule that uses it."""
        if name in self._forms:
            return self._forms[name]
        if name in self._terminals:
            form = self._terminal(self._terminals[name])
        elif name in self._rules.repeats:
            form = self._repeat(name, self._rules.repeats[name])
        elif name in self._open or len(self._rules.alternatives[name]) > 1:
            return self._type(name)
        else:
            self._open.add(name)
            form = self._row(self._rules.alternatives[name][0].expansion)
            if name not in self._forms and len(form) > _MAX_INLINED:
                return self._type(name)
        return self._forms.setdefault(name, form)

    def _repeat(self, name: str, repeat: Repeat) -> Form:
        form = self._form(repeat.item)
        fixed = [part for part in form if isinstance(part, Fixed)]
        if len(fixed) == len(form) and not any(part.text.strip() for part in fixed):
            self.blank_repeats.add(name)
            return tuple(Fixed(part.text, part.optional or repeat.operator != "+") for part in fixed)
        holes = [(place, part) for place, part in enumerate(form) if isinstance(part, Hole)]
        if len(holes) != 1 or holes[0][1].cardinality:
            self._type(repeat.item)
            return self._repeat(name, repeat)
        ((place, hole),) = holes
        return (Hole(hole.type, repeat.operator, tuple(fixed[:place]), tuple(fixed[place:])),)

    def _terminal(self, terminal: Terminal) -> Form:
        if terminal.fixed is not None:
            return (Fixed(terminal.fixed),)
        holes = []
        for spelling in terminal.spellings():
            primitive = _identifier(terminal.name, len(self.spellings)) + "_token"
            self.spellings[primitive] = spelling
            holes.append(
                Hole(primitive, "" if not spelling.is_phrase else "*" if spelling.takes("") else "+")
            )
        self.styles[terminal.name] = [hole.type for hole in holes]
        if len(holes) == 1:
            return (holes[0],)
        kind = _identifier(terminal.name, len(self._types))
        self._types[kind] = [hole.type.upper() for hole in holes]
        self.constructors |= {hole.type.upper(): (hole,) for hole in holes}
        return (Hole(kind),)


def _identifier(name: str, number: int) -> str:
    """An ASDL type's name. The number keeps it apart from all others."""
    letters = "".join(filter(lambda character: character.isascii() and character.isalpha(), name))
    return f"{letters.lower() or 'token'}{number}"
