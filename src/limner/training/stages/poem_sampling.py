"""How a generator's poems are drawn. Its own stage, so that changing it trains nothing again."""

import json

from pydantic import NonNegativeFloat

from limner.runtime.files import write_text
from limner.runtime.runs import SAMPLING
from limner.training.stage import Stage, Workspace


class PoemSampling(Stage):
    temperature: NonNegativeFloat = 0.7  # 0 is greedy

    products = (SAMPLING,)

    def run(self, workspace: Workspace) -> None:
        write_text(workspace.folder / SAMPLING, json.dumps({"temperature": self.temperature}) + "\n")
