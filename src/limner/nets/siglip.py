"""SigLIP's two towers (Zhai et al. 2023), each giving unit vectors [batch, width]."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize
from tqdm import tqdm
from transformers import SiglipTextModel, SiglipVisionModel

from limner.nets.hardware import best_device, compute_dtype
from limner.nets.quiet import load_quietly
from limner.photos.reading import read_picture
from limner.runtime.encoders import SiglipTokens, pixels
from limner.runtime.tensors import Floats


class Tower(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return normalize(self.model(inputs).pooler_output.float(), dim=-1)


def vision_tower(folder: Path, **options: Any) -> Tower:
    return Tower(load_quietly(SiglipVisionModel, folder, **options))


def text_tower(folder: Path, **options: Any) -> Tower:
    return Tower(load_quietly(SiglipTextModel, folder, **options))


def embed_pictures(folder: Path, paths: Sequence[Path]) -> Floats:
    device = best_device()
    tower = vision_tower(folder, dtype=compute_dtype(device)).to(device)
    side, vectors = tower.model.config.image_size, []
    for start in tqdm(range(0, len(paths), 8), unit="batch", mininterval=2):
        batch = np.stack([pixels(read_picture(path, side), side) for path in paths[start : start + 8]])
        with torch.no_grad():
            vectors.append(tower(torch.from_numpy(batch).to(device)).cpu().numpy())
    return np.concatenate(vectors)


def text_embedder(folder: Path) -> Callable[[Sequence[str], Sequence[str]], Floats]:
    """For each phrase, the unit vector of its sum over some templates."""
    device = best_device()
    tower = text_tower(folder, dtype=compute_dtype(device)).to(device)
    tokenise = SiglipTokens(folder, tower.model.config.max_position_embeddings)

    @torch.no_grad()
    def embed(phrases: Sequence[str], templates: Sequence[str]) -> Floats:
        tokens = torch.from_numpy(tokenise([each.format(phrase) for each in templates for phrase in phrases]))
        batches = tqdm(tokens.split(24), unit="batch", mininterval=2, leave=False)
        vectors = torch.cat([tower(batch.to(device)).cpu() for batch in batches])
        return normalize(vectors.view(len(templates), len(phrases), -1).sum(0), dim=-1).numpy()

    return embed
