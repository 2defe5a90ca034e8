"""The object, scene and sentiment networks (Liu et al. 2018, Eq. 1-2): three copies of a last block."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from limner.nets.backbones import Backbone
from limner.nets.feature_cache import Features
from limner.nets.hardware import autocast, best_device
from limner.nets.weights import load_weights, save_weights
from limner.runtime.tensors import read_notes

ASPECTS = ("objects", "scenes", "sentiments")
NETWORKS = "symbol-networks.safetensors"
_BATCH = 32


class SymbolNetworks(nn.Module):
    def __init__(self, base: str, symbols: Mapping[str, Sequence[str]], width: int) -> None:
        super().__init__()
        self.base, self.symbols, self.width = base, symbols, width
        self.backbone = Backbone(base)  # no module, so neither trained nor stored
        last = self.backbone.top()[1]
        self.blocks = nn.ModuleList(copy.deepcopy(last) for _ in ASPECTS)
        self.blocks.to(torch.float32, memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        self.labels = nn.ModuleList(nn.Linear(width, max(1, len(symbols[aspect]))) for aspect in ASPECTS)

    @torch.no_grad()
    def inputs(self, regions: Features) -> Tensor:
        """What the last block reads, for the backbone's regions; small enough to keep."""
        frozen, dtype = self.backbone.top()[0], self.backbone.model.dtype
        batches = (torch.tensor(regions[start : start + _BATCH]) for start in range(0, len(regions), _BATCH))
        return torch.cat([frozen(batch.to(best_device(), dtype)).half() for batch in batches])

    def forward(self, inputs: Tensor) -> Tensor:
        """v1, v2 and v3, standardised: [pictures, 3, width]."""
        return nn.functional.layer_norm(
            torch.stack([block(inputs.float()) for block in self.blocks], 1), [self.width]
        )

    def start_from_shares(self, shares: Sequence[Tensor]) -> None:
        """Let each symbol's chance start as its share of the poems."""
        for number, own in enumerate(shares):
            self.get_parameter(f"labels.{number}.bias").data = own.logit(1e-4)
            self.get_parameter(f"labels.{number}.weight").data.zero_()

    @torch.no_grad()
    def strongest(self, vectors: Tensor) -> list[str | None]:
        """The first picture's symbol of each aspect, with half of a symbol's usual chance taken off."""
        usual = (self.get_parameter(f"labels.{number}.bias") for number in range(len(ASPECTS)))
        found = zip(map(self.symbols.get, ASPECTS), self.logits(vectors), usual, strict=True)
        return [own[int((logits[0] - bias / 2).argmax())] if own else None for own, logits, bias in found]

    def logits(self, vectors: Tensor) -> list[Tensor]:
        return [labels(own).float() for labels, own in zip(self.labels, vectors.unbind(1), strict=True)]

    @torch.no_grad()
    def vectors(self, inputs: Tensor) -> Tensor:
        with autocast(best_device()):
            return torch.cat([self(batch).float() for batch in inputs.split(_BATCH)])

    def save(self, folder: Path) -> None:
        save_weights(
            self, folder / NETWORKS, {"base": self.base, "symbols": self.symbols, "width": self.width}
        )

    @classmethod
    def load(cls, folder: Path) -> SymbolNetworks:
        return load_weights(cls(**read_notes(folder / NETWORKS)), folder / NETWORKS)
