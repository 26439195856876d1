"""BERT and the encoders built like it, run on texts packed end to end so that no time goes on padding."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from sempar.nn.layers import LayerNorm, Linear, gelu, softmax
from sempar.nn.weights import Weights

# By type of model, how many of the first positions it never uses.
_SKIPPED_POSITIONS = {"bert": 0, "distilbert": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}
_RENAMED = {
    r"^(\w*bert|roberta)\.|embeddings\.(?=\w+\.)": "",
    r"^(encoder|transformer)\.layer\.": "layers.",
    r"attention\.(self\.query|q_lin)": "query",
    r"attention\.(self\.key|k_lin)": "key",
    r"attention\.(self\.value|v_lin)": "value",
    r"attention\.(output\.dense|out_lin)": "mix",
    r"attention\.output\.LayerNorm|sa_layer_norm": "first_norm",
    r"intermediate\.dense|ffn\.lin1": "widen",
    r"output\.dense|ffn\.lin2": "narrow",
    r"output\.LayerNorm|output_layer_norm": "second_norm",
    r"^LayerNorm": "norm",
    r"^word_embeddings": "pieces",
    r"^position_embeddings": "positions",
    r"gamma$": "weight",
    r"beta$": "bias",
}


def _size(*names: str, limit: int) -> Any:
    return Field(ge=1, le=limit, validation_alias=AliasChoices(*names))


class Shape(BaseModel):
    """What matters of a model's configuration."""

    pieces: int = _size("pieces", "vocab_size", limit=2**20)
    positions: int = _size("positions", "max_position_embeddings", limit=2**16)
    size: int = _size("size", "hidden_size", "dim", limit=2**13)
    inner: int = _size("inner", "intermediate_size", "hidden_dim", limit=2**15)
    heads: int = _size("heads", "num_attention_heads", "n_heads", limit=2**7)
    layers: int = _size("layers", "num_hidden_layers", "n_layers", limit=2**6)
    layer_norm_eps: float = 1e-12

    @classmethod
    def published(cls, config: Mapping[str, Any]) -> Self:
        if (kind := config.get("model_type")) not in _SKIPPED_POSITIONS:
            raise ValueError(f"its type is {kind!r}, which is not one of {', '.join(_SKIPPED_POSITIONS)}")
        usual = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}
        for key, value in usual.items():
            if config.get(key, value) != value:
                raise ValueError(f"its {key} is not {value}")
        positions = config["max_position_embeddings"] - _SKIPPED_POSITIONS[kind]
        return cls.model_validate({**config, "positions": positions})


def renamed(published: Mapping[str, np.ndarray], shape: Shape) -> dict[str, np.ndarray]:
    """The weights of `Bert`, from those of a Hugging Face model, rounded as they will be stored."""
    weights = {}
    for name, array in published.items():
        for pattern, new in _RENAMED.items():
            name = re.sub(pattern, new, name)
        weights[name] = array
    weights["positions.weight"] = weights["positions.weight"][-shape.positions :]
    if (segments := weights.get("token_type_embeddings.weight")) is not None:
        weights["positions.weight"] = weights["positions.weight"] + segments[0]
    return {name: array.astype(np.float16) for name, array in weights.items()}


class Layer:
    def __init__(self, shape: Shape, weights: Weights, name: str) -> None:
        size, self.heads = shape.size, shape.heads
        if size % shape.heads:
            raise ValueError("its size is not a multiple of its number of heads")
        self.query, self.key, self.value, self.mix = (
            Linear(weights, f"{name}.{part}", size, size) for part in ("query", "key", "value", "mix")
        )
        self.widen = Linear(weights, f"{name}.widen", size, shape.inner)
        self.narrow = Linear(weights, f"{name}.narrow", shape.inner, size)
        self.first_norm, self.second_norm = (
            LayerNorm(weights, f"{name}.{part}_norm", size, shape.layer_norm_eps)
            for part in ("first", "second")
        )

    def __call__(self, states: np.ndarray, texts: Sequence[slice]) -> np.ndarray:
        """(pieces, size) -> the same. `texts` has each one's rows."""
        query, key, value = (
            project(states).reshape(len(states), self.heads, states.shape[1] // self.heads).swapaxes(0, 1)
            for project in (self.query, self.key, self.value)
        )
        query *= query.shape[2] ** -0.5
        attended = [softmax(query[:, own] @ key[:, own].swapaxes(1, 2)) @ value[:, own] for own in texts]
        mixed = self.mix(np.concatenate(attended, 1).swapaxes(0, 1).reshape(states.shape))
        states = self.first_norm(states + mixed)
        return self.second_norm(states + self.narrow(gelu(self.widen(states))))

    def arrays(self) -> dict[str, np.ndarray]:
        parts = {name: part for name, part in vars(self).items() if isinstance(part, Linear | LayerNorm)}
        return {f"{name}.{x}": getattr(part, x) for name, part in parts.items() for x in ("weight", "bias")}


class Bert:
    """The tables of pieces and positions are most of the weights, so they stay in half precision."""

    def __init__(self, shape: Shape, weights: Weights) -> None:
        self.shape = shape
        self.pieces = weights.stored("pieces.weight", shape.pieces, shape.size)
        self.positions = weights.stored("positions.weight", shape.positions, shape.size)
        self.norm = LayerNorm(weights, "norm", shape.size, shape.layer_norm_eps)
        self.layers = [Layer(shape, weights, f"layers.{index}") for index in range(shape.layers)]

    def __call__(self, texts: Sequence[Sequence[int]]) -> list[list[np.ndarray]]:
        """For each text's pieces, (pieces, size) out of context, before the first layer, and after each."""
        embedded = self.pieces[[piece for text in texts for piece in text]].astype(np.float32)
        positions = self.positions[[place for text in texts for place in range(len(text))]]
        states = [embedded, self.norm(embedded + positions)]
        rows = rows_of([*map(len, texts)])
        for layer in self.layers:
            states.append(layer(states[-1], rows))
        return [[each[own] for each in states] for own in rows]

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"pieces.weight": self.pieces, "positions.weight": self.positions}
        arrays |= {"norm.weight": self.norm.weight, "norm.bias": self.norm.bias}
        for index, layer in enumerate(self.layers):
            arrays |= {f"layers.{index}.{name}": array for name, array in layer.arrays().items()}
        return {name: array.astype(np.float16, "C", copy=False) for name, array in arrays.items()}


def rows_of(lengths: Sequence[int]) -> list[slice]:
    return [slice(*edges) for edges in pairwise([0, *accumulate(lengths)])]
