"""The writer as a critic of its own lines.

It is taught to end a senseless line with a mark, in place of the line break. The rules never let it write
that mark, but how much it wanted to is its verdict on the line, and costs nothing more to compute.
"""

from collections.abc import Sequence

import numpy as np

from limner.poetry.pieces import Pieces

_FLAW = "#"


class Verdicts:
    def __init__(self, pieces: Pieces, end: int) -> None:
        self.flaw = pieces.encode(_FLAW)[0]
        self.watched = [self.flaw, pieces.encode("\n")[0], end]

    def ends_line(self, token: int) -> bool:
        return token in self.watched[1:]

    def soundness(self, chosen: Sequence[int], logits: Sequence[Sequence[float]]) -> float:
        """The log chance that every line makes sense, from the `watched` logits at each chosen token."""
        return -sum(
            float(np.logaddexp(0, seen[0] - seen[self.watched.index(token)]))
            for token, seen in zip(chosen, logits, strict=True)
            if self.ends_line(token)
        )
