"""An adapter that teaches SmolVLM to write one plain sentence that claims only what is seen."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt
from tokenizers import Tokenizer

from limner.description.claims import counts_or_quotes, names
from limner.description.prompt import AFTER, BEFORE, END
from limner.errors import InputError, UsageError
from limner.nets.adapters import add_adapter, save_adapter
from limner.nets.hardware import best_device, compute_dtype
from limner.nets.smolvlm import captions_loss, language_model, load_smolvlm
from limner.runtime.bases import SMOLVLM, fetch, locate
from limner.runtime.runs import ADAPTER
from limner.runtime.tensors import Floats, load_tensors
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace
from limner.training.stages.tile_features import TILES

Batch = tuple[torch.Tensor, list[list[list[int]]]]  # tiles, and the captions of each


@dataclass(frozen=True)
class _Example:
    tile: Floats
    captions: list[list[int]]


class CaptionAdapter(Stage):
    base: Base = SMOLVLM
    train: list[str] = Field(min_length=1)  # stages of tile features; name one twice to weigh it double
    val: str
    captions_a_picture: PositiveInt = 4
    rank: PositiveInt = 8
    strength: float = Field(default=1.0, gt=0, le=1)  # less keeps more of what the base knows
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (ADAPTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base)]

    def needs(self) -> list[str]:
        return [*self.train, self.val]

    def run(self, workspace: Workspace) -> None:
        folder, device = fetch(self.base), best_device()
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        train = [each for name in self.train for each in self._examples(workspace, name, tokenizer)]
        val = self._examples(workspace, self.val, tokenizer)
        before, after = (tokenizer.encode(text).ids for text in (BEFORE, AFTER))
        set_seed(self.seed)
        model = language_model(load_smolvlm(folder, compute_dtype(device)))
        add_adapter(model, self.rank)

        def stack(examples: list[_Example]) -> Batch:
            return torch.tensor(np.stack([each.tile for each in examples])), [e.captions for e in examples]

        def loss(batch: Batch) -> torch.Tensor:
            return captions_loss(model, before, batch[0].to(device), after, batch[1])

        def validate() -> dict[str, float]:
            losses = [loss(stack(val[start : start + 4])).item() for start in range(0, len(val), 4)]
            return {"loss": float(np.mean(losses))}

        prompt = len(before) + len(train[0].tile) + len(after)
        task: Task[Batch] = Task(
            models={"describer": model},
            updates=[Update("describer", loss, self.optimiser)],
            lengths=[prompt + sum(map(len, each.captions)) for each in train],
            collate=lambda indices, _: stack([train[i] for i in indices]),
            validate=validate,
            metric="loss",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        save_adapter(
            model, workspace.folder / ADAPTER, {"task": "describe", "base": self.base}, self.strength
        )

    def _examples(self, workspace: Workspace, stage: str, tokenizer: Tokenizer) -> list[_Example]:
        tensors, notes = load_tensors(workspace.earlier[stage] / TILES)
        if notes["base"] != self.base:
            raise UsageError(f"stage {stage} uses {notes['base']}, but the adapter uses {self.base}")
        examples = []
        for tile, captions in zip(tensors["tiles"], notes["captions"], strict=True):
            # The shortest, because the longest caption of a picture is the one that guesses most.
            kept = sorted(filter(None, map(plain_caption, captions)), key=len)[: self.captions_a_picture]
            if kept:
                examples.append(_Example(tile, [tokenizer.encode(f" {text}{END}").ids for text in kept]))
        if not examples:
            raise InputError(f"stage {stage} has no caption that is one sentence without names or numbers")
        return examples


def plain_caption(caption: str) -> str | None:
    """The caption as the describer may write it, or None if it claims too much."""
    text = re.sub(r"\b(?i:three|four|five|six|seven|eight)\b", "several", caption.strip())
    text = text.replace("of several ", "of ").rstrip(" .")
    if len(text.split()) < 4 or counts_or_quotes(text) or names(text) or re.search(r"[.!?]", text):
        return None
    return f"{text[0].upper()}{text[1:]}."
