"""BERT and the encoders built like it, run on texts packed end to end so that no time goes on padding."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import torch
from pydantic import AliasChoices, BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional

from sempar.nn.elementwise import Dropout

_DROPOUT = 0.1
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


def renamed(published: Mapping[str, Tensor], shape: Shape) -> dict[str, Tensor]:
    """The weights of `Bert`, from those of a Hugging Face model."""
    weights = {}
    for name, tensor in published.items():
        for pattern, new in _RENAMED.items():
            name = re.sub(pattern, new, name)
        weights[name] = tensor
    weights["positions.weight"] = weights["positions.weight"][-shape.positions :]
    if (segments := weights.get("token_type_embeddings.weight")) is not None:
        weights["positions.weight"] = weights["positions.weight"] + segments[0]
    return weights


class Packing(NamedTuple):
    """`present` (texts, longest) says which cells of a padded table hold a piece; `cells` lists them."""

    present: Tensor
    cells: Tensor

    @classmethod
    def of(cls, lengths: Sequence[int], device: torch.device) -> Self:
        present = torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]
        return cls(present, present.flatten().nonzero()[:, 0])

    def padded(self, rows: Tensor) -> Tensor:
        """(pieces, size) -> (texts, longest, size)"""
        table = rows.new_zeros(self.present.numel(), rows.shape[1]).index_copy_(0, self.cells, rows)
        return table.unflatten(0, self.present.shape)

    def packed(self, table: Tensor) -> Tensor:
        return table.flatten(0, 1).index_select(0, self.cells)


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        size, self.heads = shape.size, shape.heads
        self.query, self.key, self.value, self.mix = (nn.Linear(size, size) for _ in range(4))
        self.widen, self.narrow = nn.Linear(size, shape.inner), nn.Linear(shape.inner, size)
        self.first_norm, self.second_norm = (nn.LayerNorm(size, shape.layer_norm_eps) for _ in range(2))
        self.dropout = Dropout(_DROPOUT)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        """(pieces, size) -> the same."""
        query, key, value = (
            packing.padded(project(states)).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, packing.present[:, None, None])
        mixed = self.mix(packing.packed(attended.transpose(1, 2).flatten(2)))
        states = self.first_norm(states + self.dropout(mixed))
        return self.second_norm(states + self.dropout(self.narrow(functional.gelu(self.widen(states)))))


class Bert(nn.Module):
    """The table of pieces is most of the weights, so it is kept in half precision."""

    def __init__(self, shape: Shape, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.shape = shape
        with torch.device("meta"):  # a configuration alone must not claim memory
            self.pieces = nn.Embedding.from_pretrained(torch.empty(shape.pieces, shape.size))
            self.positions = nn.Embedding.from_pretrained(torch.empty(shape.positions, shape.size))
            self.norm = nn.LayerNorm(shape.size, shape.layer_norm_eps)
            self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        own = {}
        for name, wanted in self.state_dict().items():
            if name not in weights or weights[name].shape != wanted.shape:
                raise ValueError(f"it has no weights that fit {name}")
            rounded = weights[name].half()  # as they will be stored
            own[name] = rounded if name == "pieces.weight" else rounded.float()
        self.load_state_dict(own, assign=True)
        self.eval().requires_grad_(False)

    def forward(self, pieces: Tensor, packing: Packing) -> list[Tensor]:
        """(pieces,) -> (pieces, size) before the first layer, and after each."""
        positions = self.positions(packing.cells % packing.present.shape[1])
        states = [self.norm(self.pieces(pieces) + positions)]
        for layer in self.layers:
            states.append(layer(states[-1], packing))
        return states
