"""A pretrained encoder's vectors for the words of an utterance, which it reads as pieces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sempar.nn.pretrained.bert import Packing
from sempar.nn.pretrained.encoder import PretrainedEncoder
from sempar.reading.utterance import Utterance


class WordVectors(NamedTuple):
    """Position 0 stands for the whole utterance. Half precision keeps a large training set in memory."""

    vectors: Tensor  # (positions, 3, size) of unit length: out of context, below the top layers, and above
    pooling: Tensor  # (positions, pieces): 1 where the piece is a part of the word
    lower: Tensor  # (pieces, size): the input of the top layers


def word_vectors(encoder: PretrainedEncoder, utterances: Sequence[Utterance], top: int) -> list[WordVectors]:
    """`top` is how many layers count as the top."""
    found = []
    for utterance, encoded in zip(
        utterances, encoder.encode([each.text for each in utterances]), strict=True
    ):
        start, end = np.array(utterance.places).reshape(-1, 2).T[..., None]
        inside = (start < encoded.places[:, 1]) & (encoded.places[:, 0] < end)
        lower = encoded.states[-1 - top]
        pooling = torch.tensor(np.vstack([np.ones(len(lower)), inside])).to(lower)
        layers = (encoder.bert.pieces(encoded.pieces).float(), lower, encoded.states[-1])
        vectors = functional.normalize(torch.stack([pooling @ each for each in layers], 1), dim=2)
        found.append(WordVectors(vectors.half(), pooling.half(), lower.half()))
    return found


def name_vectors(encoder: PretrainedEncoder, names: Sequence[str]) -> Tensor:
    """(names, size) of unit length and out of context, or zero for a name with no letters."""
    table = encoder.bert.pieces.weight
    pieces = (encoder.tokenizer.encode(name, add_special_tokens=False).ids for name in names)
    return functional.normalize(torch.stack([table[each].float().sum(0) for each in pieces]), dim=1).cpu()


def through(layers: nn.ModuleList, words: Sequence[WordVectors]) -> Tensor:
    """(utterances, positions, size): the top vectors, by a fine-tuned copy of the top layers."""
    states = torch.cat([each.lower.float() for each in words])
    lengths = [len(each.lower) for each in words]
    packing = Packing.of(lengths, states.device)
    for layer in layers:
        states = layer(states, packing)
    pooled = [each.pooling.float() @ own for each, own in zip(words, states.split(lengths), strict=True)]
    return functional.normalize(nn.utils.rnn.pad_sequence(pooled, True), dim=2)
