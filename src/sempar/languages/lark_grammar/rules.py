"""A grammar's definitions as plain rules, compiled by Lark.

Left alone, Lark multiplies out a rule's groups and options: `a? b? (c | d)` becomes eight alternatives, each
of which a parser would have to see in training. So each group first gets a rule of its own, which
leaves the language as it is.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lark import Tree
from lark.exceptions import LarkError
from lark.grammar import NonTerminal, Rule, RuleOptions
from lark.lexer import TerminalDef
from lark.load_grammar import Grammar, _literal_to_pattern

from sempar.languages.lark_grammar.sources import Sources

MAX_RULES = 3000

_ROOT = "program.root"
_FIRST_RULE = re.compile(r"^[ \t]*[?!]*(_?[a-z]\w*)(?:\.-?\d+)?[ \t]*:", re.MULTILINE)

Arguments = Mapping[str, Any]
"""What a template's parameters stand for: symbols, and the trees of literals."""


class Repeat(NamedTuple):
    """A rule that stands for `item?`, `item*` or `item+`."""

    item: str
    operator: str


class Rules(NamedTuple):
    start: str
    alternatives: Mapping[str, list[Rule]]
    repeats: Mapping[str, Repeat]
    terminals: list[TerminalDef]
    ignored: list[str]


def compile_rules(sources: Sources) -> Rules:
    grammar = sources.load()
    _check_literals(grammar, sources)
    lifter = _Lifter(grammar, sources)
    first = _FIRST_RULE.search(sources.texts[sources.main])
    start = "start" if "start" in lifter.defined or not first else first[1]
    if start not in lifter.defined:
        raise sources.fault("", "the grammar has no rule")
    lifter.lift(start)
    try:
        terminals, rules, ignored = Grammar(lifter.lifted, grammar.term_defs, grammar.ignore).compile(
            [_ROOT], ()
        )
    except (LarkError, ValueError) as error:
        if isinstance(getattr(error, "orig_exc", None), MemoryError | RecursionError):
            raise error.orig_exc from None  # type: ignore[union-attr]
        cause = str(getattr(error, "orig_exc", error)).partition("\n")[0]
        named = re.search(r"\(([\w.]+)", cause)
        raise sources.fault(named[1] if named else "", cause) from None
    alternatives: dict[str, list[Rule]] = {}
    for rule in rules:
        alternatives.setdefault(rule.origin.name, []).append(rule)
    compiled = Rules(_ROOT, alternatives, lifter.repeats, terminals, ignored)
    _check_terminals(compiled, sources)
    _check_endings(compiled, sources)
    return compiled


class _Lifter:
    """Rewrites the rules that the start reaches, so that an alternative is a row of symbols."""

    def __init__(self, grammar: Grammar, sources: Sources) -> None:
        self.sources = sources
        self.defined: dict[str, Any] = {str(name): rest for name, *rest in grammar.rule_defs}
        self.lifted: list[Any] = []
        self.repeats: dict[str, Repeat] = {}
        self._names: dict[tuple[str, tuple[Any, ...]], str] = {}
        self._pending: list[tuple[str, tuple[Any, ...]]] = []
        self._current = ""

    def lift(self, start: str) -> None:
        # Lark's Earley parser fails if two alternatives of its start rule end on either side of a space.
        self._add(_ROOT, [[self._use(start, ())]])
        for name, given in self._pending:
            self._current = name
            parameters, body, options = self.defined[name]
            if len(given) != len(parameters):
                raise self.sources.fault(name, f"the template {name} takes {len(parameters)} arguments")
            rows = self._rows(body, dict(zip(parameters, given, strict=True)))
            self._add(self._names[name, given], rows, RuleOptions(priority=options.priority))

    def _use(self, name: str, given: tuple[Any, ...]) -> NonTerminal:
        if name not in self.defined or self.defined[name][1] is None:
            raise self.sources.fault(name, f"the rule {name} has no definition")
        if (name, given) not in self._names:
            self._names[name, given] = f"{name}.t{len(self._names)}" if given else name
            self._pending.append((name, given))
        return NonTerminal(self._names[name, given])

    def _add(self, name: str, rows: list[list[Any]], options: RuleOptions | None = None) -> NonTerminal:
        if len(self.lifted) >= MAX_RULES:
            cause = f"with its groups and templates written out, the grammar has over {MAX_RULES:,} rules"
            raise self.sources.fault(self._current, cause)
        body = Tree("expansions", [Tree("expansion", row) for row in rows])
        self.lifted.append((name, [], body, options or RuleOptions()))
        return NonTerminal(name)

    def _fresh_name(self) -> str:
        return f"{self._current}.{len(self.lifted)}"

    def _group(self, tree: Any, arguments: Arguments) -> NonTerminal:
        rows = self._rows(tree, arguments)
        return self._add(self._fresh_name(), rows)

    def _rows(self, tree: Any, arguments: Arguments) -> list[list[Any]]:
        if tree.data == "expansions":
            return [row for child in tree.children for row in self._rows(child, arguments)]
        if tree.data == "alias":
            return self._rows(tree.children[0], arguments)
        items = tree.children if tree.data == "expansion" else [tree]
        return [[self._symbol(item, arguments) for item in items]]

    def _symbol(self, tree: Any, arguments: Arguments) -> Any:
        if tree.data == "value":
            value = self._value(tree, arguments)
            is_named = isinstance(value, NonTerminal) and value.name in self.defined
            return self._use(value.name, ()) if is_named else value
        if tree.data == "expansions":
            return self._group(tree, arguments)
        item, name = self._group(tree.children[0], arguments), self._fresh_name()
        operator = "?" if tree.data == "maybe" else str(tree.children[1])
        if operator == "~":
            return self._add(name, [[Tree("expr", [item, *tree.children[1:]])]])
        self.repeats[name] = Repeat(item.name, operator)
        more = [NonTerminal(name), item]
        return self._add(name, {"?": [[item], []], "*": [more, []], "+": [more, [item]]}[operator])

    def _value(self, tree: Any, arguments: Arguments) -> Any:
        value: Any = tree.children[0]
        if not isinstance(value, Tree):
            return arguments.get(value.name, value)
        if value.data != "template_usage":
            return value
        template: Any = value.children[0]
        given = value.children[1:]
        name = getattr(arguments.get(template.name), "name", template.name)
        return self._use(name, tuple(self._value(each, arguments) for each in given))


