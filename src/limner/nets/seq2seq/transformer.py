"""The Transformer (Vaswani et al. 2017). Only attention sees padding; the other layers get real words."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from limner.data.segmenter import PAD
from limner.nets.dropout import ByteDropout
from limner.nets.seq2seq.architecture import Architecture, Sizes
from limner.nets.seq2seq.network import Network, Source, State, embed


@dataclass(frozen=True)
class Packing:
    """Moves rows between [real words, width] and [sentences, length, width]."""

    shape: torch.Size
    real: Tensor  # each real word's place in the padded order

    @classmethod
    def of(cls, tokens: Tensor) -> Packing:
        return cls(tokens.shape, (tokens != PAD).flatten().nonzero()[:, 0])

    def pack(self, padded: Tensor) -> Tensor:
        flat = padded.flatten(0, 1)
        return flat if len(flat) == len(self.real) else flat.index_select(0, self.real)

    def unpack(self, packed: Tensor) -> Tensor:
        if len(packed) != self.shape.numel():
            packed = packed.new_zeros(self.shape.numel(), packed.shape[1]).index_copy(0, self.real, packed)
        return packed.view(*self.shape, -1)


class MultiHead(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key, self.value = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)

    def split(self, rows: Tensor) -> Tensor:
        """[..., length, width] as [..., heads, length, width / heads]"""
        return rows.unflatten(-1, (self.heads, -1)).transpose(-2, -3).contiguous()

    def remember(self, words: Tensor, unpack: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        return self.split(unpack(self.key(words))), self.split(unpack(self.value(words)))

    def mix(
        self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        scores = self.split(queries) @ keys.mT
        scale = keys.shape[-1] ** -0.5
        weights = (scores * scale if bias is None else bias.add(scores, alpha=scale)).softmax(-1)
        return (weights @ values).transpose(-2, -3).flatten(-2), weights


class Residual(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(shape.embedding), ByteDropout(shape.dropout)
        self.norm_first = shape.norm_first

    def enter(self, rows: Tensor) -> Tensor:
        return self.norm(rows) if self.norm_first else rows

    def leave(self, rows: Tensor, change: Tensor) -> Tensor:
        rows = rows + self.dropout(change)
        return rows if self.norm_first else self.norm(rows)


class Layer(nn.Module):
    """An encoder's layer, or with `crossing` a decoder's."""

    def __init__(self, shape: Architecture, crossing: bool) -> None:
        super().__init__()
        width = shape.embedding
        self.own, self.around_own = MultiHead(width, shape.heads), Residual(shape)
        if crossing:
            self.cross, self.around_cross = MultiHead(width, shape.heads), Residual(shape)
        self.feed = nn.Sequential(nn.Linear(width, shape.hidden), nn.ReLU(), nn.Linear(shape.hidden, width))
        self.around_feed = Residual(shape)

    def attend_self(self, rows: Tensor, packing: Packing, bias: Tensor) -> Tensor:
        entered = self.around_own.enter(rows)
        keys, values = self.own.remember(entered, packing.unpack)
        mixed, _ = self.own.mix(packing.unpack(self.own.query(entered)), keys, values, bias)
        return self.around_own.leave(rows, self.own.out(packing.pack(mixed)))

    def attend_past(self, rows: Tensor, state: State, name: str) -> Tensor:
        """One new word a hypothesis. With so few words, products of vectors beat batched matrices."""
        entered = self.around_own.enter(rows)
        query, *new = (
            each(entered).unflatten(-1, (1, self.own.heads, -1))
            for each in (self.own.query, self.own.key, self.own.value)
        )
        for part, each in zip((f"{name}.keys", f"{name}.values"), new, strict=True):
            state.carried[part] = torch.cat([state.carried[part], each], 2) if state.position else each
        scores = (query * state.carried[f"{name}.keys"]).sum(-1, keepdim=True) * query.shape[-1] ** -0.5
        mixed = (scores.softmax(2) * state.carried[f"{name}.values"]).sum(2).flatten(-2)
        return self.around_own.leave(rows, self.own.out(mixed))

    def attend_source(self, rows: Tensor, packing: Packing | None, state: State, name: str) -> Tensor:
        queries = self.cross.query(self.around_cross.enter(rows))
        remembered = (state.memory[part] for part in (f"{name}.keys", f"{name}.values", "bias"))
        mixed, weights = self.cross.mix(packing.unpack(queries) if packing else queries, *remembered)
        state.on_words = None if self.training else weights.mean(1)
        return self.around_cross.leave(rows, self.cross.out(packing.pack(mixed) if packing else mixed))

    def finish(self, rows: Tensor) -> Tensor:
        return self.around_feed.leave(rows, self.feed(self.around_feed.enter(rows)))


class Transformer(Network):
    def __init__(self, shape: Architecture, sizes: Sizes) -> None:
        super().__init__(shape, sizes)
        width, self.attention = shape.embedding, None
        self.source_words = nn.Embedding(sizes.source_tokens, width)
        self.target_words = self.source_words if sizes.joint else nn.Embedding(sizes.target_tokens, width)
        self.encoder = [Layer(shape, crossing=False) for _ in range(shape.layers)]
        self.decoder = [Layer(shape, crossing=True) for _ in range(shape.layers)]
        self.layers = nn.ModuleList([*self.encoder, *self.decoder])
        self.encoded, self.decoded = (
            nn.LayerNorm(width) if shape.norm_first else nn.Identity() for _ in "ed"
        )
        self.dropout = ByteDropout(shape.dropout)
        for layer in self.modules():
            if isinstance(layer, nn.Embedding):
                nn.init.normal_(layer.weight, std=width**-0.5)
        self.add_fusion(width, width)

    @property
    def head(self) -> Tensor:
        return self.target_words.weight[: self.sizes.target_tokens]

    def _embed(self, table: nn.Embedding, tokens: Tensor, first: int = 0) -> Tensor:
        """With sinusoidal positions, along the last axis of `tokens`."""
        width, device = table.embedding_dim, tokens.device
        places = torch.arange(first, first + tokens.shape[-1], device=device)[:, None]
        angles = places * 10_000 ** (-torch.arange(0, width, 2, device=device) / width)
        words = embed(table.weight, tokens)
        return (
            torch.stack([angles.sin(), angles.cos()], -1)
            .flatten(1)
            .to(words.dtype)
            .add(words, alpha=width**0.5)
        )

    def start(self, source: Source) -> State:
        packing = Packing.of(source.tokens)
        rows = self.dropout(packing.pack(self._embed(self.source_words, source.tokens)))
        bias = torch.where(source.tokens == PAD, -torch.inf, 0).to(rows.dtype)[:, None, None]
        for layer in self.encoder:
            rows = layer.finish(layer.attend_self(rows, packing, bias))
        words, state = self.see(packing.unpack(self.encoded(rows)), source)
        rows, state.memory["bias"] = packing.pack(words), bias
        for number, layer in enumerate(self.decoder):
            state.memory[f"{number}.keys"], state.memory[f"{number}.values"] = layer.cross.remember(
                rows, packing.unpack
            )
        return state

    def forward(self, source: Source, previous: Tensor) -> Tensor:
        packing, state = Packing.of(previous), self.start(source)
        rows = self.dropout(packing.pack(self._embed(self.target_words, previous)))
        future = rows.new_full((previous.shape[1],) * 2, -torch.inf).triu(1)
        for number, layer in enumerate(self.decoder):
            rows = layer.attend_self(rows, packing, future)
            rows = layer.finish(layer.attend_source(rows, packing, state, str(number)))
        rows = self.decoded(rows)
        if state.sight:
            padded = packing.unpack(rows)
            rows = packing.pack(self.look(padded, padded, state))
        return rows

    def step(self, state: State, tokens: Tensor) -> Tensor:
        rows = self._embed(self.target_words, tokens[..., None], state.position)[:, :, 0]
        for number, layer in enumerate(self.decoder):
            rows = layer.attend_past(rows, state, str(number))
            rows = layer.finish(layer.attend_source(rows, None, state, str(number)))
        state.position += 1
        rows = self.decoded(rows)
        return self.look(rows, rows, state)
