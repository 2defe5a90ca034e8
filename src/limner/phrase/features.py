"""The decoder's features, by Moses' names and with its starting weights."""

from collections.abc import Iterable, Sequence

import numpy as np

from limner.phrase.arrays import Reals, compiled
from limner.phrase.extraction import DISCONTINUOUS, MONOTONE, SWAP

STARTING_WEIGHTS = {
    "TranslationModel0": [0.2] * 4,
    "LexicalReordering0": [0.3] * 6,
    "Distortion0": [0.3],
    "LM0": [0.5],
    "WordPenalty0": [-1.0],
    "PhrasePenalty0": [0.2],
    "UnknownWordPenalty0": [1.0],  # not tuned
}
BEFORE, AFTER, DISTORTION, LANGUAGE, WORDS, PHRASES, UNKNOWN_WORDS = 4, 7, 10, 11, 12, 13, 14
FEATURES = 15
UNKNOWN_COST = -100.0


def starting_weights() -> Reals:
    return np.concatenate(list(STARTING_WEIGHTS.values()))


def by_name(values: Iterable[float], extra: Sequence[str] = ()) -> dict[str, list[float]]:
    rest = iter(values)
    sizes = {name: len(each) for name, each in STARTING_WEIGHTS.items()} | dict.fromkeys(extra, 1)
    return {name: [float(next(rest)) for _ in range(size)] for name, size in sizes.items()}


@compiled
def orientation(last_start: int, last_stop: int, start: int, stop: int) -> int:
    """Of a source span to the one translated before it. Before the first, that one is (-1, 0)."""
    return MONOTONE if start == last_stop else SWAP if stop == last_start else DISCONTINUOUS
