"""Paragraph vectors of a prepared corpus' source sentences."""

from collections import Counter

import torch
from pydantic import NonNegativeInt, PositiveInt

from limner.errors import InputError
from limner.nets.paragraph_vectors import ParagraphVectors
from limner.nets.seq2seq.scorers import PARAGRAPH_VECTORS
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared


class SourceVectors(Stage):
    corpus: str = "corpus"
    width: PositiveInt = 128
    words: PositiveInt = 4000  # the commonest
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    def needs(self) -> list[str]:
        return [self.corpus]

    def run(self, workspace: Workspace) -> None:
        corpus = Prepared.load(workspace.earlier[self.corpus])
        sentences = list(dict.fromkeys(tuple(pair.source) for pair in corpus.pairs))
        counts = Counter(word for sentence in sentences for word in sentence).most_common(self.words)
        if not counts:
            raise InputError("the corpus has no source sentences")
        torch.manual_seed(self.seed)
        model = ParagraphVectors([word for word, _ in counts], self.width)
        model.predict.bias.data = torch.tensor([float(count) for _, count in counts]).log()
        own = torch.nn.Embedding(len(sentences), self.width)
        torch.nn.init.normal_(own.weight, std=0.01)
        held = [corpus.segmenter.source_words(texts[0]) for texts in corpus.validation.sources]

        def validate() -> dict[str, float]:
            vectors = torch.from_numpy(model.infer(held)).to(own.weight.device)
            return {"loss": model.loss(vectors, model.bags(held)).item()}

        task = Task(
            models={"vectors": torch.nn.ModuleList([model, own])},
            updates=[Update("vectors", lambda batch: model.loss(own(batch[0]), batch[1]), self.optimiser)],
            lengths=[1] * len(sentences),
            collate=lambda rows, _: (torch.tensor(rows), model.bags([sentences[row] for row in rows])),
            validate=validate,
            metric="loss",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        model.save(workspace.folder / PARAGRAPH_VECTORS)
