"""A network with its vocabularies: words in, trees out."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sempar.garbage import gc_paused
from sempar.grammar import Action, Kind, TransitionSystem, Tree
from sempar.languages import Language, Utterance
from sempar.nn.automaton import Automaton
from sempar.nn.batch import Batch, Pair, Source, Sources, Target, by_length
from sempar.nn.decoder import Decoder, follow, log_probabilities
from sempar.nn.network import Network
from sempar.nn.options import NetworkOptions
from sempar.nn.search import beam_search
from sempar.nn.stored import Stored
from sempar.nn.vocabulary import Symbols, Words
from sempar.nn.weights import Curve, Weights, untimed
from sempar.records import Alignment

_SEARCH_ROWS = 768
_SCORING_BATCH = 64


class Derivation(NamedTuple):
    tree: Tree
    score: float


class Transducer:
    """Make one with `train_transducer` or `restore`. `curve` is the record of its training."""

    def __init__(
        self, language: Language, options: NetworkOptions, words: Sequence[str], tokens: Sequence[str]
    ) -> None:
        self.language, self.options = language, options
        self.system = TransitionSystem(language.grammar)
        self.words, self.symbols = Words(words), Symbols(language.grammar, tokens)
        self.automaton = Automaton(language, self.system, self.symbols)
        self.curve: Curve = []

    def load(self, arrays: dict[str, np.ndarray]) -> None:
        """Takes trained weights. Until then it can only turn examples into arrays."""
        self.arrays = arrays
        self.network = Network(self.options, len(self.words), self.automaton, Weights(arrays))

    def store(self) -> Stored:
        description = {"words": self.words.known, "tokens": self.symbols.tokens, "curve": untimed(self.curve)}
        return Stored(description, self.arrays)

    @classmethod
    def restore(cls, language: Language, options: NetworkOptions, stored: Stored) -> Self:
        self = cls(language, options, stored.description["words"], stored.description["tokens"])
        self.load(stored.arrays)
        self.curve = stored.description["curve"]
        return self

    @gc_paused()
    def score(self, inputs: Sequence[tuple[Utterance, Tree]]) -> list[float]:
        """The log-probability of each tree, given its input."""
        pairs = [self.pair(utterance, (tree,)) for utterance, tree in inputs]
        scores = np.zeros(len(pairs))
        for batch in by_length([pair.steps + len(pair.source.words) for pair in pairs], _SCORING_BATCH):
            scores[batch] = log_probabilities(self.network, Batch.of([pairs[i] for i in batch]))
        return scores.tolist()

    def attention(self, utterance: Utterance, tree: Tree) -> Alignment | None:
        """Where the decoder looks at each step of building the tree."""
        if self.options.attention == "none":
            return None
        batch = Batch.of([self.pair(utterance, (tree,))])
        decoder = Decoder(self.network, batch.sources)
        weights = [decoder.attention[0].tolist() for _ in follow(decoder, batch)]
        actions = [step.action for step in self.system.steps(tree)]
        shown = [index for index, action in enumerate(actions) if action.kind is not Kind.REDUCE]
        rows = [utterance.slots.get(actions[index].value, actions[index].value) for index in shown]
        columns = [utterance.slots.get(word, word) for word in utterance.words]
        return Alignment(rows, columns, [weights[index] for index in shown])

    def search(self, utterances: Sequence[Utterance], width: int, max_steps: int) -> list[list[Derivation]]:
        """The trees that beam search finishes for each input, best first."""
        found: list[list[Derivation]] = [[] for _ in utterances]
        for batch in by_length([len(text.words) for text in utterances], max(1, _SEARCH_ROWS // width)):
            sources = Sources.of([self.source(utterances[i]) for i in batch])
            beams = beam_search(Decoder(self.network, sources), width, max_steps)
            for index, hypotheses in zip(batch, beams, strict=True):
                copies = [Action(Kind.TOKEN, word) for word in utterances[index].words]
                actions = self.symbols.actions + copies
                for score, outcomes in hypotheses:
                    found[index].append(Derivation(self.system.tree(actions[i] for i in outcomes), score))
        return found

    def source(self, utterance: Utterance) -> Source:
        words, slots = utterance.words or ("",), utterance.slots
        outcomes = self._copy_outcomes(words)
        copyable = np.zeros((len(words), 1 + len(self.language.grammar.primitives)), dtype=bool)
        for position, word in enumerate(utterance.words):
            # Slots can only be copied, so they are copyable even where words are not.
            if self.options.copying or word in slots:
                primitives = self.language.grammar.primitives
                copyable[position, 1:] = [self.language.accepts(name, word, slots) for name in primitives]
        return Source(
            np.array([self.words[word] for word in words]),
            np.array([Words.shape(word) for word in words]),
            np.array([outcomes[Action(Kind.TOKEN, word)] for word in words]),
            copyable,
        )

    def pair(self, utterance: Utterance, trees: Sequence[Tree]) -> Pair:
        copies = self._copy_outcomes(utterance.words)
        rows: list[tuple[int, int, int]] = []
        for tree in trees:
            start = len(rows)
            for action, state, parent in self.system.steps(tree):
                outcome = copies.get(action) or self.symbols.ids.get(action, Symbols.UNKNOWN)
                rows.append((outcome, state, parent + start if parent >= 0 else -1))
        return Pair(self.source(utterance), Target(*np.array(rows).T))

    def _copy_outcomes(self, words: Sequence[str]) -> dict[Action, int]:
        outcomes: dict[Action, int] = {}
        for outcome, word in enumerate(words, len(self.symbols)):
            action = Action(Kind.TOKEN, word)
            outcomes.setdefault(action, self.symbols.ids.get(action, outcome))
        return outcomes
