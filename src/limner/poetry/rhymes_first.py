"""A writer that has learnt the rhymed forms names its two rhyme words first, and then writes towards them."""

import numpy as np

from limner.poetry.pieces import Pieces
from limner.poetry.prompt import countdown
from limner.poetry.request import Brief
from limner.poetry.verse import VerseRules
from limner.runtime.sampling import Rules
from limner.runtime.tensors import Floats

PLANNED = 2  # tokens that the writer chooses before the verse


class RhymesFirst(Rules):
    def __init__(self, verse: VerseRules, pieces: Pieces, brief: Brief) -> None:
        self._verse, self._pieces, self._brief, self.shape = verse, pieces, brief, verse.shape
        self._between = [*pieces.encode("\n"), *pieces.encode(countdown(brief.lines - 1))]
        self._head = PLANNED + len(self._between)
        super().__init__(verse.end, verse.max_tokens + self._head)

    def opening(self) -> list[int]:
        return self._pieces.opening(self._brief.prompt)

    def text(self, tokens: list[int]) -> str:
        return self._verse.text(tokens[self._head :])

    def given(self, tokens: list[int]) -> int | None:
        if len(tokens) >= self._head:
            return self._verse.given(tokens[self._head :])
        return self._between[len(tokens) - PLANNED] if len(tokens) >= PLANNED else None

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        if len(tokens) >= self._head:
            self._verse.adjust(tokens[self._head :], logits)
        elif tokens:
            answers = self.shape.tokens_rhyming(self._pieces.piece(tokens[0]).strip())
            logits[np.isin(np.arange(len(logits)), answers, invert=True)] -= 100

    def allows(self, tokens: list[int], token: int) -> bool:
        if len(tokens) >= self._head:
            return self._verse.allows(tokens[self._head :], token)
        piece, avoided = self._pieces.piece(token), self._brief.avoided
        if not piece.startswith(" ") or (avoided and avoided.search(piece)):
            return False
        if tokens:
            return token in self.shape.tokens_rhyming(self._pieces.piece(tokens[0]).strip())
        return self.shape.can_be_answered(piece[1:])
