"""Training the poet's critics on human pairs, the project's lyrics, spoilt ones and the writer's drafts."""

from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor

from limner.data.batches import bucket
from limner.data.lyrics import read_lyrics
from limner.data.poems import read_poems
from limner.errors import InputError
from limner.nets.i2p.critics import critic_loss
from limner.nets.poem_critics import PoemCritics
from limner.nets.weights import save_weights
from limner.runtime import catalogue, runs
from limner.runtime.tensors import load_tensors
from limner.training.drafting import Drafter, Reading
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.spoiling import disordered, faulty
from limner.training.stage import Stage, Workspace, find
from limner.training.stages.pair_vectors import PAIR_VECTORS

_PROMPTS = 32  # drafted at once
_HELD_OUT = 10  # one example in so many


class Judged(Stage):
    """A stage that drafts poems for the training pictures, and has them read."""

    writer: str = "plain"
    vectors: str = "vectors"
    coupling: str = "coupling"
    clues: str | None = None  # a clue-vectors stage, in place of the built-in clues
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    def needs(self) -> list[str]:
        return [self.writer, self.vectors, self.coupling, *filter(None, [self.clues])]

    def inputs(self, data: Path) -> list[str | Path]:
        return [] if self.clues else [catalogue.poet_files()[runs.CLUES]]

    def equip(self, workspace: Workspace) -> tuple[Drafter, Reading, Tensor, Tensor]:
        """With the coupled vectors of the pictures, and of their human poems."""
        earlier = workspace.earlier
        stored, reading = (
            load_tensors(earlier[self.vectors] / PAIR_VECTORS)[0],
            Reading(earlier[self.coupling] / runs.COUPLING),
        )
        clues = earlier[self.clues] / runs.CLUES if self.clues else catalogue.poet_files()[runs.CLUES]
        drafter = Drafter(earlier[self.writer] / runs.ADAPTER, clues, stored["train.pictures"])
        pictures, poems = (
            reading.coupling("pictures", stored["train.pictures"]),
            reading.coupling("poems", stored["train.poems"]),
        )
        return (
            drafter,
            reading,
            *(torch.from_numpy(each).to(drafter.model.device) for each in (pictures, poems)),
        )  # type: ignore[return-value]


class CriticTraining(Judged):
    poems: list[str] = Field(min_length=1)
    paragraphs: str = "paragraphs.jsonl.gz"
    examples: PositiveInt = 1500  # of each class
    hidden: PositiveInt = 64
    trade_off: float = Field(default=0.8, ge=0, le=1)

    products = (runs.CRITICS,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [*super().inputs(data), *(find(data, name) for name in (*self.poems, self.paragraphs))]

    def run(self, workspace: Workspace) -> None:
        drafter, read, pictures, human = self.equip(workspace)
        rng = np.random.default_rng(self.seed)

        def some(texts: list[str]) -> list[str]:
            return [texts[each] for each in rng.permutation(len(texts))[: self.examples]]

        batches = bucket(drafter.lengths[: self.examples], 10**9, at_most=_PROMPTS)
        drafts = [each for batch in batches for each in drafter.draft(batch, 1, rng)]
        lyrics = [each.poem for each in read_lyrics(find(workspace.data, name) for name in self.poems)]
        paragraphs = [each.text for each in read_poems(find(workspace.data, self.paragraphs), "paragraph")]
        spoilt = [faulty(poem, other, rng) for poem, other in zip(some(lyrics), some(lyrics), strict=True)]
        classes = (
            some(lyrics),
            disordered(some(lyrics), rng),
            some(paragraphs),
            [each.text for each in drafts],
            spoilt,
        )
        if min(len(pictures), *map(len, classes)) < 2:
            raise InputError(
                "the critics need two or more of each: lyrics, paragraphs, pictures and whole drafts"
            )
        styles = list(map(read, classes))
        # A lyric is paired with the picture nearest to it, or "paired" would just mean "in MultiM's style".
        paired = (
            torch.cat([pictures, pictures[(styles[0][0] @ pictures.T).argmax(1)]]),
            torch.cat([human, styles[0][0]]),
        )
        unpaired = paired[0][torch.from_numpy(rng.permutation(len(paired[0])))], paired[1]
        pairings = [paired, unpaired, (pictures[[each.picture for each in drafts]], styles[3][0])]
        torch.manual_seed(self.seed)
        critics = PoemCritics(pictures.shape[1], styles[0][1].shape[1], self.hidden, self.trade_off)

        def losses(draw: np.random.Generator | None) -> Tensor:
            """On a training batch of each class, or on all that is held out."""
            found = []
            for judge, own in ((critics.pairing, pairings), (critics.styling, styles)):
                places = (np.arange(len(first)) for first, _ in own)
                rows = [
                    draw.choice(each[each % _HELD_OUT > 0], self.loop.batch_tokens)
                    if draw
                    else each[::_HELD_OUT]
                    for each in places
                ]
                logits = [
                    judge(first[each], second[each]) for (first, second), each in zip(own, rows, strict=True)
                ]
                found.append(critic_loss(torch.cat(logits), list(map(len, logits))))
            return torch.stack(found)

        def validate() -> dict[str, float]:
            pairing, style = losses(None).tolist()
            return {"pairing": pairing, "style": style, "loss": pairing + style}

        updates = [Update[np.random.Generator]("critics", lambda draw: losses(draw).sum(), self.optimiser)]
        task = Task(
            {"critics": critics}, updates, [1] * len(paired[0]), lambda _, draw: draw, validate, "loss", False
        )
        fit(task, self.loop, workspace.folder, self.seed)
        save_weights(critics, workspace.folder / runs.CRITICS, {"sizes": critics.sizes})
