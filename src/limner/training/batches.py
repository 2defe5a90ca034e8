"""Length-bucketed batches, as a pure function of the seed, so that a resumed run sees the same ones."""

from collections.abc import Sequence

import numpy as np


def bucket(
    lengths: Sequence[int], batch_tokens: int, rng: np.random.Generator | None = None
) -> list[list[int]]:
    """Group indices of similar length, at most `batch_tokens` a batch once padded. `rng` shuffles.

    The number of batches depends on the lengths alone. An example over the budget is its own batch.
    """
    order = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    batches: list[list[int]] = []
    for index in sorted(order.tolist(), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > batch_tokens:
            batches.append([])
        batches[-1].append(index)
    return batches if rng is None else [batches[place] for place in rng.permutation(len(batches))]
