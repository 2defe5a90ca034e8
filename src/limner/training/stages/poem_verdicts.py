"""Teaching the poem writer to mark its own senseless lines, from labelled drafts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from tokenizers import Tokenizer

from limner.data.lyrics import Lyric, read_lyrics
from limner.nets.causal import next_token_loss
from limner.nets.padding import IGNORED
from limner.poetry.pieces import Pieces
from limner.poetry.soundness import Verdicts
from limner.training.lessons import Batch, Example, encode_lyric, mean_loss, stack
from limner.training.loop import Task, Update
from limner.training.stage import find
from limner.training.stages.poem_adapter import PoemAdapter


class PoemVerdicts(PoemAdapter):
    drafts: list[str] = Field(min_length=1)  # lyrics with a `senseless_line`, or none
    drafts_held_out: float = Field(default=0.1, gt=0, lt=1)
    rehearsed: PositiveInt = 24  # poems beside each batch of drafts

    def inputs(self, data: Path) -> list[str | Path]:
        return [*super().inputs(data), *(find(data, name) for name in self.drafts)]

    def task(self, model: Any, tokenizer: Tokenizer, data: Path) -> Task[Any]:
        writing, end = super().task(model, tokenizer, data), model.config.eos_token_id
        verdicts = Verdicts(Pieces(tokenizer), end)
        train, val = (
            [verdicts_only(encode_lyric(tokenizer, each, end), each, verdicts) for each in split]
            for split in self.split(
                read_lyrics(find(data, name) for name in self.drafts), self.drafts_held_out
            )
        )

        def collate(rows: list[int], rng: np.random.Generator) -> tuple[Batch, Batch]:
            poems = rng.integers(len(writing.lengths), size=self.rehearsed).tolist()
            return stack([train[row] for row in rows], end), writing.collate(poems, rng)

        def objective(batches: tuple[Batch, Batch]) -> torch.Tensor:
            return next_token_loss(model, *batches[0]) + next_token_loss(model, *batches[1])

        def validate() -> dict[str, float]:
            return writing.validate() | {"verdicts": mean_loss(model, val, self.loop.batch_tokens)}

        return replace(
            writing,
            updates=[Update("writer", objective, self.optimiser)],
            lengths=[len(tokens) for tokens, _ in train],
            collate=collate,
            validate=validate,
            metric="verdicts",
        )


def verdicts_only(example: Example, draft: Lyric, verdicts: Verdicts) -> Example:
    """Only the ends of lines keep their labels. The first senseless line ends with the mark."""
    tokens, labels = example[0], [each if verdicts.ends_line(each) else IGNORED for each in example[1]]
    if not draft.senseless_line:
        return tokens, labels
    place = [place for place, label in enumerate(labels) if label != IGNORED][draft.senseless_line - 1]
    return [*tokens[:place], verdicts.flaw], [*labels[:place], verdicts.flaw]
