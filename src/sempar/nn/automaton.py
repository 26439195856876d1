"""A grammar's transition tables as arrays."""

from collections.abc import Sequence, Set
from functools import cache

import numpy as np

from sempar.grammar import DONE, TransitionSystem
from sempar.languages import Language
from sempar.nn.vocabulary import Symbols


class Automaton:
    """By state: `field`, `primitive` (0 if composite), and `mask_row` in the few (kinds, symbols) `masks`.

    `first` has the state that a symbol pushes, if it pushes any. Only the first `rule_count` are no tokens.
    """

    def __init__(
        self,
        language: Language,
        system: TransitionSystem,
        symbols: Symbols,
        tokens: Sequence[Set[str]] | None = None,
    ) -> None:
        """`tokens` gives each field its own. Without it, a field takes all that the language accepts."""
        self.states, self.start, self.field_count = system.states, system.start, system.field_count
        self.symbol_count, self.rule_count = len(symbols), len(symbols) - len(symbols.tokens)
        rules = symbols.actions[: self.rule_count]
        self.first = {
            symbol: pushed
            for symbol, (_, name) in enumerate(rules)
            if (pushed := system.first.get(name, DONE)) != DONE
        }
        primitives = {name: index for index, name in enumerate(language.grammar.primitives, 1)}
        self.field = np.array([state.field for state in system.states])
        self.primitive = np.array([primitives.get(state.type, 0) for state in system.states])

        @cache
        def accepted(type_name: str) -> frozenset[str]:
            return frozenset(token for token in symbols.tokens if language.accepts(type_name, token))

        rows: dict[tuple[str, bool, frozenset[str]], int] = {}
        masks, mask_row = list[list[bool]](), []
        for index, state in enumerate(system.states):
            own = frozenset[str]()
            if state.type not in language.grammar.types:
                own = accepted(state.type) if tokens is None else frozenset(tokens[state.field])
            mask_row.append(rows.setdefault((state.type, state.may_reduce, own), len(rows)))
            if len(masks) < len(rows):
                allowed = [system.allows(index, action) for action in rules]
                masks.append([*allowed, *map(own.__contains__, symbols.tokens)])
        self.masks, self.mask_row = np.array(masks), np.array(mask_row)
