"""A pretrained encoder with its tokenizer. Like any pretrained model here, it is read as data."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors

from sempar.nn.layers import normalized
from sempar.nn.pretrained.bert import Bert, Shape, convert_weights, quantise
from sempar.nn.pretrained.encoders import reading
from sempar.nn.pretrained.hub import CONFIG, TOKENIZER, model_file, weight_files
from sempar.nn.pretrained.tokenizer import Tokenizer
from sempar.nn.run import digest
from sempar.nn.stored import Stored
from sempar.nn.vector_cache import VectorCache
from sempar.nn.weights import Weights

_MAX_WORDS = 25_000
_MAX_PIECES = 512  # of a text
_BATCH_PIECES = 96  # More are slower, since they outgrow the processor's cache.
_SENTENCES = 4096  # that are remembered, so that the features need not encode a batch again
_EMBEDDED = 512  # words that are remembered, since most of a request's are common ones
_NEIGHBOURHOODS = 4096  # that are remembered, since every fold asks about the same words
# The bytes of words' vectors that are remembered. The parsers of a training share most of their pairs, while
# a model in use sees again only the turns of a conversation, and what another parser of its pool has read.
_TRAINING_BYTES, _ANSWERING_BYTES = 128 * 2**20, 2**20


class Encoded(NamedTuple):
    """One text. `states` are (pieces, size): out of context, before the first layer, and after each."""

    text: str
    pieces: Sequence[int]
    states: Sequence[np.ndarray]
    sentence: np.ndarray


class PretrainedEncoder:
    """Gives vectors for texts. A text of more pieces than it has positions loses its end."""

    def __init__(self, stored: Stored, cached_bytes: int) -> None:
        shape = Shape.model_validate(stored.description)
        tokens = np.asarray(stored.arrays[TOKENIZER]).tobytes()
        self.tokenizer = Tokenizer(tokens, min(shape.positions, _MAX_PIECES))
        if len(self.tokenizer) > shape.pieces:
            raise ValueError("its tokenizer has more tokens than its network")
        self._stored, self.bert, self.size = stored, Bert(shape, Weights(stored.arrays)), shape.size
        self.word_cache = VectorCache(cached_bytes)
        self.neighbours = lru_cache(_NEIGHBOURHOODS)(self._find_neighbours)
        self._sum_pieces = lru_cache(_EMBEDDED)(lambda x: self.bert.embed(self.tokenizer.split(x)).sum(0))
        self._sentences = VectorCache(_SENTENCES * self.size * np.float32().nbytes)

    @classmethod
    @lru_cache(maxsize=1)  # every fold asks for the same one, and none changes it
    def load(cls, model: str) -> Self:
        """Reads a published model for training, and rounds it to the 8 bits that it will be stored in."""
        with reading(model):
            shape = Shape.published(json.loads(model_file(model, CONFIG).read_bytes()))
            published = {name: x for each in map(_floats, weight_files(model)) for name, x in each.items()}
            arrays = quantise(convert_weights(published, shape))
            arrays[TOKENIZER] = np.fromfile(model_file(model, TOKENIZER), np.uint8)
            return cls(Stored(shape.model_dump(), arrays), _TRAINING_BYTES)

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        with reading("the stored encoder"):
            return cls(stored, _ANSWERING_BYTES)

    @cached_property
    def digest(self) -> str:
        """Tells one encoder from another."""
        last = self.bert.weights.take(f"layers.{self.bert.shape.layers - 1}.second_norm.bias", self.size)
        return digest(self.bert.shape, last.tolist())

    @cached_property
    def words(self) -> list[str]:
        """The commonest whole words that it knows, of three letters or more, in lower case."""
        pieces = sorted(self.tokenizer.vocabulary.items(), key=lambda piece: piece[1])
        words = (piece.lstrip("▁Ġ") for piece, _ in pieces)
        whole = (
            x
            for x in words
            if len(x) > 2 and x.isalpha() and x.islower() and len(self.tokenizer.split(x)) == 1
        )
        return list(islice(dict.fromkeys(whole), _MAX_WORDS))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, size) of unit length and out of context, or zero for a text with no letters."""
        return normalized(np.stack(list(map(self._sum_pieces, texts))))

    def _find_neighbours(self, word: str, count: int) -> list[str]:
        """The `words` that are nearest to one in meaning."""
        if not (count := min(count, len(self.words))):
            return []
        distances = -(self._embedded_words @ self.embed([word])[0])
        near = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
        return [self.words[index] for index in near[distances[near].argsort(kind="stable")[:count]]]

    @cached_property
    def _embedded_words(self) -> np.ndarray:
        return self.embed(self.words)

    def encode(self, texts: Iterable[str]) -> Iterator[Encoded]:
        """Encodes each distinct text, the shortest first. Those of one length run together, unpadded."""
        split = {text: self.tokenizer.encode(text).ids for text in texts}
        by_length = sorted(split, key=lambda text: len(split[text]))
        for length, alike in groupby(by_length, lambda text: len(split[text])):
            while batch := list(islice(alike, _BATCH_PIECES // max(length, 1) or 1)):
                states = self.bert(np.array([split[text] for text in batch], int))
                for text, *own in zip(batch, *states, strict=True):
                    self._sentences.keep(text, sentence := normalized(own[-1].sum(0)))
                    yield Encoded(text, split[text], own, sentence)

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, size) unit vectors, whose products say how alike two texts are in meaning."""
        found = self._sentences.find(texts)
        found |= {each.text: each.sentence for each in self.encode(x for x in texts if x not in found)}
        return np.array([found[text] for text in texts], np.float32).reshape(-1, self.size)


def _floats(path: Path) -> dict[str, np.ndarray]:
    """Those of a safetensors file. numpy has no bfloat16, which is the first half of a float32."""
    arrays = {}
    for name, tensor in safetensors.deserialize(path.read_bytes()):
        if (kind := tensor["dtype"]) == "BF16":
            values = (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
            arrays[name] = values.reshape(tensor["shape"])
        elif kind in ("F16", "F32", "F64"):
            arrays[name] = np.frombuffer(tensor["data"], f"<f{int(kind[1:]) // 8}").reshape(tensor["shape"])
    return arrays
