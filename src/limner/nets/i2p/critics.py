"""The two discriminators and their reward (Liu et al. 2018, Eq. 9-13), over any encoder's poem vectors c."""

import torch
from torch import Tensor, nn

GOOD = 0  # every discriminator's first class


class MultiModal(nn.Module):
    """Eq. 10-11"""

    classes = ("paired", "unpaired", "generated")

    def __init__(self, picture: int, poem: int, width: int) -> None:
        super().__init__()
        self.picture, self.poem = nn.Linear(picture, width), nn.Linear(poem, width)
        self.classify = nn.Linear(width, len(self.classes))

    def forward(self, pictures: Tensor, poems: Tensor) -> Tensor:
        """The pictures have unit length, and are scaled to unit variance."""
        return self.classify(
            self.picture(pictures * pictures.shape[-1] ** 0.5).tanh() * self.poem(poems).tanh()
        ).float()


def critic_loss(logits: Tensor, counts: list[int]) -> Tensor:
    """For logits whose rows come class by class, so many of each. Every class weighs the same."""
    parts = [part for part in enumerate(logits.float().log_softmax(-1).split(counts)) if len(part[1])]
    return -torch.stack([rows[:, label].mean() for label, rows in parts]).mean()


def chance_of_good(logits: Tensor) -> Tensor:
    return logits.float().softmax(-1)[:, GOOD]


def reward(paired: Tensor | None, poetic: Tensor | None, trade_off: float) -> Tensor:
    """Eq. 13. A discriminator on its own gives all of it."""
    if paired is None or poetic is None:
        return next(each for each in (paired, poetic) if each is not None)
    return trade_off * paired + (1 - trade_off) * poetic
