"""Finding each picture's own poem among all the poems."""

import numpy as np

from limner.runtime.tensors import Floats

DEPTHS = (1, 5, 10)


def recall(scores: Floats) -> dict[str, float]:
    """R@k in percent, for scores [pictures, poems] with each picture's own on the diagonal.

    Poems that tie with it share their places evenly.
    """
    own = scores.diagonal()[:, None]
    above, tied = (scores > own).sum(1), (scores == own).sum(1)
    return {f"r@{depth}": 100 * float(np.clip((depth - above) / tied, 0, 1).mean()) for depth in DEPTHS}
