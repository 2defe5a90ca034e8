"""Additive attention (Caglayan et al. 2016, Eq. 7-9)."""

import torch
from torch import Tensor, nn


class Attention(nn.Module):
    """Annotations are [sentences, places, width], and queries [sentences, hypotheses, query width]."""

    def __init__(self, width: int, query_width: int, inner: int) -> None:
        super().__init__()
        self.keys = nn.Linear(width, inner)  # W_catt: applied once a sentence, by the caller
        self.query = nn.Linear(query_width, inner, bias=False)  # W_att
        self.energy = nn.Parameter(torch.randn(inner) / inner**0.5)  # U_att

    def forward(
        self, query: Tensor, keys: Tensor, annotations: Tensor, barred: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The weighted annotation, and the weights [sentences, hypotheses, places]."""
        mixed = (keys[:, None] + self.query(query)[:, :, None]).tanh_()
        energies = (mixed * self.energy.to(mixed.dtype)).sum(-1)
        if barred is not None:
            energies = energies.masked_fill(barred[:, None], -torch.inf)
        weights = energies.softmax(-1)
        if query.shape[1] == 1:  # a batch of one-row products is slower than this
            return (weights.mT * annotations).sum(1, keepdim=True), weights
        return weights @ annotations, weights
