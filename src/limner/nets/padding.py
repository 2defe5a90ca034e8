"""Rows of token ids as one tensor."""

from collections.abc import Sequence

import torch

IGNORED = -100  # the label that cross-entropy skips


def pad(rows: Sequence[list[int]], value: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [value] * (width - len(row)) for row in rows])
