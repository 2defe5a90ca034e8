"""What the networks share: their inputs, their decoding state, and the masking of lines with no picture."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn

from limner.nets.seq2seq.architecture import Architecture, Sizes
from limner.nets.seq2seq.attention import Attention
from limner.nets.seq2seq.fusion import Memory, Picture, Widths, find_fusion


@dataclass(frozen=True)
class Source:
    tokens: Tensor  # [sentences, length], padded
    picture: Picture | None = None  # of the sentences in `pictured`
    pictured: Tensor | None = None  # their places, ascending


@dataclass
class State:
    memory: Memory  # each [sentences, ...]
    sight: Memory  # the fusion's, each [pictured sentences, ...]
    pictured: Tensor | None
    carried: Memory = field(default_factory=dict)  # each [sentences, hypotheses, ...]
    position: int = 0
    on_words: Tensor | None = None  # the last step's attention, for plots
    on_regions: Tensor | None = None

    def select(self, sentences: Tensor, hypotheses: Tensor) -> State:
        """Keep some sentences, ascending, and for each some of its hypotheses [sentences, hypotheses]."""
        count, rows = next(iter(self.carried.values())).shape[:2]
        flat = (sentences[:, None] * rows + hypotheses).flatten()
        carried = {
            name: each.flatten(0, 1).index_select(0, flat).unflatten(0, hypotheses.shape)
            for name, each in self.carried.items()
        }
        if len(sentences) == count:
            return replace(self, carried=carried)
        memory = {name: each.index_select(0, sentences) for name, each in self.memory.items()}
        sight, pictured = {}, None
        if self.pictured is not None and (kept := torch.isin(self.pictured, sentences)).any():
            sight = {name: each[kept] for name, each in self.sight.items()}
            pictured = torch.searchsorted(sentences, self.pictured[kept])
        return State(memory, sight, pictured, carried, self.position)


class Writer(nn.Module):
    """A target's outputs are [words, width]: its scores are their products with `head`."""

    @property
    @abstractmethod
    def head(self) -> Tensor:
        """[target tokens, width]"""

    @abstractmethod
    def forward(self, source: Source, previous: Tensor) -> Tensor:
        """The outputs after each token of `previous` [sentences, length] that is not padding, row by row."""

    @abstractmethod
    def start(self, source: Source) -> State:
        """The state before the first word, with one hypothesis a sentence."""

    @abstractmethod
    def step(self, state: State, tokens: Tensor) -> Tensor:
        """Outputs [sentences, hypotheses, width] after `tokens`. It advances the state."""


class Network(Writer):
    """A translator or captioner, with its fusion."""

    attention: Attention | None

    def __init__(self, shape: Architecture, sizes: Sizes) -> None:
        super().__init__()
        self.shape, self.sizes = shape, sizes

    def add_fusion(self, words: int, query: int) -> None:
        widths = Widths(words, query, self.sizes.regions, self.sizes.pooled)
        self.fusion = None if self.shape.fusion == "none" else find_fusion(self.shape.fusion)(widths)

    def see(self, words: Tensor, source: Source) -> tuple[Tensor, State]:
        """The annotations after fusion, and a state that holds what the fusion remembers."""
        if self.fusion is None or source.picture is None or source.pictured is None:
            return words, State({}, {}, None)
        own = self.fusion.annotate(words.index_select(0, source.pictured), source.picture)
        sight = self.fusion.remember(source.picture, self.attention)
        return words.index_copy(0, source.pictured, own.to(words.dtype)), State({}, sight, source.pictured)

    def look(self, context: Tensor, query: Tensor, state: State) -> Tensor:
        if self.fusion is None or state.pictured is None or not state.sight:
            return context
        own = (each.index_select(0, state.pictured) for each in (context, query))
        fused, state.on_regions = self.fusion.attend(*own, state.sight, self.attention)  # type: ignore
        return context.index_copy(0, state.pictured, fused.to(context.dtype))


def embed(table: Tensor, tokens: Tensor) -> Tensor:
    """In the type that products have, since adding mixed types is slow on a CPU."""
    rows = table.index_select(0, tokens.flatten()).view(*tokens.shape, -1)
    device = rows.device.type
    return rows.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else rows
