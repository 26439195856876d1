"""The recipe's settings for a network and its training. No torch, so recipes load quickly."""

from typing import Annotated, Literal

from pydantic import Field

from sempar.settings import Settings

Size = Annotated[int, Field(ge=2, le=4096)]
Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class Schedule(Settings):
    """Adam. Small data sets get more than `epochs`, until they reach `min_updates`."""

    epochs: Count = 30
    min_updates: int = Field(default=0, ge=0)
    batch_size: Count = 32
    learning_rate: float = Field(default=0.003, gt=0)
    decay: Literal["linear", "none"] = "linear"
    weight_decay: float = Field(default=0.0, ge=0)
    clip: float = Field(default=5.0, gt=0)
    bfloat16: bool = True


class NetworkOptions(Schedule):
    embedding: Size = 128
    hidden: Size = Field(default=256, multiple_of=2)
    bidirectional: bool = True
    attention: Literal["none", "dot", "bilinear"] = "bilinear"
    input_feeding: bool = True
    parent_feeding: bool = False
    copying: bool = True
    dropout: Rate = 0.3
    source_dropout: Rate = 0.0
    word_dropout: Rate = 0.0
    label_smoothing: Rate = 0.0
    min_count: Count = 2
