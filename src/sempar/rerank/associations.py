"""Which parts of a program each word calls for, as the pairs show it for that word and for words like it."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from sempar.languages.analysis import Analysis
from sempar.nn.layers import product
from sempar.nn.stored import Stored
from sempar.nn.vector_cache import VectorCache
from sempar.nn.weights import Weights
from sempar.rerank.negations import mark_negations
from sempar.rerank.outline import list_parts, outline_of
from sempar.text.languages import load_words
from sempar.text.stems import stems
from sempar.values.conversation import spell_out

if TYPE_CHECKING:
    from sempar.nn.pretrained.encoder import PretrainedEncoder

_MAX_WORDS, _MAX_PARTS = 3000, 500
_NEIGHBOURS = 4
_REMEMBERED_BYTES = 2**19
_REACH, _DOUBT = 0.12, 0.04  # how fast a neighbour's say falls with its distance, and the say of "no idea"


class Meaning(NamedTuple):
    """What is known of each of a request's words."""

    calls_for: np.ndarray  # (words, parts) from 0 to 1
    novelty: np.ndarray  # (words,) 1 for a weighty word that is unlike any that the pairs leave uncopied
    copied: np.ndarray  # (words,) the share of such words that the pairs copy
    naming: np.ndarray  # (words, parts) how much the word is like the part's own name


class Associations:
    """Learned by counting. A word that no pair has borrows from its neighbours in the encoder's table."""

    def __init__(self, stored: Stored, encoder: "PretrainedEncoder | None") -> None:
        self.stored, self._encoder, weights = stored, encoder, Weights(stored.arrays)
        self.words = {word: index for index, word in enumerate(stored.description["words"])}
        self.parts = {part: index for index, part in enumerate(stored.description["parts"])}
        self._by_stem = {
            stem: index for word, index in reversed(self.words.items()) for stem in stems(word)[:1]
        }
        size, count, width = len(self.words), len(self.parts), encoder.size if encoder else 0
        self._calls_for, self._copied = weights.take("calls_for", size, count), weights.take("copied", size)
        self._vectors, self._names = weights.take("vectors", size, width), weights.take("names", count, width)
        self._meanings = VectorCache(_REMEMBERED_BYTES)
        self.usual = weights.take("usual", count)
        """For each part, how strongly some word calls for it in the pairs that have it."""

    @classmethod
    def learn(cls, pairs: Sequence[tuple[Analysis, str]], encoder: "PretrainedEncoder | None") -> Self:
        sides = [
            list(zip(mark_negations(each.text), outline_of(each, x).roles, strict=False)) for each, x in pairs
        ]
        parts = [list_parts(*pair) for pair in pairs]
        fillers = load_words("turns")["fillers"]
        said = Counter(word for side in sides for word, _ in side)
        words = list(dict.fromkeys([*(word for word, _ in said.most_common(_MAX_WORDS)), *fillers]))
        known = [part for part, _ in Counter(x for own in parts for x in own).most_common(_MAX_PARTS)]
        has = _tabulate(parts, known)
        bare = _tabulate([[word for word, role in side if not role] for side in sides], words)
        copies = _tabulate([[word for word, role in side if role] for side in sides], words).sum(0)
        base, together, counts = has.mean(0), bare.T @ has, bare.sum(0)

        def strength(together: np.ndarray, counts: np.ndarray) -> np.ndarray:
            return (((together + base) / (counts[:, None] + 1) - base) / (1.001 - base)).clip(0)

        # Each pair is judged by what the others show, as a new request will be.
        support = [
            strength(together[row > 0] - own, counts[row > 0] - 1).max(0, initial=0)
            for row, own in zip(bare, has, strict=True)
        ]
        is_filler = np.isin(words, fillers)
        arrays = {
            "calls_for": strength(together, counts) * ~(is_filler & (counts < 10))[:, None],
            "copied": copies / (copies + counts + is_filler + 1e-6),
            "usual": (np.array(support) * has).sum(0) / has.sum(0),
            "vectors": _embed(encoder, [word if word[0].isalnum() else "" for word in words]),
            "names": _embed(encoder, [spell_out(part.rpartition(".")[0] or part) for part in known]),
        }
        return cls(
            Stored({"words": words, "parts": known}, {k: x.astype(np.float16) for k, x in arrays.items()}),
            encoder,
        )

    def interpret(self, analysis: Analysis) -> Meaning:
        """A word means the same in every request, so the latest are remembered."""
        words, count = analysis.derive(list_words), len(self.parts)
        found = self._meanings.find(words)
        if new := [word for word in dict.fromkeys(words) if word not in found]:
            for word, row in zip(new, np.column_stack(self._interpret_words(new)), strict=True):
                self._meanings.keep(word, found.setdefault(word, row.copy()))
        table = np.array([found[word] for word in words]).reshape(len(words), 2 * count + 2)
        return Meaning(table[:, :count], table[:, count], table[:, count + 1], table[:, count + 2 :])

    def _interpret_words(self, words: Sequence[str]) -> Meaning:
        vectors = _embed(self._encoder, [word if word[0].isalnum() else "" for word in words])
        likeness = product(vectors, self._vectors)
        for row, word in zip(likeness, words, strict=True):
            if (index := self.words.get(word, self._by_stem.get("".join(stems(word))))) is not None:
                row[index] = 1
        near = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        say = np.exp((likeness[np.arange(len(words))[:, None], near] - 1) / _REACH)
        say /= say.sum(1, keepdims=True) + _DOUBT
        is_weighty = np.array([word == "not" or (word.isalpha() and bool(stems(word))) for word in words])
        novelty = (1 - (likeness * (self._copied < 0.9)).max(1)) * is_weighty
        if "not" in words and "not" not in self.words:  # Only "not" itself is like "not".
            novelty[words.index("not")] = 1
        calls_for = (say[:, None] @ self._calls_for[near])[:, 0]
        return Meaning(calls_for, novelty, (say * self._copied[near]).sum(1), vectors @ self._names.T)


def list_words(analysis: Analysis) -> list[str]:
    """The words that have a `Meaning`. Through `analysis.derive`, a request works them out only once."""
    return mark_negations(analysis.text)


def _tabulate(rows: Sequence[Sequence[str]], columns: Sequence[str]) -> np.ndarray:
    """(rows, columns) 1 where the row has the column's name."""
    places, table = (
        {name: index for index, name in enumerate(columns)},
        np.zeros((len(rows), len(columns)), np.float32),
    )
    for row, names in zip(table, rows, strict=True):
        row[[places[name] for name in names if name in places]] = 1
    return table


def _embed(encoder: "PretrainedEncoder | None", words: Sequence[str]) -> np.ndarray:
    return (
        encoder.embed(words)
        if encoder and words
        else np.zeros((len(words), encoder.size if encoder else 0), np.float32)
    )
