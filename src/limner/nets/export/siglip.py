"""SigLIP's picture and text towers."""

import shutil
from pathlib import Path

import torch

from limner.nets.export.encoders import FUSED, export_encoder
from limner.nets.siglip import text_tower, vision_tower
from limner.runtime.encoders import TEXT, VISION


def export(base: Path, adapter: None, out: Path) -> None:
    tower = vision_tower(base, dtype=torch.float32, attn_implementation=FUSED)
    side = tower.model.config.image_size
    export_encoder(tower, torch.zeros(1, 3, side, side), out / VISION)
    tower = text_tower(base, dtype=torch.float32, attn_implementation=FUSED)
    export_encoder(
        tower, torch.zeros(1, tower.model.config.max_position_embeddings, dtype=torch.long), out / TEXT
    )
    shutil.copyfile(base / "tokenizer.json", out / "tokenizer.json")
