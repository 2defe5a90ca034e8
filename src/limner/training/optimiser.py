"""The optimisers and their learning-rate schedules."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from limner.training.stage import Settings


class Optimiser(Settings):
    rate: PositiveFloat = 1e-3
    warmup: NonNegativeInt = 0
    decay: Literal["none", "linear", "inverse-sqrt"] = "linear"
    betas: tuple[float, float] = (0.9, 0.98)
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0
    # With adam and adadelta, weight_decay is an L2 term in the gradient.
    method: Literal["adamw", "adam", "adadelta"] = Field(
        default="adamw", exclude_if=lambda method: method == "adamw"
    )

    def build(self, parameters: Iterable[dict[str, Any]]) -> torch.optim.Optimizer:
        if self.method == "adadelta":
            return torch.optim.Adadelta(parameters, self.rate, rho=0.95, weight_decay=self.weight_decay)
        adam = torch.optim.AdamW if self.method == "adamw" else torch.optim.Adam
        return adam(parameters, self.rate, self.betas, weight_decay=self.weight_decay, fused=True)

    def rate_at(self, step: int, total: int) -> float:
        """The rate for update `step` of `total`, counted from 1. It has no state to save."""
        if step <= self.warmup:
            return self.rate * step / self.warmup
        if self.decay == "linear":
            return self.rate * (total - step + 1) / (total - self.warmup)
        if self.decay == "inverse-sqrt":
            return self.rate * math.sqrt(max(self.warmup, 1) / step)
        return self.rate
