"""Choosing among drafts that all keep the rules."""

import re
from collections import Counter

import numpy as np

from limner.poetry.words import content_words, stem, words
from limner.poetry.writer import Draft

_RELEVANCE = 6.0  # nats of fluency that a whole unit of SigLIP cosine is worth
_PRAISE = 0.5
_SOUNDNESS = 2.0
_FAULT = 0.15
_STRAIN = 0.3


def signs(text: str) -> tuple[int, int, int, int]:
    """Repeated words, things likened to themselves, similes after the first, and one in line two."""
    counts = Counter(map(stem, content_words(text)))
    similes = re.findall(r"\blike (?:an?|the) ([^,.;:?!\n]+)", text)
    circular = sum(counts[stem(word)] > 1 for simile in similes for word in content_words(simile)[:2])
    openings = Counter(word for line in text.splitlines() for word in words(line)[:1])
    repeats = sum(count - 1 for count in counts.values()) + max(0, max(openings.values(), default=0) - 2)
    return repeats, circular, max(0, len(similes) - 1), int("like" in words("".join(text.splitlines()[1:2])))


def faults(text: str) -> int:
    repeats, circular, similes, _ = signs(text)
    return repeats + 3 * circular + similes


def merit(draft: Draft, relevance: float, shaped: bool = False, praise: float = 0) -> float:
    """`relevance` is the poem's SigLIP cosine with the picture, and `praise` what its critics give it.

    In a `shaped` poem, sense breaks where a rhyme or a line's end was forced, so its least likely
    tokens count again.
    """
    strain = _STRAIN * float(np.mean(sorted(draft.log_chances)[:2])) if shaped else 0
    return (
        float(np.mean(draft.log_chances))
        + _SOUNDNESS * draft.soundness
        + strain
        + _RELEVANCE * relevance
        + _PRAISE * praise
        - _FAULT * faults(draft.text)
    )
