"""Words and actions as numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sempar.grammar import REDUCE, Action, Grammar, Kind

MAX_VOCABULARY = 20_000


def frequent(tokens: Iterable[str], min_count: int) -> list[str]:
    return [token for token, count in Counter(tokens).most_common(MAX_VOCABULARY) if count >= min_count]


class Words:
    """Case is folded. An unknown word keeps its shape, which tells names from numbers and prose."""

    SHAPES = 5

    def __init__(self, known: Sequence[str]) -> None:
        self.known = list(known)
        self._ids = {word: index for index, word in enumerate(known, self.SHAPES)}

    def __len__(self) -> int:
        return self.SHAPES + len(self.known)

    def __getitem__(self, word: str) -> int:
        return self._ids.get(word.lower()) or self.shape(word)

    @staticmethod
    def shape(word: str) -> int:
        first = word[:1]
        if first.isdigit():
            return 1
        if first.isupper():
            return 2 if word.isupper() else 3
        return 4 if "_" in word else 0


class Symbols:
    """What a decoder can output: the unknown token, reduce, the constructors, then the known tokens."""

    UNKNOWN, REDUCE = 0, 1

    def __init__(self, grammar: Grammar, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        rules = [Action(Kind.APPLY, name) for name in grammar.constructors]
        self.actions = [Action(Kind.TOKEN), REDUCE, *rules, *(Action(Kind.TOKEN, token) for token in tokens)]
        self.ids = {action: index for index, action in enumerate(self.actions) if index != self.UNKNOWN}

    def __len__(self) -> int:
        return len(self.actions)
