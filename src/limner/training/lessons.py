"""Lyrics as the poem writer learns them: tokens, with labels on those that it is to choose."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from limner.data.batches import bucket
from limner.data.lyrics import Lyric
from limner.errors import InputError
from limner.nets.causal import next_token_loss
from limner.nets.padding import IGNORED, pad
from limner.poetry.forms import FORMS
from limner.poetry.prompt import countdown, poem_prompt
from limner.poetry.words import content_words, words

Batch = tuple[torch.Tensor, torch.Tensor]  # tokens and labels, both [batch, length]
Example = tuple[list[int], list[int]]


def encode_lyric(
    tokenizer: Tokenizer, lyric: Lyric, end: int, rng: np.random.Generator | None = None
) -> Example:
    return encode_poem(tokenizer, _prompt(lyric, rng), lyric.lines, end, _rhymes(lyric))


def stack(examples: list[Example], end: int) -> Batch:
    return pad([tokens for tokens, _ in examples], end), pad([labels for _, labels in examples], IGNORED)


def mean_loss(model: Any, examples: list[Example], batch_tokens: int) -> float:
    total = count = 0.0
    for rows in bucket([len(tokens) for tokens, _ in examples], batch_tokens):
        batch = stack([examples[row] for row in rows], model.config.eos_token_id)
        tokens, labels = (each.to(model.device) for each in batch)
        labelled = int((labels != IGNORED).sum())
        total, count = total + next_token_loss(model, tokens, labels).item() * labelled, count + labelled
    return total / count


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
