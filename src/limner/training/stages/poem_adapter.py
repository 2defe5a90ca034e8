"""An adapter that teaches a causal language model to write a poem from clues."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt
from tokenizers import Tokenizer

from limner.data.lyrics import Lyric, read_lyrics
from limner.errors import InputError, UsageError
from limner.nets.adapters import add_adapter, load_adapter, save_adapter
from limner.nets.causal import load_causal, next_token_loss
from limner.nets.hardware import best_device, compute_dtype
from limner.poetry.prompt import MAX_LINES, MIN_LINES
from limner.poetry.words import words
from limner.runtime.bases import SMOLLM, fetch, locate
from limner.runtime.runs import ADAPTER
from limner.runtime.tensors import read_notes
from limner.training.lessons import Batch, encode_lyric, mean_loss, stack
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace, find


class PoemAdapter(Stage):
    base: Base = SMOLLM
    poems: list[str] = Field(min_length=1)
    simile_share: float = Field(
        default=1.0, ge=0, le=1
    )  # of poems with "like" in line two, the share to keep
    held_out: float = Field(default=0.03, gt=0, lt=1)
    start_from: str | None = None  # an earlier stage whose adapter goes on learning
    rank: PositiveInt = 32
    # To train on the base as rounded to so many bits, and so to run it at that.
    bits: Literal[4] | None = Field(default=None, exclude_if=lambda bits: bits is None)
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (ADAPTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), *(find(data, name) for name in self.poems)]

    def needs(self) -> list[str]:
        return [self.start_from] if self.start_from else []

    def run(self, workspace: Workspace) -> None:
        forms = sorted({lyric.form for lyric in self._poems(workspace.data)[0]} - {"free"})
        folder = fetch(self.base)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        set_seed(self.seed)
        model = load_causal(folder, compute_dtype(best_device()), self.bits)
        add_adapter(model, self.rank)
        notes: dict[str, object] = {"task": "poem", "base": self.base, "rank": self.rank}
        notes |= {"bits": self.bits} if self.bits else {}
        if self.start_from:
            earlier = workspace.earlier[self.start_from] / ADAPTER
            if not notes.items() <= read_notes(earlier).items():
                raise UsageError(
                    f"stage {self.start_from} has another base, rank or bits than the one that continues it"
                )
            load_adapter(model, earlier)
        fit(self.task(model, tokenizer, workspace.data), self.loop, workspace.folder, self.seed)
        save_adapter(model, workspace.folder / ADAPTER, notes | ({"forms": forms} if forms else {}))

    def task(self, model: Any, tokenizer: Tokenizer, data: Path) -> Task[Any]:
        (train, val), end = self._poems(data), model.config.eos_token_id
        held = [encode_lyric(tokenizer, lyric, end) for lyric in val]
        return Task[Batch](
            models={"writer": model},
            updates=[Update("writer", lambda batch: next_token_loss(model, *batch), self.optimiser)],
            lengths=[len(encode_lyric(tokenizer, lyric, end)[0]) for lyric in train],
            collate=lambda rows, rng: stack(
                [encode_lyric(tokenizer, train[row], end, rng) for row in rows], end
            ),
            validate=lambda: {"loss": mean_loss(model, held, self.loop.batch_tokens)},
            metric="loss",
            higher_is_better=False,
        )

    def _poems(self, data: Path) -> tuple[list[Lyric], list[Lyric]]:
        return self.split(read_lyrics(find(data, name) for name in self.poems), self.held_out)

    def split(self, lyrics: list[Lyric], share: float) -> tuple[list[Lyric], list[Lyric]]:
        rng = np.random.default_rng(self.seed)
        usable = [
            lyric
            for lyric in lyrics
            if MIN_LINES <= len(lyric.lines) <= MAX_LINES
            and ("like" not in words(lyric.lines[1]) or rng.random() < self.simile_share)
        ]
        val = [lyric for lyric in usable if lyric.held_out(share)]
        if not val:
            raise InputError(
                f"{len(usable)} poems of {MIN_LINES} to {MAX_LINES} lines leave none to validate on; "
                "add poems or raise held_out"
            )
        return [lyric for lyric in usable if not lyric.held_out(share)], val
