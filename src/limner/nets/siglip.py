"""SigLIP's two towers (Zhai et al. 2023), each giving unit vectors [batch, width]."""

from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import normalize
from transformers import SiglipTextModel, SiglipVisionModel


class Tower(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return normalize(self.model(inputs).pooler_output.float(), dim=-1)


def vision_tower(folder: Path, **options: Any) -> Tower:
    return Tower(SiglipVisionModel.from_pretrained(folder, **options))


def text_tower(folder: Path, **options: Any) -> Tower:
    return Tower(SiglipTextModel.from_pretrained(folder, **options))
