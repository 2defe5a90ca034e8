"""Lines of token ids and their pictures, as a network takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from limner.data.segmenter import PAD, START
from limner.nets.padding import pad
from limner.nets.pictures import NO_PICTURE, Bank
from limner.nets.seq2seq.fusion import Picture
from limner.nets.seq2seq.network import Source


@dataclass(frozen=True)
class Lines:
    tokens: Sequence[list[int]]
    bank: Bank | None = None

    def batch(self, lines: Sequence[int], device: torch.device) -> Source:
        tokens = pad([self.tokens[line] for line in lines], PAD).to(device, non_blocking=True)
        rows = self.bank.of(lines).rows if self.bank else []
        pictured = [place for place, row in enumerate(rows) if row != NO_PICTURE]
        if self.bank is None or not pictured:
            return Source(tokens)
        picture = Picture(partial(self.bank.take, rows=[rows[place] for place in pictured], device=device))
        return Source(tokens, picture, torch.tensor(pictured).to(device, non_blocking=True))


def shift(targets: Sequence[list[int]], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """What the decoder reads [sentences, length], and what it should write [words]."""
    previous = pad([[START, *target[:-1]] for target in targets], PAD)
    wanted = torch.tensor([token for target in targets for token in target])
    return previous.to(device, non_blocking=True), wanted.to(device, non_blocking=True)
