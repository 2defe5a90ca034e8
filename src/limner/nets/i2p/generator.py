"""The poem generator (Liu et al. 2018, section 3.2), and the hierarchical one of Krause et al. 2017."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from limner.data.segmenter import PAD, START
from limner.data.verse import BREAK, MOST_LINES, Words
from limner.nets.dropout import ByteDropout
from limner.nets.seq2seq.architecture import Rate
from limner.nets.seq2seq.inputs import shift
from limner.nets.settings import Settings
from limner.nets.weights import load_weights, save_weights
from limner.runtime.runs import GENERATOR
from limner.runtime.tensors import Floats, read_notes

# What each line is written from [rows, lines, hidden], the GRU's state, and how many lines are done.
State = tuple[Tensor, Tensor, Tensor]


class Shape(Settings):
    # What it sees: x, the object network's vector, all three networks', or a grid of regions.
    sight: Literal["embedding", "object", "symbols", "regions"] = "embedding"
    embedding: PositiveInt = 192
    hidden: PositiveInt = 384
    dropout: Rate = 0.2
    # Standardise the regions as they are pooled. What all pictures share otherwise saturates the line GRU.
    standardise: bool = Field(default=False, exclude_if=lambda standardise: not standardise)


class Generator(nn.Module):
    """Implements `limner.runtime.sampling.Continuer`. What it sees is [pictures, regions, width].

    With regions it is hierarchical: a line GRU gives each line a topic, from which its words start afresh.
    """

    def __init__(self, shape: Shape, tokens: Sequence[str], seen: int) -> None:
        super().__init__()
        self.shape, self.vocabulary, self._seen = shape, Words(tokens), seen
        self.words = nn.Embedding(len(tokens), shape.embedding)
        nn.init.normal_(self.words.weight, std=shape.embedding**-0.5)
        self.look = nn.Linear(seen, shape.hidden)
        self.lines = (
            nn.GRU(shape.hidden, shape.hidden, batch_first=True) if shape.sight == "regions" else None
        )
        self.standard = nn.BatchNorm1d(shape.hidden, affine=False) if shape.standardise else None
        self.remind = nn.Linear(shape.hidden, shape.embedding)
        self.gru = nn.GRU(shape.embedding, shape.hidden, batch_first=True)
        self.readout = nn.Linear(2 * shape.hidden, shape.embedding)
        self.dropout = ByteDropout(shape.dropout)

    def _begin(self, seen: Tensor) -> State:
        regions = self.look(self.dropout(nn.functional.layer_norm(seen.float(), seen.shape[-1:])))
        if self.standard:
            topics = nn.functional.layer_norm(self.standard(regions.mT).amax(2), regions.shape[-1:])[:, None]
        else:
            topics = regions.amax(1, keepdim=True)
        topics = self.lines(topics.expand(-1, MOST_LINES + 1, -1))[0] if self.lines else topics.tanh()
        return topics, topics[:, 0], topics.new_zeros(len(seen), dtype=torch.long)

    def _read(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        """The outputs after tokens [rows, length]. The topic is given again at every word."""
        topics, hidden, done = state
        lines = (done[:, None] + (tokens == BREAK).cumsum(1)).clamp(max=topics.shape[1] - 1)
        topic = topics.gather(1, lines[..., None].expand(-1, -1, topics.shape[2]))
        words = self.dropout(self.words(tokens) * self.shape.embedding**0.5).to(topic.dtype)
        inputs = words + self.remind(topic)
        if self.lines:
            steps = []
            for given, fresh, anew in zip(
                inputs.unbind(1), topic.unbind(1), (tokens == BREAK).T, strict=True
            ):
                hidden = self.gru(given[:, None], torch.where(anew[:, None], fresh, hidden)[None])[0][:, 0]
                steps.append(hidden)
            states = torch.stack(steps, 1)
        else:
            states = self.gru(inputs, hidden[None].contiguous())[0]
        outputs = self.readout(self.dropout(torch.cat([states.to(topic.dtype), topic], -1)))
        return outputs, (topics, states[:, -1], lines[:, -1])

    def forward(self, seen: Tensor, poems: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        """The outputs [words, width] that should predict the poems' tokens [words]."""
        previous, wanted = shift(poems, seen.device)
        return self._read(self._begin(seen), previous)[0][previous != PAD], wanted

    def start(self, prompts: Floats, room: int) -> tuple[Floats, State]:
        with torch.no_grad():
            state = self._begin(torch.from_numpy(prompts).to(self.words.weight.device))
        return self.step(state, np.full(len(prompts), START))

    @torch.no_grad()
    def step(self, state: State, tokens: NDArray[np.int64]) -> tuple[Floats, State]:
        outputs, state = self._read(state, torch.from_numpy(tokens[:, None]).to(self.words.weight.device))
        return (outputs[:, 0] @ self.words.weight.T).float().cpu().numpy(), state

    def select(self, state: State, rows: Sequence[int]) -> State:
        kept = torch.tensor(rows).to(self.words.weight.device)
        return state[0][kept], state[1][kept], state[2][kept]

    def save(self, folder: Path) -> None:
        notes = {"shape": self.shape.model_dump(), "tokens": self.vocabulary.tokens, "seen": self._seen}
        save_weights(self, folder / GENERATOR, notes)

    @classmethod
    def load(cls, folder: Path) -> Generator:
        notes = read_notes(folder / GENERATOR)
        return load_weights(cls(Shape(**notes.pop("shape")), **notes), folder / GENERATOR)
