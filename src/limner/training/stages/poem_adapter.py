"""An adapter that teaches a causal language model to write a poem from clues."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt
from tokenizers import Tokenizer

from limner.data.batches import bucket
from limner.data.lyrics import Lyric, read_lyrics
from limner.errors import InputError, UsageError
from limner.nets.adapters import add_adapter, load_adapter, save_adapter
from limner.nets.causal import load_causal, next_token_loss
from limner.nets.hardware import best_device, compute_dtype
from limner.nets.padding import IGNORED, pad
from limner.poetry.forms import FORMS
from limner.poetry.prompt import MAX_LINES, MIN_LINES, countdown, poem_prompt
from limner.poetry.words import content_words, words
from limner.runtime.bases import SMOLLM, fetch, locate
from limner.runtime.runs import ADAPTER
from limner.runtime.tensors import read_notes
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Base, Stage, Workspace, find

Batch = tuple[torch.Tensor, torch.Tensor]  # tokens and labels, both [batch, length]
Example = tuple[list[int], list[int]]


class PoemAdapter(Stage):
    base: Base = SMOLLM
    poems: list[str] = Field(min_length=1)
    simile_share: float = Field(
        default=1.0, ge=0, le=1
    )  # of poems with "like" in line two, the share to keep
    held_out: float = Field(default=0.03, gt=0, lt=1)
    start_from: str | None = None  # an earlier stage whose adapter goes on learning
    rank: PositiveInt = 32
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (ADAPTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), *(find(data, name) for name in self.poems)]

    def needs(self) -> list[str]:
        return [self.start_from] if self.start_from else []

    def run(self, workspace: Workspace) -> None:
        train, val = self._split(read_lyrics(find(workspace.data, name) for name in self.poems))
        folder = fetch(self.base)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        set_seed(self.seed)
        model = load_causal(folder, compute_dtype(best_device()))
        add_adapter(model, self.rank)
        notes: dict[str, object] = {"task": "poem", "base": self.base, "rank": self.rank}
        if self.start_from:
            earlier = workspace.earlier[self.start_from] / ADAPTER
            if not notes.items() <= read_notes(earlier).items():
                raise UsageError(
                    f"stage {self.start_from} has another base or rank than the one that continues it"
                )
            load_adapter(model, earlier)
        end = model.config.eos_token_id

        def encode(lyric: Lyric, rng: np.random.Generator | None = None) -> Example:
            return encode_poem(tokenizer, _prompt(lyric, rng), lyric.lines, end, _rhymes(lyric))

        def stack(examples: list[Example]) -> Batch:
            return pad([tokens for tokens, _ in examples], end), pad(
                [labels for _, labels in examples], IGNORED
            )

        def validate() -> dict[str, float]:
            examples = [encode(lyric) for lyric in val]
            total = count = 0.0
            for batch in bucket([len(tokens) for tokens, _ in examples], self.loop.batch_tokens):
                tokens, labels = (each.to(model.device) for each in stack([examples[i] for i in batch]))
                labelled = int((labels != IGNORED).sum())
                total, count = (
                    total + next_token_loss(model, tokens, labels).item() * labelled,
                    count + labelled,
                )
            return {"loss": total / count}

        task: Task[Batch] = Task(
            models={"writer": model},
            updates=[Update("writer", lambda batch: next_token_loss(model, *batch), self.optimiser)],
            lengths=[len(encode(lyric)[0]) for lyric in train],
            collate=lambda indices, rng: stack([encode(train[i], rng) for i in indices]),
            validate=validate,
            metric="loss",
            higher_is_better=False,
        )
        fit(task, self.loop, workspace.folder, self.seed)
        forms = sorted({lyric.form for lyric in train} - {"free"})
        save_adapter(model, workspace.folder / ADAPTER, notes | ({"forms": forms} if forms else {}))

    def _split(self, lyrics: list[Lyric]) -> tuple[list[Lyric], list[Lyric]]:
        rng = np.random.default_rng(self.seed)
        usable = [
            lyric
            for lyric in lyrics
            if MIN_LINES <= len(lyric.lines) <= MAX_LINES
            and ("like" not in words(lyric.lines[1]) or rng.random() < self.simile_share)
        ]
        val = [lyric for lyric in usable if lyric.held_out(self.held_out)]
        if not val:
            raise InputError(
                f"{len(usable)} poems of {MIN_LINES} to {MAX_LINES} lines leave none to validate on; "
                "add poems or raise held_out"
            )
        return [lyric for lyric in usable if not lyric.held_out(self.held_out)], val


def _prompt(lyric: Lyric, rng: np.random.Generator | None) -> str:
    """In training, clues go missing and words are asked for, as happens in use."""
    scene, mood, including = lyric.scene, lyric.mood, []
    if rng is not None:
        scene = scene if rng.random() < 0.85 else None
        mood = mood if rng.random() < 0.95 else None
        others = sorted(
            set(content_words(lyric.poem)) - set(words(" ".join([*lyric.objects, lyric.about or ""])))
        )
        wanted = rng.choice(3, p=[0.75, 0.18, 0.07])
        including = [others[i] for i in rng.permutation(len(others))[:wanted]]
    return poem_prompt(lyric.objects, scene, mood, lyric.about, including, lyric.form)


def _rhymes(lyric: Lyric) -> list[str]:
    form = FORMS[lyric.form]
    if form and len(lyric.lines) != form.lines:
        raise InputError(f"a {lyric.form} has {form.lines} lines, but this one has not: {lyric.lines[0]}")
    pairs = form.rhymes.items() if form else ()
    return [
        word for answer, call in pairs for line in (call, answer) for word in words(lyric.lines[line])[-1:]
    ]


def encode_poem(
    tokenizer: Tokenizer, prompt: str, lines: list[str], end: int, rhymes: Sequence[str] = ()
) -> Example:
    """The prompt and the countdown are given, so only the verse has labels."""
    tokens: list[int] = []
    labels: list[int] = []
    if rhymes:
        given, planned, gap = (
            tokenizer.encode(text, add_special_tokens=False).ids
            for text in (prompt, f" {' '.join(rhymes)}", "\n")
        )
        tokens, labels, prompt = (
            given + planned + gap,
            [IGNORED] * len(given) + planned + [IGNORED] * len(gap),
            "",
        )
    for number, line in enumerate(lines, 1):
        to_come = len(lines) - number
        given = tokenizer.encode(
            (prompt if number == 1 else "") + countdown(to_come), add_special_tokens=False
        ).ids
        verse = tokenizer.encode(f" {line}\n" if to_come else f" {line}", add_special_tokens=False).ids
        tokens += given + verse
        labels += [IGNORED] * len(given) + verse
    return [*tokens, end], [*labels, end]
