"""How well each block of a ResNet tells scenes apart (Caglayan et al. 2016, Figure 1).

The paper's labels are SUN scenes. Here a picture's label is the scene that its captions name.
"""

import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from limner.data.splits import Layout, find_pictures
from limner.errors import InputError
from limner.evaluation.plots import plot_probe
from limner.nets.backbones import Backbone
from limner.nets.hardware import best_device
from limner.runtime.bases import RESNET, locate
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace

log = logging.getLogger(__name__)


class LayerProbe(Stage):
    backbone: Base = RESNET
    split: str = "train"
    lang: str = "en"
    folder: str = "images"
    scenes: dict[str, list[str]] = Field(min_length=2)  # each with the words that name it
    votes: PositiveInt = 2  # captions that must name it
    at_most: PositiveInt = 400  # pictures of a scene
    held_out: float = Field(default=0.25, gt=0, lt=1)
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    def inputs(self, data: Path) -> list[str | Path]:
        layout = Layout.find(data, 2)
        return [locate(self.backbone), layout.root / self.folder, *layout.files(self.split, self.lang)]

    def label(self, captions: tuple[str, ...]) -> str | None:
        """The scene that most captions name, unless another ties with it."""
        said = [set(re.findall(r"\w+", caption.lower())) for caption in captions]
        votes = Counter(
            {scene: sum(bool(each & set(words)) for each in said) for scene, words in self.scenes.items()}
        )
        (scene, most), (_, second) = votes.most_common(2)
        return scene if most >= min(self.votes, len(captions)) and most > second else None

    def _labelled(self, data: Path) -> list[tuple[Path, int]]:
        layout = Layout.find(data, 2)
        split = layout.read(self.split, None, self.lang)
        found: dict[str, list[Path]] = {scene: [] for scene in self.scenes}
        for path, captions in zip(
            find_pictures(split.pictures, layout.root / self.folder), split.references, strict=True
        ):
            if path and (scene := self.label(captions)):
                found[scene].append(path)
        return [(path, label) for label, paths in enumerate(found.values()) for path in paths[: self.at_most]]

    def run(self, workspace: Workspace) -> None:
        labelled, device = self._labelled(workspace.data), best_device()
        order = np.random.default_rng(self.seed).permutation(len(labelled))
        held, train = (each.tolist() for each in np.split(order, [round(self.held_out * len(order))]))
        if not (held and train):
            raise InputError(f"the captions of only {len(labelled)} pictures name one of the scenes")
        backbone = Backbone(self.backbone)
        batches = list(map(backbone.blocks, backbone.read([path for path, _ in labelled])))
        features = {name: torch.cat([each[name] for each in batches]).float() for name in batches[0]}
        features = {name: (x - x[train].mean(0)) / (x[train].std(0) + 1e-6) for name, x in features.items()}
        labels = torch.tensor([label for _, label in labelled], device=device)
        torch.manual_seed(self.seed)
        probes = nn.ModuleDict(
            {name: nn.Linear(x.shape[1], len(self.scenes)) for name, x in features.items()}
        )

        def objective(rows: list[int]) -> Tensor:
            losses = [
                nn.functional.cross_entropy(probes[name](x[rows]), labels[rows])
                for name, x in features.items()
            ]
            return torch.stack(losses).mean()

        def validate() -> dict[str, float]:
            right = {name: probes[name](x[held]).argmax(1) == labels[held] for name, x in features.items()}
            return {name: 100 * each.float().mean().item() for name, each in right.items()}

        task = Task(
            models={"probes": probes},
            updates=[Update("probes", objective, self.optimiser)],
            lengths=[1] * len(train),
            collate=lambda rows, _: [train[row] for row in rows],
            validate=validate,
            metric=list(features)[-1],
        )
        accuracy = fit(task, self.loop, workspace.folder, self.seed)
        commonest = 100 * labels[held].bincount().max().item() / len(held)
        record = {
            "pictures": len(labelled),
            "held_out": len(held),
            "commonest": commonest,
            "accuracy": accuracy,
        }
        workspace.write_json("probe.json", record)
        plot_probe(accuracy, workspace.folder / "probe.png")
        log.info("the figure is %s", workspace.folder / "probe.png")
