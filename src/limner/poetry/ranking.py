"""Choosing among drafts that all keep the rules."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from limner.poetry.words import content_words, stem, words

_RELEVANCE = 6.0  # nats of fluency that a whole unit of SigLIP cosine is worth
_FAULT = 0.15
_STRAIN = 0.3


def faults(text: str) -> int:
    """Repeated words, a thing likened to itself, and more than one simile."""
    counts = Counter(map(stem, content_words(text)))
    similes = re.findall(r"\blike (?:an?|the) ([^,.;:?!\n]+)", text)
    circular = sum(counts[stem(word)] > 1 for simile in similes for word in content_words(simile)[:2])
    openings = Counter(words(line)[0] for line in text.splitlines())
    repeats = sum(count - 1 for count in counts.values()) + max(0, max(openings.values()) - 2)
    return repeats + 3 * circular + max(0, len(similes) - 1)


def merit(text: str, log_chances: Sequence[float], relevance: float, shaped: bool = False) -> float:
    """`relevance` is the poem's SigLIP cosine with the picture.

    In a `shaped` poem, sense breaks where a rhyme or a line's end was forced, so its least likely
    tokens count again.
    """
    strain = _STRAIN * float(np.mean(sorted(log_chances)[:2])) if shaped else 0
    return float(np.mean(log_chances)) + strain + _RELEVANCE * relevance - _FAULT * faults(text)
