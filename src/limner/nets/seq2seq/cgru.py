"""The bidirectional GRU encoder and conditional GRU decoder (Caglayan et al. 2016, 2.2 and Eq. 3-16).

With no source language the annotations are a picture's regions: the captioner of Xu et al. 2015.
"""

import torch
from torch import Tensor, nn

from limner.data.segmenter import PAD
from limner.nets.dropout import ByteDropout
from limner.nets.seq2seq.architecture import Architecture, Sizes
from limner.nets.seq2seq.attention import Attention
from limner.nets.seq2seq.gru import Bidirectional, Cell
from limner.nets.seq2seq.network import Network, Source, State, embed


class ConditionalGru(Network):
    attention: Attention

    def __init__(self, shape: Architecture, sizes: Sizes) -> None:
        super().__init__(shape, sizes)
        words, hidden = shape.embedding, shape.hidden
        width = 2 * hidden if sizes.source_tokens else hidden
        if sizes.source_tokens:
            self.source_words = nn.Embedding(sizes.source_tokens, words)
            self.encoder = Bidirectional(words, hidden, shape.layer_norm)
        else:
            self.regions = nn.Linear(sizes.regions, width)
        self.norm = nn.LayerNorm(width) if shape.layer_norm else nn.Identity()
        self.first_state = nn.Linear(width, hidden)
        self.target_words = nn.Embedding(sizes.target_tokens, words)
        self.first, self.second = Cell(words, hidden, shape.layer_norm), Cell(width, hidden)
        self.attention = Attention(width, hidden, shape.attention or width)
        self.readout = nn.Linear(hidden + width, words)  # L_s and L_c
        self.output = self.target_words if shape.tie_output else nn.Embedding(sizes.target_tokens, words)
        self.drop_words, self.drop_annotations, self.drop_output = (
            ByteDropout(rate) for rate in (shape.dropout, shape.annotation_dropout, shape.output_dropout)
        )
        self._initialise()
        self.add_fusion(width, hidden)

    def _initialise(self) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Embedding):
                if self.shape.initialise == "normal":
                    nn.init.normal_(layer.weight, std=0.01)
                elif isinstance(layer, nn.Linear):
                    nn.init.xavier_uniform_(layer.weight)
                else:  # a row is looked up, so the vocabulary's size is no fan-in
                    nn.init.normal_(layer.weight, std=layer.embedding_dim**-0.5)

    @property
    def head(self) -> Tensor:
        return self.output.weight

    def start(self, source: Source) -> State:
        if self.sizes.source_tokens:
            padding = source.tokens == PAD
            words = self.encoder(self.drop_words(embed(self.source_words.weight, source.tokens)), padding)
        else:
            assert source.picture is not None
            words = self.regions(source.picture.regions)
            padding = torch.zeros(words.shape[:2], dtype=torch.bool, device=words.device)
        words, state = self.see(self.drop_annotations(self.norm(words)), source)
        shares = (~padding / (~padding).sum(1, keepdim=True)).to(words.dtype)
        state.memory = {"words": words, "keys": self.attention.keys(words), "padding": padding}
        state.carried = {"state": self.first_state((shares[..., None] * words).sum(1, keepdim=True)).tanh()}
        return state

    def _advance(self, state: State, read: Tensor) -> Tensor:
        """The new state beside its context."""
        memory = state.memory
        between = self.first(read, state.carried["state"])  # Eq. 3-6
        context, state.on_words = self.attention(between, memory["keys"], memory["words"], memory["padding"])
        context = self.look(context, between, state)
        context = context.tanh() if self.shape.squash_context else context  # Eq. 10
        state.carried["state"] = self.second(self.second.read(context), between)  # Eq. 11-14
        return torch.cat([state.carried["state"], context], -1)

    def _output(self, previous: Tensor, advanced: Tensor) -> Tensor:
        return self.drop_output((previous + self.readout(advanced)).tanh())  # Eq. 15

    def forward(self, source: Source, previous: Tensor) -> Tensor:
        real, state = (previous != PAD).flatten().nonzero()[:, 0], self.start(source)
        words = self.drop_words(embed(self.target_words.weight, previous.T))[:, :, None]
        advanced = torch.stack([self._advance(state, read) for read in self.first.read(words)])
        outputs = self._output(words, advanced).transpose(0, 1).flatten(0, 2)
        return outputs.index_select(0, real)

    def step(self, state: State, tokens: Tensor) -> Tensor:
        words = embed(self.target_words.weight, tokens)
        return self._output(words, self._advance(state, self.first.read(words)))
