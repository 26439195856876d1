"""A grammar's transition tables as tensors."""

from collections.abc import Sequence, Set

import torch
from torch import Tensor, nn

from sempar.grammar import DONE, Kind, TransitionSystem
from sempar.languages import Language
from sempar.nn.vocabulary import Symbols


class Automaton(nn.Module):
    """By state: `field`, `primitive` (0 if composite), `after_value`, `after_reduce` and `mask_row`.

    By symbol: `first`, the state that it pushes. The masks are kept by type, of which there are few.
    """

    field: Tensor
    primitive: Tensor
    after_value: Tensor
    after_reduce: Tensor
    mask_row: Tensor
    first: Tensor
    masks: Tensor

    def __init__(
        self,
        language: Language,
        system: TransitionSystem,
        symbols: Symbols,
        tokens: Sequence[Set[str]] | None = None,
    ) -> None:
        """`tokens` gives each field its own. Without it, a field takes all that the language accepts."""
        super().__init__()
        self.start, self.field_count, self.symbol_count = system.start, system.field_count, len(symbols)
        primitives = {name: index for index, name in enumerate(language.grammar.primitives, 1)}
        keys = [
            (state.type, state.may_reduce, tokens and frozenset(tokens[state.field]))
            for state in system.states
        ]
        kinds = {key: index for index, key in enumerate(keys)}
        rows = {kind: row for row, kind in enumerate(kinds)}

        def allowed(state: int, symbol: int) -> bool:
            action = symbols.actions[symbol]
            if not system.allows(state, action):
                return False
            if action.kind is not Kind.TOKEN or symbol == Symbols.UNKNOWN:
                return True
            if tokens is not None:
                return action.value in tokens[system.states[state].field]
            return language.accepts(system.states[state].type, action.value)

        tables = {
            "field": [state.field for state in system.states],
            "primitive": [primitives.get(state.type, 0) for state in system.states],
            "after_value": [state.after_value for state in system.states],
            "after_reduce": [state.after_reduce for state in system.states],
            "mask_row": [rows[key] for key in keys],
            "first": [system.first[value] if kind is Kind.APPLY else DONE for kind, value in symbols.actions],
            "masks": [[allowed(state, symbol) for symbol in range(len(symbols))] for state in kinds.values()],
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def allowed(self, states: Tensor) -> Tensor:
        """(rows,) states -> (rows, symbols) whether each symbol may be generated."""
        return self.masks.index_select(0, self.mask_row[states])
