"""Sentence vectors for lines of verse: skip-thought models of the poem corpus, or a pretrained encoder."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import Field, NonNegativeInt, PositiveInt

from limner.nets.i2p.sentences import PRETRAINED, SkipThoughts
from limner.runtime.bases import locate
from limner.runtime.files import write_text
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace
from limner.training.stages.poem_corpus import Poems

Batch = Sequence[tuple[list[int], ...]]  # the lines before, the lines, and the lines after


class SentenceVectors(Stage):
    corpus: str = "corpus"
    pretrained: Base | None = None  # then nothing is trained
    embedding: PositiveInt = 128
    hidden: int = Field(default=256, ge=2, multiple_of=2)  # of each of the two models
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    def needs(self) -> list[str]:
        return [self.corpus]

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.pretrained)] if self.pretrained else []

    def run(self, workspace: Workspace) -> None:
        if self.pretrained:
            write_text(workspace.folder / PRETRAINED, json.dumps({"base": self.pretrained}))
            return
        poems = Poems(workspace.earlier[self.corpus], workspace.data)
        encoded = (
            [list(map(poems.words.line, verse)) for verse in own]
            for own in (poems.corpus, poems.verses("val"))
        )
        train, held = (
            [each for lines in own for each in zip(lines, lines[1:], lines[2:], strict=False)]
            for own in encoded
        )
        torch.manual_seed(self.seed)
        models = SkipThoughts(poems.words.tokens, self.embedding, self.hidden)

        def objective(batch: Batch) -> torch.Tensor:
            return models.loss(*zip(*batch, strict=True))

        task = Task(
            models={"thoughts": models},
            updates=[Update("thoughts", objective, self.optimiser)],
            lengths=[max(map(len, lines)) for lines in train],
            collate=lambda rows, _: [train[row] for row in rows],
            validate=lambda: {"loss": objective(held or train[:1]).item()},
            metric="loss",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        models.save(workspace.folder)
