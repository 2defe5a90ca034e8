"""Drafts from a poem writer in torch, many briefs at a time, and what the critics make of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from limner.nets.adapters import add_adapter, load_adapter
from limner.nets.causal import TorchDecoder, load_causal
from limner.nets.hardware import autocast, best_device, compute_dtype
from limner.nets.siglip import text_embedder
from limner.poetry.clues import Vocabulary
from limner.poetry.coupling import Coupling
from limner.poetry.pieces import Pieces
from limner.poetry.prompt import countdown, poem_prompt
from limner.poetry.ranking import signs
from limner.poetry.verse import CountdownRules
from limner.runtime.bases import fetch
from limner.runtime.sampling import sample
from limner.runtime.tensors import Floats, read_notes

_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Attempt:
    picture: int
    prompt: list[int]
    tokens: list[int]  # with the end token
    chosen: list[bool]  # for each of them; the countdown is given
    text: str


def load_writer(adapter: Path) -> Any:
    notes = read_notes(adapter)
    model = load_causal(fetch(notes["base"]), compute_dtype(best_device()), notes.get("bits"))
    add_adapter(model, notes["rank"])
    load_adapter(model, adapter)
    return model.to(best_device())


class Drafter:
    def __init__(self, adapter: Path, clues: Path, pictures: Floats) -> None:
        self.model, vocabulary = load_writer(adapter), Vocabulary(clues)
        self.pieces = Pieces(Tokenizer.from_file(str(fetch(read_notes(adapter)["base"]) / "tokenizer.json")))
        found = map(vocabulary.clues, pictures)
        self._prompts = [
            self.pieces.opening(poem_prompt(each.objects, each.scene, each.mood, None, ())) for each in found
        ]
        self.lengths = list(map(len, self._prompts))

    def draft(self, pictures: Sequence[int], rows: int, rng: np.random.Generator) -> list[Attempt]:
        """For those of the pictures whose prompts have the commonest length, since they are read together."""
        length, lines = (
            np.bincount([self.lengths[each] for each in pictures]).argmax(),
            int(rng.integers(4, 7)),
        )
        kept = [each for each in pictures if self.lengths[each] == length]
        prompts = [self._prompts[each] + self.pieces.encode(countdown(lines - 1)) for each in kept]
        decoder, rules = (
            TorchDecoder(self.model),
            CountdownRules(self.pieces, self.model.config.eos_token_id, lines),
        )
        with autocast(best_device()):
            embedded = np.stack(list(map(decoder.embed, prompts)))
            samples = sample(
                decoder, embedded, rules, rows=rows, temperature=_TEMPERATURE, seed=int(rng.integers(2**32))
            )
        return [
            Attempt(
                kept[each.prompt],
                prompts[each.prompt],
                [*each.tokens, rules.end],
                [rules.given(each.tokens[:place]) is None for place in range(len(each.tokens) + 1)],
                rules.text(each.tokens),
            )
            for each in samples
        ]


class Reading:
    """Poems as the critics take them."""

    def __init__(self, coupling: Path) -> None:
        self.coupling, self._embed = Coupling(coupling), text_embedder(fetch(read_notes(coupling)["base"]))

    def __call__(self, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        vectors = torch.from_numpy(self.coupling("poems", self._embed(texts, ["{}"])))
        return vectors.to(best_device()), torch.tensor(list(map(signs, texts))).float().to(best_device())
