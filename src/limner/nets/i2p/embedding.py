"""The coupled visual-poetic embedding (Liu et al. 2018, Eq. 3-5)."""

from pathlib import Path

import torch
from torch import Tensor, nn

from limner.nets.dropout import ByteDropout
from limner.nets.weights import load_weights, save_weights
from limner.runtime.tensors import read_notes

EMBEDDING = "embedding.safetensors"


class Embedding(nn.Module):
    """Both sides are linear maps of standardised features, and of unit length as in Kiros et al. 2014."""

    def __init__(self, visual: int, poetic: int, width: int, dropout: float = 0) -> None:
        super().__init__()
        self.sizes = {"visual": visual, "poetic": poetic, "width": width}
        self.sides = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(size, affine=False), ByteDropout(dropout), nn.Linear(size, width))
            for size in (visual, poetic)
        )

    def pictures(self, vectors: Tensor) -> Tensor:
        """x, for [pictures, 3, width] or [pictures, width]."""
        return nn.functional.normalize(self.sides[0](vectors.flatten(1)).float())

    def poems(self, features: Tensor) -> Tensor:
        """m"""
        return nn.functional.normalize(self.sides[1](features).float())

    def save(self, folder: Path) -> None:
        save_weights(self, folder / EMBEDDING, self.sizes)

    @classmethod
    def load(cls, folder: Path) -> Embedding:
        return load_weights(cls(**read_notes(folder / EMBEDDING)), folder / EMBEDDING)


def ranking_loss(pictures: Tensor, poems: Tensor, margin: float) -> Tensor:
    """Eq. 5, for each pair. Its contrastive pictures and poems are the batch's others."""
    scores = (pictures @ poems.T).float()
    others = ~torch.eye(len(scores), dtype=torch.bool, device=scores.device)
    hinges = (margin - scores.diag()[:, None] + scores).relu() + (margin - scores.diag() + scores).relu()
    return (hinges * others).sum() / len(scores)
