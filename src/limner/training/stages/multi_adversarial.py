"""Multi-adversarial training (Liu et al. 2018, section 3.4): discriminators and generator take turns."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, field_validator
from torch import Tensor

from limner.data.poems import read_poems
from limner.data.segmenter import END
from limner.data.verse import verse_of
from limner.errors import InputError
from limner.nets.hardware import autocast, best_device
from limner.nets.i2p.generator import Generator
from limner.nets.i2p.writing import write
from limner.runtime.runs import GENERATOR
from limner.training.discriminators import Discriminators, Kind, Negatives, Rows
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.policy_gradient import policy_loss, token_log_chances
from limner.training.stage import Stage, Workspace, find
from limner.training.stages.extended_pairs import Space, extended_pairs
from limner.training.stages.poem_generator import likelihood_loss


@dataclass(frozen=True)
class Round:
    pictures: list[int]
    paired: list[list[int]]
    generated: list[list[int]]
    generated_for: list[int]  # pictures
    others: list[Rows]


class MultiAdversarial(Stage):
    space: str = "embedding"
    pairs: str = "extended"
    generator: str = "generator"
    discriminators: list[Kind] = Field(default=["multi-modal", "poem-style"], min_length=1)
    paragraphs: str = "paragraphs.jsonl.gz"
    trade_off: float = Field(default=0.8, ge=0, le=1)  # lambda
    hidden: PositiveInt = 192
    samples: int = Field(default=2, ge=2)  # for each picture
    likelihood: NonNegativeFloat = 0.0  # the weight of the pre-training loss beside the policy gradient
    seed: NonNegativeInt = 1
    warm_up: Loop = Loop()  # the discriminators alone, against the pre-trained generator
    loop: Loop = Loop()
    discriminator_optimiser: Optimiser = Optimiser()
    optimiser: Optimiser = Optimiser()

    products = (GENERATOR,)

    @field_validator("discriminators")
    @classmethod
    def _one_of_style(cls, kinds: list[Kind]) -> list[Kind]:
        if {"poem-style", "real-or-generated"} <= set(kinds):
            raise ValueError("poem-style and real-or-generated take the same place in the reward")
        return kinds

    def needs(self) -> list[str]:
        return [self.space, self.pairs, self.generator]

    def inputs(self, data: Path) -> list[str | Path]:
        return [find(data, self.paragraphs)] if "poem-style" in self.discriminators else []

    def _negatives(self, data: Path, space: Space) -> Negatives | None:
        if "poem-style" not in self.discriminators:
            return None
        paragraphs = [
            each.text for each in read_poems(find(data, self.paragraphs), "paragraph") if verse_of(each.text)
        ]
        if not paragraphs:
            raise InputError(f"{find(data, self.paragraphs)} has no paragraphs")
        return Negatives(space.poems.words, space.poems.corpus, paragraphs)

    def run(self, workspace: Workspace) -> None:
        space, device = Space(workspace.earlier[self.space], workspace.data), best_device()
        generator, words = Generator.load(workspace.earlier[self.generator]), space.poems.words
        generator.dropout.p = 0  # the policy that is sampled must be the one that learns
        sight, held_sight = space.sight("train"), space.sight("val")
        seen, held_seen = sight.seen(generator.shape.sight), held_sight.seen(generator.shape.sight)
        pairs, negatives = (
            extended_pairs(workspace.earlier[self.pairs]),
            self._negatives(workspace.data, space),
        )
        torch.manual_seed(self.seed)
        critics = Discriminators(
            self.discriminators,
            generator.words.weight.cpu(),
            sight.embedded.shape[1],
            self.hidden,
            self.trade_off,
        )

        def collate(rows: list[int], rng: np.random.Generator, sampled: int, samples: int) -> Round:
            pictures = [pairs[row][0] for row in rows]
            with autocast(device):
                written = write(
                    generator,
                    seen[pictures[:sampled]],
                    int(rng.integers(2**32)),
                    temperature=1,
                    rows=samples,
                    banned=(),
                )
            return Round(
                pictures,
                [words.encode(pairs[row][1]) for row in rows],
                [[*each.tokens, END] for each in written],
                [pictures[each.prompt] for each in written],
                negatives.draw(len(rows) // 2 + 1, rng) if negatives else [],
            )

        def discriminate(batch: Round) -> Tensor:
            own, written = sight.embedded[batch.pictures], sight.embedded[batch.generated_for]
            return torch.stack(
                list(critics.losses(own, batch.paired, batch.generated, written, batch.others).values())
            ).sum()

        def generate(batch: Round) -> Tensor:
            with torch.no_grad():
                rewards = critics.reward(
                    critics.chances(sight.embedded[batch.generated_for], batch.generated)
                )
            outputs, tokens = generator(
                torch.from_numpy(seen[batch.generated_for]).to(device), batch.generated
            )
            log_chances = token_log_chances(outputs, generator.words.weight, tokens)
            loss = policy_loss(log_chances, list(map(len, batch.generated)), rewards, batch.generated_for)
            if self.likelihood:
                loss = loss + self.likelihood * likelihood_loss(
                    generator, torch.from_numpy(seen[batch.pictures]).to(device), batch.paired
                )
            return loss

        def validate() -> dict[str, float]:
            written = [[*each.tokens, END] for each in write(generator, held_seen, 0, temperature=1)]
            chances, held = (
                critics.chances(held_sight.embedded, written),
                list(map(words.encode, space.poems.verses("val"))),
            )
            poems = space.system.embed_poems([verse_of(words.decode(tokens)) for tokens in written])
            return {
                "reward": critics.reward(chances).mean().item(),
                "cosine": (poems * held_sight.embedded).sum(1).mean().item(),
                "perplexity": math.exp(
                    likelihood_loss(generator, torch.from_numpy(held_seen).to(device), held).item()
                ),
                **{kind: each.mean().item() for kind, each in chances.items()},
            }

        turns = [
            Update("critics", discriminate, self.discriminator_optimiser),
            Update("generator", generate, self.optimiser),
        ]
        lengths = [1] * len(pairs)
        # Sampling is the slow part, and the first poems are easy to tell from real ones.
        few = max(1, self.warm_up.batch_tokens // 16)
        warm_up = Task(
            {"critics": critics},
            turns[:1],
            lengths,
            lambda rows, rng: collate(rows, rng, few, 1),
            validate,
            "reward",
        )
        (workspace.folder / "warm-up").mkdir(exist_ok=True)
        fit(
            warm_up,
            self.warm_up.model_copy(update={"choose": "last"}),
            workspace.folder / "warm-up",
            self.seed,
        )
        models = {"critics": critics, "generator": generator}
        task = Task(
            models,
            turns,
            lengths,
            lambda rows, rng: collate(rows, rng, len(rows), self.samples),
            validate,
            "reward",
        )
        fit(task, self.loop.model_copy(update={"choose": "last"}), workspace.folder, self.seed + 1)
        generator.save(workspace.folder)
