"""The built-in poet's two critics: the discriminators of Liu et al. 2018, as heads on SigLIP's vectors."""

from pathlib import Path

import torch
from torch import Tensor, nn

from limner.nets.i2p.critics import MultiModal, chance_of_good, reward
from limner.nets.weights import load_weights
from limner.runtime.tensors import read_notes

STYLES = ("poetic", "disordered", "paragraphic", "generated", "faulty")


class PoemCritics(nn.Module):
    """Pictures and poems are coupled vectors [rows, width], and signs are counts of faults [rows, signs]."""

    def __init__(self, width: int, signs: int, hidden: int, trade_off: float) -> None:
        super().__init__()
        self.sizes = {"width": width, "signs": signs, "hidden": hidden, "trade_off": trade_off}
        self._trade_off = trade_off
        self.multi_modal = MultiModal(width, width, hidden)
        # The embedding's own cosine says more of a pair than a few thousand examples can teach anew.
        self.cosine = nn.Parameter(torch.tensor([10.0, -10.0, 0.0]))
        self.style = nn.Sequential(
            nn.Linear(width + signs, hidden), nn.GELU(), nn.Linear(hidden, len(STYLES))
        )

    def pairing(self, pictures: Tensor, poems: Tensor) -> Tensor:
        cosines = (pictures * poems).sum(1, keepdim=True)
        return self.multi_modal(pictures, poems * poems.shape[1] ** 0.5) + self.cosine * cosines

    def styling(self, poems: Tensor, signs: Tensor) -> Tensor:
        return self.style(torch.cat([poems * poems.shape[1] ** 0.5, 4 * signs], 1))

    def forward(self, pictures: Tensor, poems: Tensor, signs: Tensor) -> Tensor:
        """The reward of Eq. 13."""
        return reward(
            chance_of_good(self.pairing(pictures, poems)),
            chance_of_good(self.styling(poems, signs)),
            self._trade_off,
        )

    @classmethod
    def load(cls, path: Path) -> PoemCritics:
        return load_weights(cls(**read_notes(path)["sizes"]), path)
