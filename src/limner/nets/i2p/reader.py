"""A GRU that reads rows of tokens into their last states."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from limner.data.segmenter import PAD
from limner.nets.padding import pad
from limner.nets.seq2seq.network import embed


class Reader(nn.Module):
    def __init__(self, words: nn.Embedding, hidden: int, *, backwards: bool = False) -> None:
        super().__init__()
        self.words, self._step = words, -1 if backwards else 1
        self.gru = nn.GRU(words.embedding_dim, hidden, batch_first=True)

    def forward(self, rows: Sequence[list[int]]) -> Tensor:
        """[rows, hidden]"""
        device = self.words.weight.device
        states, _ = self.gru(
            embed(self.words.weight, pad([row[:: self._step] for row in rows], PAD).to(device))
        )
        return states[torch.arange(len(rows)), torch.tensor([len(row) - 1 for row in rows])]
