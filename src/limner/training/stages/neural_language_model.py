"""A neural language model of a prepared corpus' target side, perhaps given the picture or the source."""

import math
from pathlib import Path

import numpy as np
import torch
from pydantic import NonNegativeInt, model_validator

from limner.data import moses
from limner.data.segmenter import END
from limner.data.splits import Layout
from limner.nets.hardware import best_device
from limner.nets.loss import head_loss
from limner.nets.paragraph_vectors import ParagraphVectors
from limner.nets.pictures import Pictures
from limner.nets.seq2seq.decoding import Ensemble
from limner.nets.seq2seq.inputs import Lines, shift
from limner.nets.seq2seq.language_models import Shape, build_language_model
from limner.nets.seq2seq.scorers import LANGUAGE_MODEL, PARAGRAPH_VECTORS, sentence_bank
from limner.nets.weights import save_weights
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.stages.seq2seq import Batch, open_banks


class NeuralLanguageModel(Shape, Stage):
    corpus: str = "corpus"
    pictures: Pictures | None = None  # condition on their pooled features
    source_vectors: str | None = None  # or on the paragraph vectors of that stage
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    @model_validator(mode="after")
    def _one_condition(self) -> NeuralLanguageModel:
        if self.pictures and self.source_vectors:
            raise ValueError("give pictures or source_vectors, not both")
        return self

    def needs(self) -> list[str]:
        return [self.corpus, *filter(None, [self.source_vectors])]

    def inputs(self, data: Path) -> list[str | Path]:
        return self.pictures.inputs(Layout.find(data).root) if self.pictures else []

    def run(self, workspace: Workspace) -> None:
        corpus, device = Prepared.load(workspace.earlier[self.corpus]), best_device()
        segmenter, held = corpus.segmenter, corpus.validation
        bank, held_bank = open_banks(self.pictures, workspace.data, corpus) if self.pictures else (None, None)
        if self.source_vectors:
            vectors = ParagraphVectors.load(workspace.earlier[self.source_vectors] / PARAGRAPH_VECTORS)
            vectors.save(workspace.folder / PARAGRAPH_VECTORS)
            bank = sentence_bank(vectors, [pair.source for pair in corpus.pairs])
            held_bank = sentence_bank(vectors, [segmenter.source_words(texts[0]) for texts in held.sources])
        targets = [segmenter.encode_target(pair.target) for pair in corpus.pairs]
        held_targets = [
            segmenter.encode_target(moses.tokenise(own[0], segmenter.target)) for own in held.references
        ]
        lines, held_lines = Lines([[END]] * len(targets), bank), Lines([[END]] * len(held_targets), held_bank)
        torch.manual_seed(self.seed)
        shape = Shape(**self.model_dump(include=set(Shape.model_fields)))
        model = build_language_model(shape, len(segmenter.target_tokens), bank.pooled.shape[1] if bank else 0)

        def collate(rows: list[int], _: np.random.Generator) -> Batch:
            return Batch(lines.batch(rows, device), *shift([targets[row] for row in rows], device))

        def objective(batch: Batch) -> torch.Tensor:
            return head_loss(model(batch.source, batch.previous), model.head, batch.wanted)

        def validate() -> dict[str, float]:
            total = sum(Ensemble([model]).score([held_lines], held_targets))
            return {"perplexity": math.exp(-total / sum(map(len, held_targets)))}

        updates = [Update("model", objective, self.optimiser)]
        task = Task(
            {"model": model}, updates, list(map(len, targets)), collate, validate, "perplexity", False
        )
        fit(task, self.loop, workspace.folder, self.seed)
        notes = {"shape": shape.model_dump(), "sizes": model.sizes, "source": bool(self.source_vectors)}
        notes["pictures"] = self.pictures and self.pictures.model_dump()
        save_weights(model, workspace.folder / LANGUAGE_MODEL, notes)
