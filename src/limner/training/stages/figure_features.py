"""Tile features for made-up charts and screenshots."""

import random
from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from limner.data.captions import Captioned
from limner.runtime.bases import SMOLVLM, locate
from limner.training.figures import draw_figure
from limner.training.stage import Base, Stage, Workspace
from limner.training.stages.tile_features import save_tiles


class FigureFeatures(Stage):
    base: Base = SMOLVLM
    count: PositiveInt = 64
    seed: NonNegativeInt = 1

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base)]

    def run(self, workspace: Workspace) -> None:
        rng = random.Random(self.seed)
        figures = []
        for number in range(self.count):
            image, caption = draw_figure(rng)
            figures.append(Captioned(workspace.folder / f"{number}.png", (caption,)))
            image.save(figures[-1].picture)
        save_tiles(figures, self.base, workspace.folder)
