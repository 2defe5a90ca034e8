"""SigLIP's vectors of illustrated poems and of their pictures."""

from pathlib import Path

from pydantic import PositiveInt

from limner.data.poems import find_pairs, read_illustrated
from limner.nets.siglip import embed_pictures, text_embedder
from limner.runtime.bases import SIGLIP, fetch, locate
from limner.runtime.tensors import save_tensors
from limner.training.stage import Base, Stage, Workspace

PAIR_VECTORS = "pairs.safetensors"


class PairVectors(Stage):
    base: Base = SIGLIP
    pairs: str = "multim_poem"
    at_most: PositiveInt | None = None

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), find_pairs(data, self.pairs)]

    def run(self, workspace: Workspace) -> None:
        folder, tensors = fetch(self.base), {}
        embed = text_embedder(folder)
        for split in ("train", "val"):
            pairs = read_illustrated(find_pairs(workspace.data, self.pairs), split)[: self.at_most]
            tensors[f"{split}.pictures"] = embed_pictures(folder, [pair.picture for pair in pairs])
            tensors[f"{split}.poems"] = embed([pair.text for pair in pairs], ["{}"])
        save_tensors(workspace.folder / PAIR_VECTORS, tensors, {"base": self.base})
