"""Beam search for a batch of sentences, over any model that can take a step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from limner.errors import UsageError
from limner.runtime.tensors import Floats

Ids = NDArray[np.int64]
_BLOCK = 64
MAX_WIDTH = 1000


def check_width(name: str, width: int | None) -> None:
    if width is not None and width not in range(1, MAX_WIDTH + 1):
        raise UsageError(f"{name} must be 1 to {MAX_WIDTH}, not {width}")


class Stepper(Protocol):
    """A sentence's hypotheses stay together, so that what they share is kept once."""

    def step(self, state: Any, tokens: Ids) -> tuple[Floats, Any]:
        """Log chances [sentences, hypotheses, vocabulary] after tokens [sentences, hypotheses]."""

    def select(self, state: Any, sentences: Ids, hypotheses: Ids) -> Any:
        """Keep some sentences, and of each some hypotheses [sentences, hypotheses], perhaps repeated."""


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end token
    log_chance: float  # with it

    def score(self, length_penalty: float) -> float:
        return float(self.log_chance / (len(self.tokens) + 1) ** length_penalty)


def beam_search(
    model: Stepper,
    state: Any,
    limits: Sequence[int],
    *,
    width: int,
    start: int,
    end: int,
    banned: Sequence[int] = (),
) -> list[list[Hypothesis]]:
    """For each sentence, the first `width` hypotheses to end, of one token up to its limit."""
    ended: list[list[Hypothesis]] = [[] for _ in limits]
    live, room = np.arange(len(limits)), np.asarray(limits)
    history = np.full((len(live), 1, 1), start)
    scores = np.zeros((len(live), 1), np.float32)
    while len(live):
        log_chances, state = model.step(state, np.ascontiguousarray(history[..., -1]))
        written = history.shape[-1] - 1
        log_chances[..., [*banned, *([] if written else [end])]] = -np.inf
        full = room[live] <= written
        log_chances[full, :, :end] = log_chances[full, :, end + 1 :] = -np.inf
        # Twice the width, so that enough go on even if every hypothesis ends.
        totals, parents, tokens = _best(log_chances, scores, 2 * width)
        ending = (tokens == end) & np.isfinite(totals)
        for row, rank in np.argwhere(ending[:, :width]).tolist():
            if len(own := ended[live[row]]) < width:
                own.append(
                    Hypothesis(history[row, parents[row, rank], 1:].tolist(), float(totals[row, rank]))
                )
        totals[tokens == end] = -np.inf
        unfinished = np.array([len(ended[sentence]) < width for sentence in live])
        rows = np.flatnonzero(unfinished & np.isfinite(totals).any(1))
        ranks = np.argsort(-totals[rows], axis=1, kind="stable")[:, :width]
        kept = rows[:, None], ranks
        scores, parents, tokens = totals[kept], parents[kept], tokens[kept]
        history = np.concatenate([history[rows[:, None], parents], tokens[..., None]], -1)
        if len(live := live[rows]):
            state = model.select(state, rows, parents)
    return ended


def _best(log_chances: Floats, scores: Floats, count: int) -> tuple[Floats, Ids, Ids]:
    """Each sentence's best continuations, best first: totals, hypotheses and tokens.

    They lie in the blocks of the vocabulary with the highest maxima, so only those are sorted.
    """
    sentences, _, size = log_chances.shape
    rows = np.arange(sentences)[:, None]
    maxima = np.maximum.reduceat(log_chances, np.arange(0, size, _BLOCK), axis=-1) + scores[..., None]
    parents, blocks = np.divmod(_top(maxima.reshape(sentences, -1), count), maxima.shape[-1])
    tokens = (blocks[..., None] * _BLOCK + np.arange(_BLOCK)).reshape(sentences, -1)
    parents, past = parents.repeat(_BLOCK, 1), tokens >= size
    tokens[past] = 0
    totals = log_chances[rows, parents, tokens] + scores[rows, parents]
    totals[past] = -np.inf
    best = _top(totals, count)
    return totals[rows, best], parents[rows, best], tokens[rows, best]


def _top(values: Floats, count: int) -> Ids:
    count = min(count, values.shape[1])
    chosen = np.argpartition(values, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(values, chosen, 1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, 1)
