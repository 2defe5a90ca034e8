"""Training the coupled visual-poetic embedding (Liu et al. 2018, Eq. 3-5)."""

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from limner.evaluation.retrieval import recall
from limner.nets.i2p.embedding import Embedding, ranking_loss
from limner.nets.i2p.sentences import PoemEncoder
from limner.nets.seq2seq.architecture import Rate
from limner.runtime.runs import SPACE
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.poem_corpus import Poems
from limner.training.stages.symbol_networks import picture_vectors


class VisualPoetic(Stage):
    corpus: str = "corpus"
    networks: str = "networks"
    sentences: str = "sentences"
    width: PositiveInt = 256  # K
    margin: PositiveFloat = 0.2
    negatives: PositiveInt = 127
    dropout: Rate = 0.5
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (SPACE,)

    def needs(self) -> list[str]:
        return [self.corpus, self.networks, self.sentences]

    def run(self, workspace: Workspace) -> None:
        earlier = workspace.earlier
        poems, encode = Poems(earlier[self.corpus], workspace.data), PoemEncoder(earlier[self.sentences])
        (visual, poetic), held = (
            (picture_vectors(earlier[self.networks], split), encode(poems.verses(split)))
            for split in ("train", "val")
        )
        torch.manual_seed(self.seed)
        model = Embedding(visual[0].numel(), poetic.shape[1], self.width, self.dropout)

        def objective(rows: list[int]) -> torch.Tensor:
            return ranking_loss(model.pictures(visual[rows]), model.poems(poetic[rows]), self.margin)

        def validate() -> dict[str, float]:
            found = recall((model.pictures(held[0]) @ model.poems(held[1]).T).float().cpu().numpy())
            return found | {"recall": sum(found.values())}

        task = Task(
            models={"embedding": model},
            updates=[Update("embedding", objective, self.optimiser)],
            lengths=[1] * len(visual),
            # An epoch's last batch is filled up, so that every pair has all its negatives.
            collate=lambda rows, rng: list(dict.fromkeys([*rows, *rng.permutation(len(visual)).tolist()]))[
                :size
            ],
            validate=validate,
            metric="recall",
        )
        size = self.negatives + 1
        fit(task, self.loop.model_copy(update={"batch_tokens": size}), workspace.folder, self.seed)
        model.save(workspace.folder)
        parts = {name: earlier[getattr(self, name)].name for name in ("corpus", "networks", "sentences")}
        workspace.write_json(SPACE, parts)
