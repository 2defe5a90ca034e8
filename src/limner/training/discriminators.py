"""The discriminators of I2P-GAN and SeqGAN, with the poems of each class (Liu et al. 2018, section 3.3)."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from limner.data.verse import MOST_LINES, Verse, Words, verse_of
from limner.nets.i2p.critics import MultiModal, chance_of_good, critic_loss, reward
from limner.nets.i2p.reader import Reader

Kind = Literal["multi-modal", "poem-style", "real-or-generated"]
Rows = Sequence[list[int]]
_CLASSES = {"poem-style": 4, "real-or-generated": 2}


class Negatives:
    """The poem-style discriminator's first three classes: poetic, disordered and paragraphic."""

    def __init__(self, words: Words, corpus: Sequence[Verse], paragraphs: Sequence[str]) -> None:
        self._words, self._corpus = words, corpus
        self._paragraphs = [verse_of(re.sub(r"[.!?]", "\n", text))[:MOST_LINES] for text in paragraphs]

    def draw(self, count: int, rng: np.random.Generator) -> list[Rows]:
        def some(poems: Sequence[Verse], size: int) -> list[Verse]:
            return [poems[place] for place in rng.integers(len(poems), size=size)]

        disordered = [
            [other[rng.integers(len(other))] for other in some(self._corpus, len(verse))]
            for verse in some(self._corpus, count)
        ]
        classes = some(self._corpus, count), disordered, some(self._paragraphs, count)
        return [list(map(self._words.encode, poems)) for poems in classes]


class Discriminators(nn.Module):
    """Each has its own GRU (Eq. 9 and 12), whose word vectors start as the generator's."""

    def __init__(
        self, kinds: Sequence[Kind], words: Tensor, picture: int, hidden: int, trade_off: float
    ) -> None:
        super().__init__()
        self._trade_off, scaled = trade_off, words.detach() / words.detach().std()
        self.readers = nn.ModuleDict(
            {
                kind: Reader(nn.Embedding.from_pretrained(scaled.clone(), freeze=False), hidden)
                for kind in kinds
            }
        )
        self.heads = nn.ModuleDict(
            {
                kind: nn.Linear(hidden, _CLASSES[kind])
                if kind in _CLASSES
                else MultiModal(picture, hidden, hidden)
                for kind in kinds
            }
        )

    def losses(
        self, pictures: Tensor, paired: Rows, generated: Rows, generated_for: Tensor, others: list[Rows]
    ) -> dict[str, Tensor]:
        """`paired` are the poems of `pictures`; the unpaired class is those poems beside the next picture."""
        found = {}
        for kind, head in self.heads.items():
            classes = [*(others if kind == "poem-style" else [paired]), generated]
            poems, counts = (
                self.readers[kind]([row for rows in classes for row in rows]),
                list(map(len, classes)),
            )
            if kind == "multi-modal":
                own, written = poems.split(counts)
                parts = head(pictures, own), head(pictures.roll(1, 0), own), head(generated_for, written)
                found[kind] = critic_loss(torch.cat(parts), list(map(len, parts)))
            else:
                found[kind] = critic_loss(head(poems), counts)
        return found

    def chances(self, pictures: Tensor, poems: Rows) -> dict[str, Tensor]:
        vectors = {kind: reader(poems) for kind, reader in self.readers.items()}
        return {
            kind: chance_of_good(
                head(pictures, vectors[kind]) if kind == "multi-modal" else head(vectors[kind])
            )
            for kind, head in self.heads.items()
        }

    def reward(self, chances: dict[str, Tensor]) -> Tensor:
        return reward(
            chances.get("multi-modal"),
            chances.get("poem-style", chances.get("real-or-generated")),
            self._trade_off,
        )
