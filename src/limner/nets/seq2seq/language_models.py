"""The language models that rerank a phrase-based system's lists (Caglayan et al. 2016, section 2.1)."""

from typing import Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from limner.data.segmenter import PAD, START
from limner.nets.dropout import ByteDropout
from limner.nets.seq2seq.architecture import Rate
from limner.nets.seq2seq.gru import Cell
from limner.nets.seq2seq.network import Source, State, Writer, embed
from limner.nets.settings import Settings


class Shape(Settings):
    network: Literal["continuous-space", "recurrent"] = "continuous-space"
    embedding: PositiveInt = 128
    hidden: PositiveInt = 384
    order: int = Field(default=5, ge=2)  # of a continuous-space model's n-grams
    dropout: Rate = 0.2


class LanguageModel(Writer):
    """A sentence's auxiliary features, if any, arrive as its picture's pooled vector."""

    def __init__(self, shape: Shape, tokens: int, auxiliary: int) -> None:
        super().__init__()
        self.shape, self.sizes = shape, {"tokens": tokens, "auxiliary": auxiliary}
        self.words = nn.Embedding(tokens, shape.embedding)
        nn.init.normal_(self.words.weight, std=shape.embedding**-0.5)
        self.dropout = ByteDropout(shape.dropout)
        self.auxiliary = nn.Linear(auxiliary, shape.hidden) if auxiliary else None
        self.readout = nn.Linear(shape.hidden, shape.embedding)

    @property
    def head(self) -> Tensor:
        return self.words.weight

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(embed(self.words.weight, tokens) * self.shape.embedding**0.5)

    def _given(self, source: Source) -> Tensor:
        """[sentences, 1, hidden]; zero for a sentence without features."""
        given = embed(self.head.new_zeros(1, self.shape.hidden), torch.zeros_like(source.tokens[:, 0]))
        if self.auxiliary and source.picture and source.pictured is not None:
            own = self.auxiliary(self.dropout(source.picture.pooled))
            given = given.index_copy(0, source.pictured, own.to(given.dtype))
        return given[:, None]


class ContinuousSpace(LanguageModel):
    """Schwenk 2010, with the auxiliary features of Aransa et al. 2015."""

    def __init__(self, shape: Shape, tokens: int, auxiliary: int) -> None:
        super().__init__(shape, tokens, auxiliary)
        self.read = nn.Linear((shape.order - 1) * shape.embedding, shape.hidden)

    def _predict(self, windows: Tensor, given: Tensor) -> Tensor:
        hidden = nn.functional.gelu(self.read(self._embed(windows).flatten(-2)) + given)
        return self.readout(self.dropout(hidden))

    def forward(self, source: Source, previous: Tensor) -> Tensor:
        windows = nn.functional.pad(previous, (self.shape.order - 2, 0), value=START).unfold(
            1, self.shape.order - 1, 1
        )
        return self._predict(windows, self._given(source))[previous != PAD]

    def start(self, source: Source) -> State:
        window = source.tokens.new_full((len(source.tokens), 1, self.shape.order - 1), START)
        return State({"given": self._given(source)}, {}, None, {"window": window})

    def step(self, state: State, tokens: Tensor) -> Tensor:
        state.carried["window"] = torch.cat([state.carried["window"][..., 1:], tokens[..., None]], -1)
        return self._predict(state.carried["window"], state.memory["given"])


class Recurrent(LanguageModel):
    """Mikolov et al. 2010, with a GRU for its cell."""

    def __init__(self, shape: Shape, tokens: int, auxiliary: int) -> None:
        super().__init__(shape, tokens, auxiliary)
        self.cell = Cell(shape.embedding, shape.hidden)

    def forward(self, source: Source, previous: Tensor) -> Tensor:
        states = self.cell.run(self._embed(previous), self._given(source)[:, 0].tanh())
        return self.readout(self.dropout(states[previous != PAD]))

    def start(self, source: Source) -> State:
        return State({}, {}, None, {"state": self._given(source).tanh()})

    def step(self, state: State, tokens: Tensor) -> Tensor:
        state.carried["state"] = self.cell(self.cell.read(self._embed(tokens)), state.carried["state"])
        return self.readout(state.carried["state"])


def build_language_model(shape: Shape, tokens: int, auxiliary: int) -> LanguageModel:
    return (Recurrent if shape.network == "recurrent" else ContinuousSpace)(shape, tokens, auxiliary)