def _subtrees(grammar: Grammar, *kinds: str) -> Iterator[Any]:
    bodies = [body for _, _, body, _ in grammar.rule_defs] + [body for _, (body, _) in grammar.term_defs]
    for body in filter(None, bodies):
        yield from body.find_pred(lambda tree: tree.data in kinds)


def _check_literals(grammar: Grammar, sources: Sources) -> None:
    """Lark finds these mistakes later, when it no longer knows where they are."""
    for name, (body, _) in grammar.term_defs:
        if body and any(body.find_data("alias")):
            raise sources.fault(name, f"{name} is a terminal, so it cannot have an alias")
    for literal in (token for tree in _subtrees(grammar, "literal", "range") for token in tree.children):
        try:
            re.compile(_literal_to_pattern(literal).to_regexp())
        except (LarkError, re.error, OverflowError) as error:
            # A back-reference may be to a group in another part of the terminal.
            if not re.match("invalid group reference|unknown group name", cause := getattr(error, "msg", "")):
                raise sources.fault(literal, f"{literal[:60]} is not valid: {cause or error}") from None
    for span in _subtrees(grammar, "range"):
        first, last = (_literal_to_pattern(end).value for end in span.children)
        if len(first) != 1 or len(last) != 1 or first > last:
            raise sources.fault(span.children[0], "a range goes from one character up to another")


def _check_terminals(rules: Rules, sources: Sources) -> None:
    defined = {terminal.name for terminal in rules.terminals}
    used = (symbol for each in rules.alternatives.values() for rule in each for symbol in rule.expansion)
    for name in [symbol.name for symbol in used if symbol.is_term] + rules.ignored:
        if name not in defined:
            cause = f"{name} is only declared, so it needs a post-lexer, which a grammar file cannot hold"
            raise sources.fault(name, cause)
    for terminal in rules.terminals:
        shown = terminal.pattern.raw or "%ignore" if terminal.name.startswith("__") else terminal.name
        try:
            re.compile(terminal.pattern.to_regexp())
        except (re.error, OverflowError) as error:
            raise sources.fault(shown, f"{shown} is not valid: {error}") from None
        if terminal.pattern.min_width == 0:
            raise sources.fault(shown, f"{shown} can match nothing at all, which Lark does not allow")


def _check_endings(rules: Rules, sources: Sources) -> None:
    endless = dict(reversed(list(rules.alternatives.items())))  # The rule at fault is the last that is used.

    def ends(rule: Rule) -> bool:
        return not any(symbol.name in endless for symbol in rule.expansion)

    while ending := [name for name, alternatives in endless.items() if any(map(ends, alternatives))]:
        for name in ending:
            del endless[name]
    if endless:
        name = next(iter(endless)).partition(".")[0]
        raise sources.fault(
            name, f"no text matches the rule {name}: each of its alternatives recurs for ever"
        )
