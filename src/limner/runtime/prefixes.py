"""Forced scoring of many translations of one sentence, with each shared prefix read once."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limner.runtime.beam import Stepper


class Prefixes:
    """A trie, level by level. Every sequence ends with the end token."""

    def __init__(self, sequences: Iterable[Sequence[int]]) -> None:
        levels: list[dict[tuple[int, int], int]] = []
        self._ends = []
        for sequence in sequences:
            levels += [{} for _ in range(len(sequence) - len(levels))]
            node = 0
            for level, token in zip(levels, sequence, strict=False):
                node = level.setdefault((node, token), len(level))
            self._ends.append((len(sequence) - 1, node))
        self._levels = [np.array(list(level)).T for level in levels]  # parents and tokens

    def score(self, model: Stepper, state: Any, start: int, margin: float = np.inf) -> NDArray[np.float64]:
        """Each sequence's log chance. The state holds one sentence.

        A prefix that falls `margin` behind the best of its length is given up: its sequences get -inf.
        """
        totals = [np.full(level.shape[1], -np.inf) for level in self._levels]
        read, above = np.array([start]), np.zeros(1)
        rows = np.zeros(1, int)  # for each node of the level above, its row in the state, or -1
        for depth, (parents, tokens) in enumerate(self._levels):
            log_chances, state = model.step(state, read[None])
            live = np.flatnonzero(rows[parents] >= 0)
            totals[depth][live] = above[parents[live]] + log_chances[0, rows[parents[live]], tokens[live]]
            above = totals[depth]
            continued = np.unique(self._levels[depth + 1][0]) if depth + 1 < len(totals) else live[:0]
            if not len(going := continued[above[continued] > above.max() - margin]):
                break
            state = model.select(state, np.zeros(1, int), rows[parents[going]][None])
            read, rows = tokens[going], np.full(len(tokens), -1)
            rows[going] = np.arange(len(going))
        return np.array([totals[depth][node] for depth, node in self._ends])
