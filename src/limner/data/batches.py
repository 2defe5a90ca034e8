"""Length-bucketed batches, as a pure function of the seed, so that a resumed run sees the same ones."""

from collections.abc import Sequence

import numpy as np


def bucket(
    lengths: Sequence[int],
    batch_tokens: int,
    rng: np.random.Generator | None = None,
    *,
    ties: Sequence[int] | None = None,
    at_most: int | None = None,
) -> list[list[int]]:
    """Group indices of similar length, at most `batch_tokens` a batch once padded. `rng` shuffles.

    `ties` orders examples of equal length, and `at_most` limits a batch's examples.
    The number of batches depends on the lengths alone. An example over the budget is its own batch.
    """
    order = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    keys = [np.asarray(key)[order] for key in (ties, lengths) if key is not None]
    batches: list[list[int]] = []
    for index in order[np.lexsort(keys)].tolist():
        if (
            not batches
            or (len(batches[-1]) + 1) * lengths[index] > batch_tokens
            or len(batches[-1]) == at_most
        ):
            batches.append([])
        batches[-1].append(index)
    return batches if rng is None else [batches[place] for place in rng.permutation(len(batches))]
