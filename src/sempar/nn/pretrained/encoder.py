"""A pretrained encoder with its tokenizer. Like any pretrained model here, it is read as data."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from cachetools import LRUCache
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from sempar.nn.hardware import best_device
from sempar.nn.pretrained.bert import Bert, Packing, Shape, renamed
from sempar.nn.pretrained.encoders import reading
from sempar.nn.pretrained.hub import CONFIG, TOKENIZER, model_file, weight_files
from sempar.nn.run import digest
from sempar.nn.stored import Stored

_BATCH = 32
_MAX_PIECES = 512
_REMEMBERED = 4096


class Encoded(NamedTuple):
    """One text. `states` are (pieces, size) before the first layer, and after each."""

    pieces: Tensor
    places: np.ndarray  # (pieces, 2): start and end in the text
    states: Sequence[Tensor]
    sentence: np.ndarray


class PretrainedEncoder:
    """A text of more pieces than it has positions loses its end."""

    def __init__(self, bert: Bert, tokenizer: Tokenizer) -> None:
        if tokenizer.get_vocab_size() > bert.shape.pieces:
            raise ValueError("its tokenizer has more tokens than its network")
        self.bert, self.tokenizer, self.size = bert.to(best_device()), tokenizer, bert.shape.size
        self._sentences = LRUCache[str, np.ndarray](_REMEMBERED)  # so that the features need not encode again
        self._lock = Lock()
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(bert.shape.positions, _MAX_PIECES))
        tokenizer.encode_special_tokens = True  # so that "[SEP]" in an utterance is only text

    @classmethod
    @lru_cache(maxsize=1)  # every fold asks for the same one, and none changes it
    def load(cls, model: str) -> Self:
        with reading(model):
            shape = Shape.published(json.loads(model_file(model, CONFIG).read_bytes()))
            files = map(safetensors.torch.load_file, weight_files(model))
            weights = renamed({name: tensor for each in files for name, tensor in each.items()}, shape)
            return cls(Bert(shape, weights), Tokenizer.from_buffer(model_file(model, TOKENIZER).read_bytes()))

    def store(self) -> Stored:
        arrays = {name: tensor.half().cpu().numpy() for name, tensor in self.bert.state_dict().items()}
        tokenizer = np.frombuffer(self.tokenizer.to_str().encode(), np.uint8)
        return Stored(self.bert.shape.model_dump(), arrays | {TOKENIZER: tokenizer})

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        with reading("the stored encoder"):
            weights = {name: torch.tensor(array) for name, array in stored.arrays.items()}
            tokenizer = Tokenizer.from_buffer(stored.arrays[TOKENIZER].tobytes())
            return cls(Bert(Shape.model_validate(stored.description), weights), tokenizer)

    @cached_property
    def digest(self) -> str:
        """Tells one encoder from another."""
        return digest(self.bert.shape, [*self.bert.parameters()][-1].tolist())

    def encode(self, texts: Sequence[str]) -> Iterator[Encoded]:
        device = self.bert.pieces.weight.device
        for start in range(0, len(texts), _BATCH):
            split = [self.tokenizer.encode(_encodable(text)) for text in texts[start : start + _BATCH]]
            lengths = [len(each) for each in split]
            pieces = torch.tensor([i for each in split for i in each.ids], dtype=torch.long, device=device)
            with torch.no_grad():
                layers = self.bert(pieces, Packing.of(lengths, device))
            parts = (x.split(lengths) for x in (pieces, *layers))
            for text, each, own, *states in zip(texts[start:], split, *parts, strict=False):
                sentence = functional.normalize(states[-1].sum(0), dim=0).cpu().numpy()
                with self._lock:
                    self._sentences[text] = sentence
                yield Encoded(own, np.array(each.offsets).reshape(-1, 2), states, sentence)

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, size) unit vectors, whose products say how alike two texts are in meaning."""
        with self._lock:
            known = {text: self._sentences.get(text) for text in texts}
        new = [text for text, vector in known.items() if vector is None]
        known |= {text: each.sentence for text, each in zip(new, self.encode(new), strict=True)}
        return np.array([known[text] for text in texts], np.float32).reshape(-1, self.size)


def _encodable(text: str) -> str:
    """A lone surrogate becomes a question mark."""
    return text.encode(errors="replace").decode()
