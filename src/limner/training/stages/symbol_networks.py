"""Fine-tuning the object, scene and sentiment networks on their symbols (Liu et al. 2018, Eq. 1-2)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from limner.data.verse import Verse, flat
from limner.nets.feature_cache import cached_features
from limner.nets.hardware import best_device
from limner.nets.i2p.symbols import ASPECTS, SymbolNetworks
from limner.poetry.words import stem
from limner.runtime.bases import RESNET, locate
from limner.runtime.files import read_json
from limner.runtime.tensors import load_tensors, save_tensors
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace
from limner.training.stages.poem_corpus import Poems
from limner.training.stages.poetic_symbols import SYMBOLS

_VECTORS = "vectors.safetensors"


def picture_vectors(folder: Path, split: str) -> Tensor:
    """This stage's v for the split train or val."""
    return torch.from_numpy(load_tensors(folder / _VECTORS)[0][split]).to(best_device()).float()


class SymbolNetworkTuning(Stage):
    corpus: str = "corpus"
    symbols: str = "symbols"
    backbone: Base = RESNET
    fine_tune: bool = True  # or only the label layers learn
    block_rate: PositiveFloat = 0.05  # the blocks' share of the learning rate
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    def needs(self) -> list[str]:
        return [self.corpus, self.symbols]

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.backbone)]

    def run(self, workspace: Workspace) -> None:
        poems, symbols = (
            Poems(workspace.earlier[self.corpus], workspace.data),
            read_json(workspace.earlier[self.symbols] / SYMBOLS),
        )
        features = {
            split: cached_features(self.backbone, poems.pictures(split)) for split in ("train", "val")
        }
        torch.manual_seed(self.seed)
        networks = SymbolNetworks(self.backbone, symbols, features["val"][1].shape[1]).to(best_device())
        networks.blocks.requires_grad_(self.fine_tune)
        inputs = {split: networks.inputs(regions) for split, (regions, _) in features.items()}
        labels = {
            split: [_named(poems.verses(split), symbols[each]) for each in ASPECTS] for split in features
        }
        networks.start_from_shares([own.mean(0) for own in labels["train"]])

        def loss(vectors: Tensor, wanted: Sequence[Tensor]) -> Tensor:
            pairs = zip(networks.logits(vectors), wanted, strict=True)
            return torch.stack(
                [torch.nn.functional.binary_cross_entropy_with_logits(*each) for each in pairs]
            ).sum()

        def objective(rows: list[int]) -> Tensor:
            return loss(networks(inputs["train"][rows]), [own[rows] for own in labels["train"]])

        shares = {"blocks": self.block_rate}
        task = Task(
            models={"networks": networks},
            updates=[Update("networks", objective, self.optimiser, rate_shares=shares)],
            lengths=[1] * len(inputs["train"]),
            collate=lambda rows, _: rows,
            validate=lambda: {"loss": loss(networks.vectors(inputs["val"]), labels["val"]).item()},
            metric="loss",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        networks.eval().save(workspace.folder)
        vectors = {split: networks.vectors(own).half().cpu().numpy() for split, own in inputs.items()}
        save_tensors(workspace.folder / _VECTORS, vectors, {})


def _named(poems: Sequence[Verse], symbols: Sequence[str]) -> Tensor:
    """[poems, symbols]: whether the poem has the word."""
    stems = list(map(stem, symbols)) or [""]
    said = (set(map(stem, flat(verse))) for verse in poems)
    return torch.tensor([[float(each in own) for each in stems] for own in said], device=best_device())
