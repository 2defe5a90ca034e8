"""An adapter that teaches a T5 translator the language of captions, and to follow hints."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt

from limner.data.batches import bucket
from limner.data.parallel import read_pairs, side
from limner.errors import UsageError
from limner.evaluation.bleu import bleu
from limner.nets.adapters import adapter_rank, add_adapter, load_adapter, save_adapter
from limner.nets.hardware import best_device, compute_dtype
from limner.nets.padding import IGNORED, pad
from limner.nets.t5 import PAD, load_t5, translate_greedily, translation_loss
from limner.runtime.bases import T5_SMALL, fetch, locate
from limner.runtime.runs import ADAPTER
from limner.runtime.tensors import read_notes
from limner.training.examples import Examples, Shares
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace, find
from limner.translation.codec import Codec
from limner.translation.lexicon import LEXICON, built_in_lexicon
from limner.translation.markup import MAX_SLOTS, load_tokenizer, slot, task_prefix

Batch = tuple[torch.Tensor, torch.Tensor]  # sources [batch, source length], labels [batch, target length]


class TranslationAdapter(Stage):
    base: Base = T5_SMALL
    target: str
    train: list[str] = Field(min_length=1)  # prefixes of parallel files; name one twice to weigh it double
    val: str
    rank: PositiveInt = 32
    dropout: float = Field(default=0.0, ge=0, lt=1)
    shares: Shares = Shares()
    start_from: str | None = None  # an earlier stage whose adapter goes on learning
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (ADAPTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        prefixes = [find(data, name) for name in (*self.train, self.val)]
        sides = (side(each, lang) for each in prefixes for lang in ("en", self.target))
        return [locate(self.base), LEXICON, *sides]

    def needs(self) -> list[str]:
        return [self.start_from] if self.start_from else []

    def run(self, workspace: Workspace) -> None:
        *corpora, val = (
            read_pairs(find(workspace.data, name), "en", self.target) for name in (*self.train, self.val)
        )
        pairs = [pair for corpus in corpora for pair in corpus]
        folder, prefix = fetch(self.base), task_prefix(self.target)
        tokenizer, codec, lexicon = load_tokenizer(folder), Codec(folder, slot("{}")), built_in_lexicon()
        examples = Examples(pairs, self.target, lexicon, codec.can_spell, self.shares)
        set_seed(self.seed)
        model = load_t5(folder, compute_dtype(best_device()), self.dropout)
        add_adapter(model, self.rank)
        notes = {"task": "translate", "base": self.base, "target": self.target}
        if self.start_from:
            earlier = workspace.earlier[self.start_from] / ADAPTER
            if not notes.items() <= read_notes(earlier).items() or adapter_rank(earlier) > self.rank:
                raise UsageError(f"stage {self.start_from} has another base or language, or a higher rank")
            load_adapter(model, earlier)

        def encode(texts: list[str]) -> list[list[int]]:
            return [encoding.ids for encoding in tokenizer.encode_batch(texts)]

        def collate(indices: list[int], rng: np.random.Generator) -> Batch:
            chosen = [examples.make(index, rng) for index in indices]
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
        written = [target for _, target in pairs] + [slot(number) for number in range(MAX_SLOTS)]
        written += [term.text for term in examples.terms()]
        pieces = sorted({piece for tokens in encode(written) for piece in tokens})
        learned: dict[str, object] = {"prefix": prefix}
        if self.shares.swap:  # without swaps it would go by its memory, and not by a hint
            learned |= {"experience": asdict(examples.experience), "pieces": pieces}
        save_adapter(model, workspace.folder / ADAPTER, notes | learned)
