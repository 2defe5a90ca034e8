"""Of several descriptions of one picture, the one that the others bear out best (minimum Bayes risk)."""

import re
from collections.abc import Sequence
from itertools import pairwise

_RECALL = 0.2  # its weight beside precision: a detail that nobody else saw costs more than one left out
_STEM = 6  # letters


def most_agreed(candidates: Sequence[str], witness: str) -> str:
    """`witness` is the describer's own sentence. It has a vote, but the words stay the user's."""
    grams = [_grams(text) for text in (*candidates, witness)]

    def agreement(place: int) -> float:
        own, others = grams[place], grams[:place] + grams[place + 1 :]
        weighted = ((1 - _RECALL) * len(own) + _RECALL * len(other) for other in others)
        return sum(len(own & other) / max(size, 1) for other, size in zip(others, weighted, strict=True))

    return candidates[max(range(len(candidates)), key=agreement)]


def _grams(text: str) -> set[tuple[str, ...]]:
    stems = [word[:_STEM] for word in re.findall(r"\w+", text.lower())]
    return {(stem,) for stem in stems} | set(pairwise(stems))
