"""Likelihood training of a poem generator on MultiM-Poem (Ex): the baselines, and I2P-GAN's first step."""

import math

import torch
from pydantic import NonNegativeInt

from limner.nets.hardware import best_device
from limner.nets.i2p.generator import Generator, Shape
from limner.nets.loss import head_loss
from limner.runtime.runs import GENERATOR
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.extended_pairs import Space, extended_pairs


def likelihood_loss(generator: Generator, seen: torch.Tensor, poems: list[list[int]]) -> torch.Tensor:
    outputs, wanted = generator(seen, poems)
    return head_loss(outputs, generator.words.weight, wanted)


class PoemGenerator(Shape, Stage):
    space: str = "embedding"
    pairs: str = "extended"
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (GENERATOR,)

    def needs(self) -> list[str]:
        return [self.space, self.pairs]

    def run(self, workspace: Workspace) -> None:
        space = Space(workspace.earlier[self.space], workspace.data)
        seen, held_seen = (
            torch.from_numpy(space.sight(each).seen(self.sight)).to(best_device())
            for each in ("train", "val")
        )
        words, pairs = space.poems.words, extended_pairs(workspace.earlier[self.pairs])
        poems, held = (
            [words.encode(verse) for _, verse in pairs],
            list(map(words.encode, space.poems.verses("val"))),
        )
        torch.manual_seed(self.seed)
        generator = Generator(
            Shape(**self.model_dump(include=set(Shape.model_fields))), words.tokens, seen.shape[-1]
        )

        def objective(rows: list[int]) -> torch.Tensor:
            return likelihood_loss(
                generator, seen[[pairs[row][0] for row in rows]], [poems[row] for row in rows]
            )

        task = Task(
            models={"generator": generator},
            updates=[Update("generator", objective, self.optimiser)],
            lengths=list(map(len, poems)),
            collate=lambda rows, _: rows,
            validate=lambda: {"perplexity": math.exp(likelihood_loss(generator, held_seen, held).item())},
            metric="perplexity",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        generator.save(workspace.folder)
