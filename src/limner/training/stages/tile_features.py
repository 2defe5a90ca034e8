"""What SmolVLM's frozen picture encoder makes of captioned pictures."""

from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from tqdm import tqdm

from limner.data.captions import Captioned, read_captioned
from limner.nets.hardware import best_device, compute_dtype, keep_freed_memory
from limner.nets.smolvlm import TileEncoder, load_smolvlm
from limner.photos.reading import read_picture
from limner.runtime.bases import SMOLVLM, fetch, locate
from limner.runtime.encoders import pixels
from limner.runtime.tensors import save_tensors
from limner.training.stage import Base, Stage, Workspace, find

TILES = "tiles.safetensors"


class TileFeatures(Stage):
    base: Base = SMOLVLM
    pictures: str  # a folder
    names: str  # a file with a picture's name in each line
    captions: list[str] = Field(min_length=1)  # files that line up with it
    at_most: PositiveInt = 2000
    seed: NonNegativeInt = 1

    def inputs(self, data: Path) -> list[str | Path]:
        lists = [find(data, name) for name in (self.names, *self.captions)]
        return [locate(self.base), *lists, *(each.picture for each in self._chosen(data))]

    def _chosen(self, data: Path) -> list[Captioned]:
        captions = [find(data, name) for name in self.captions]
        found = read_captioned(find(data, self.names), captions, data / self.pictures)
        return [found[i] for i in np.random.default_rng(self.seed).permutation(len(found))[: self.at_most]]

    def run(self, workspace: Workspace) -> None:
        save_tiles(self._chosen(workspace.data), self.base, workspace.folder)


@torch.no_grad()
def save_tiles(pictures: list[Captioned], base: str, folder: Path) -> None:
    """Tiles are [pictures, image tokens, width]; the captions go in the file's notes."""
    keep_freed_memory()
    device = best_device()
    model = load_smolvlm(fetch(base), compute_dtype(device)).to(device)
    encoder, side = TileEncoder(model), model.config.vision_config.image_size
    tiles = []
    for each in tqdm(pictures, unit="picture", mininterval=2):
        square = torch.from_numpy(pixels(read_picture(each.picture, side), side))
        tiles.append(encoder(square[None].to(device, model.dtype))[0].half().cpu().numpy())
    notes = {"base": base, "captions": [each.captions for each in pictures]}
    save_tensors(folder / TILES, {"tiles": np.stack(tiles)}, notes)
