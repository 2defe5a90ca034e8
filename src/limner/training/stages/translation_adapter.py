"""An adapter that teaches a T5 translator the language of captions."""

from pathlib import Path

import numpy as np
import torch
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt

from limner.data.parallel import read_pairs, side
from limner.evaluation.bleu import bleu
from limner.nets.adapters import add_adapter, save_adapter
from limner.nets.hardware import best_device, compute_dtype
from limner.nets.padding import IGNORED, pad
from limner.nets.t5 import PAD, load_t5, translate_greedily, translation_loss
from limner.runtime.bases import T5_SMALL, fetch, locate
from limner.runtime.runs import ADAPTER
from limner.training.batches import bucket
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.slots import SlotMaker
from limner.training.stage import Base, Stage, Workspace, find
from limner.translation.markup import load_tokenizer, task_prefix

Batch = tuple[torch.Tensor, torch.Tensor]  # sources [batch, source length], labels [batch, target length]


class TranslationAdapter(Stage):
    base: Base = T5_SMALL
    target: str
    train: list[str] = Field(min_length=1)  # prefixes of parallel files; name one twice to weigh it double
    val: str
    rank: PositiveInt = 32
    dropout: float = Field(0.0, ge=0, lt=1)
    slot_share: float = Field(0.08, ge=0, le=1)
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (ADAPTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        prefixes = [find(data, name) for name in (*self.train, self.val)]
        return [locate(self.base), *(side(each, lang) for each in prefixes for lang in ("en", self.target))]

    def run(self, workspace: Workspace) -> None:
        *corpora, val = (
            read_pairs(find(workspace.data, name), "en", self.target) for name in (*self.train, self.val)
        )
        pairs = [pair for corpus in corpora for pair in corpus]
        slots = SlotMaker(pairs)

        folder, prefix = fetch(self.base), task_prefix(self.target)
        tokenizer = load_tokenizer(folder)
        set_seed(self.seed)
        model = load_t5(folder, compute_dtype(best_device()), self.dropout)
        add_adapter(model, self.rank)

        def encode(texts: list[str]) -> list[list[int]]:
            return [encoding.ids for encoding in tokenizer.encode_batch(texts)]

        def collate(indices: list[int], rng: np.random.Generator) -> Batch:
            chosen = [
                slots.add_slots(pairs[i], rng) if rng.random() < self.slot_share else pairs[i]
                for i in indices
            ]
            sources, targets = encode([prefix + s for s, _ in chosen]), encode([t for _, t in chosen])
            return pad(sources, PAD), pad(targets, IGNORED)

        def validate() -> dict[str, float]:
            sources = encode([prefix + source for source, _ in val])
            outputs = translate_greedily(model, tokenizer, sources, bucket(list(map(len, sources)), 2048))
            return {"bleu": bleu(outputs, [target for _, target in val])[0]}

        task = Task(
            models={"translator": model},
            updates=[Update("translator", lambda batch: translation_loss(model, *batch), self.optimiser)],
            lengths=list(map(len, encode([target for _, target in pairs]))),
            collate=collate,
            validate=validate,
            metric="bleu",
        )
        fit(task, self.loop, workspace.folder, self.seed)
        notes = {"task": "translate", "base": self.base, "target": self.target}
        save_adapter(model, workspace.folder / ADAPTER, notes)
