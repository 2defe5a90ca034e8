"""SigLIP's vectors for a folder of pictures."""

from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from limner.data.text import parse_record, read_lines
from limner.errors import InputError, UsageError
from limner.nets.siglip import embed_pictures
from limner.photos.walking import walk
from limner.runtime.bases import SIGLIP, fetch, locate
from limner.runtime.tensors import Floats, load_tensors, save_tensors
from limner.training.stage import Base, Stage, Workspace

FEATURES = "features.safetensors"


class ImageFeatures(Stage):
    base: Base = SIGLIP
    pictures: str  # a folder, or JSON Lines with an `image` path in each line
    at_most: PositiveInt = 1000
    seed: NonNegativeInt = 1

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), *self._paths(data)]

    def _paths(self, data: Path) -> list[Path]:
        place = data / self.pictures
        if place.is_dir():
            paths = [Path(path) for path in walk(str(place))]
        else:
            records = [parse_record(line, str(place)) for line in read_lines(place) if line.strip()]
            paths = [place.parent / record["image"] for record in records if "image" in record]
        if not paths:
            raise InputError(f"{place} has no pictures")
        return [paths[i] for i in np.random.default_rng(self.seed).permutation(len(paths))[: self.at_most]]

    def run(self, workspace: Workspace) -> None:
        vectors = embed_pictures(fetch(self.base), self._paths(workspace.data))
        save_tensors(workspace.folder / FEATURES, {"vectors": vectors}, {"base": self.base})


def mean_picture(workspace: Workspace, stage: str, base: str) -> Floats:
    """The mean vector of an earlier stage's pictures: a text's product with it is that text's bias."""
    features, notes = load_tensors(workspace.earlier[stage] / FEATURES)
    if notes["base"] != base:
        raise UsageError(f"stage {stage} uses {notes['base']}, but the words use {base}")
    return np.asarray(features["vectors"].mean(axis=0))
