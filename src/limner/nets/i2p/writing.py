"""Sampling poems from a generator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.data.segmenter import END, PAD, START, UNKNOWN
from limner.data.verse import BREAK, FEWEST_LINES, MOST_LINES
from limner.nets.i2p.generator import Generator
from limner.runtime.sampling import Rules, Sample, sample
from limner.runtime.tensors import Floats


@dataclass
class LineRules(Rules):
    """A poem of the corpus' shape, which always comes to its end."""

    lines: tuple[int, int]
    longest_line: int
    banned: Sequence[int]

    def given(self, tokens: list[int]) -> int | None:
        if tokens.count(BREAK) == self.lines[1]:
            return END
        return (
            BREAK if len(tokens) >= self.longest_line and BREAK not in tokens[-self.longest_line :] else None
        )

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        fresh = tokens[-1:] in ([], [BREAK])
        logits[[*self.banned, *[BREAK] * fresh]] = -np.inf
        if not fresh or tokens.count(BREAK) < self.lines[0]:
            logits[END] = -np.inf


def write(
    generator: Generator,
    seen: Floats,
    seed: int | Sequence[int],
    *,
    temperature: float,
    rows: int = 1,
    lines: int | None = None,
    banned: Sequence[int] = (UNKNOWN,),
) -> list[Sample]:
    """`rows` poems for each picture, in order."""
    longest = 10 if generator.lines else 16  # the paper holds the hierarchical model to ten words a line
    span = (lines, lines) if lines else (FEWEST_LINES, MOST_LINES)
    rules = LineRules(END, MOST_LINES * (longest + 1) + 1, span, longest, [PAD, START, *banned])
    return sample(generator, seen, rules, rows=rows, temperature=temperature, seed=seed)
