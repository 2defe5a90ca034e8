"""The settings that shape a network. A run stores them beside its weights."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from limner.nets.settings import Settings

Rate = Annotated[float, Field(ge=0, lt=0.99)]


class Architecture(Settings):
    network: Literal["cgru", "transformer"] = "cgru"
    fusion: str = "none"  # none, shared, separate, gated, or package.module:Class
    embedding: PositiveInt = 128
    hidden: PositiveInt = 256  # a GRU's state, or a Transformer's feed-forward layer
    dropout: Rate = 0.3  # of embeddings, and in a Transformer of every sublayer
    # cgru
    attention: PositiveInt | None = None  # its width; by default an annotation's
    annotation_dropout: Rate = 0.5
    output_dropout: Rate = 0.5
    layer_norm: bool = True
    tie_output: bool = True
    squash_context: bool = False  # the tanh of Eq. 10
    initialise: Literal["xavier", "normal"] = "xavier"
    # transformer
    layers: PositiveInt = 4
    heads: PositiveInt = 4
    norm_first: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Architecture:
        if self.network == "transformer" and (self.embedding % self.heads or self.embedding % 2):
            raise ValueError("embedding must be even, and a multiple of heads")
        return self


class Sizes(Settings):
    """What the data decides."""

    source_tokens: int  # 0 for a captioner
    target_tokens: int
    joint: bool  # the target's tokens are the source's first ones
    regions: int = 0  # the widths of a picture's features
    pooled: int = 0
