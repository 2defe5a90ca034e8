"""The automatic measures of poems (Liu et al. 2018, section 4.3), each with a bootstrap interval."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from limner.data.verse import Verse, flat
from limner.evaluation.bleu import Statistics, bleu_of, sentence_statistics
from limner.runtime.tensors import Floats

OVERALL_OF = ("relevance", "novelty-2", "novelty-3", "bleu-1", "bleu-2", "bleu-3")
FREQUENT = 2000
COPIED = 8  # words in a row
_TRIALS = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]  # 95%, over the pictures


def estimate(rows: Statistics, score: Callable[[Statistics], Statistics] | None = None) -> Estimate:
    """The mean of one number a poem, or a score of the sum of one row a poem."""
    draws = np.random.default_rng(0).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), _TRIALS)
    whole, *resampled = (score or (lambda total: total / len(rows)))(
        np.vstack([np.ones(len(rows)), draws]) @ rows
    )
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(whole), (low, high))


def ngrams(verse: Verse, order: int) -> list[tuple[str, ...]]:
    words = flat(verse)
    return list(zip(*(words[start:] for start in range(order)), strict=False))


def bleu_scores(poems: Sequence[Verse], references: Sequence[Verse]) -> dict[str, Estimate]:
    rows = sentence_statistics(
        [" ".join(flat(each)) for each in poems], [[" ".join(flat(each))] for each in references]
    )
    return {f"bleu-{order}": estimate(rows, partial(bleu_of, order=order)) for order in (1, 2, 3)}


class Training:
    """The poems that a system learnt from, as the measures need them."""

    def __init__(self, poems: Sequence[Verse]) -> None:
        self._counts = {
            order: Counter(each for verse in poems for each in ngrams(verse, order)) for order in (2, 3)
        }
        self._frequent = {
            each for counts in self._counts.values() for each, _ in counts.most_common(FREQUENT)
        }
        self._runs = {hash(each) for verse in poems for each in ngrams(verse, COPIED)}

    def measure(self, poems: Sequence[Verse]) -> dict[str, Estimate]:
        """Novelty as the paper words it (seen in training, but not frequent), and as just not frequent."""
        shares: dict[str, list[float]] = {}
        for order, counts in self._counts.items():
            for own in (ngrams(verse, order) for verse in poems):
                rare = [each for each in own if each not in self._frequent]
                for name, count in (
                    ("novelty", sum(each in counts for each in rare)),
                    ("infrequent", len(rare)),
                ):
                    shares.setdefault(f"{name}-{order}", []).append(count / (len(own) or 1))
        shares["copied"] = [
            any(hash(each) in self._runs for each in ngrams(verse, COPIED)) for verse in poems
        ]
        return {name: estimate(100 * np.array(values, float)) for name, values in shares.items()}


def shuffle_test(scores: Floats) -> tuple[float, float]:
    """For scores [pictures, poems]: the mean with poems dealt at random, and how often it is no lower."""
    rng, rows = np.random.default_rng(0), np.arange(len(scores))
    dealt = np.array([scores[rows, rng.permutation(rows)].mean(dtype=float) for _ in range(10 * _TRIALS)])
    return float(dealt.mean()), float((dealt >= scores.diagonal().mean(dtype=float) - 1e-7).sum() + 1) / (
        len(dealt) + 1
    )


def overall(systems: Sequence[Mapping[str, float]], columns: Sequence[str] = OVERALL_OF) -> list[float]:
    """The plain mean of the columns after Eq. 16, which is what gives the paper's Table 3."""
    table = np.array([[scores[name] for name in columns] for scores in systems])
    spread = np.ptp(table, axis=0)
    return list(100 * ((table - table.min(0)) / np.where(spread > 0, spread, 1)).mean(1))
