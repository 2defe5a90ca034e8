"""Minimum error rate training with exact line search (Och 2003)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from limner.phrase.arrays import Ints, Reals, compiled, on_all_cores

Objective = Callable[[Reals], Reals]  # from summed statistics [..., columns] to scores [...]
_GAIN = 1e-3  # in the objective, below which a climb ends
_MARGIN = 0.05  # the step into an interval that has no other end


@dataclass(frozen=True)
class Lists:
    """Every sentence's hypotheses, end to end."""

    features: Reals  # [features, hypotheses]
    statistics: Reals  # [hypotheses, columns]
    starts: Ints
    objective: Objective

    @classmethod
    def of(cls, features: Sequence[Reals], statistics: Sequence[Reals], objective: Objective) -> Lists:
        starts = np.cumsum([0, *map(len, features)])
        return cls(np.concatenate(features).T.copy(), np.concatenate(statistics), starts, objective)

    def value(self, weights: Reals) -> float:
        return self.line_search(_combine(self.features, weights), np.zeros_like(weights))[1]

    def line_search(self, scores: Reals, direction: Reals) -> tuple[float, float]:
        """The best step from the weights that gave `scores`, and the objective there."""
        leaders, steps, losers, winners = _envelopes(scores, _combine(self.features, direction), self.starts)
        order = np.argsort(steps)
        changes = self.statistics[winners[order]] - self.statistics[losers[order]]
        values = self.objective(np.vstack([self.statistics[leaders].sum(0, dtype=float), changes]).cumsum(0))
        if not len(steps):
            return 0.0, float(values[0])
        steps = steps[order]
        ends = np.concatenate([steps[:1] - 2 * _MARGIN, steps, steps[-1:] + 2 * _MARGIN])
        values[np.diff(ends) < 1e-9] = -np.inf  # no weights lie between two changes at one point
        middles, tied = (ends[:-1] + ends[1:]) / 2, np.flatnonzero(values == values.max())
        best = tied[np.abs(middles[tied]).argmin()]
        return float(middles[best]), float(values[best])

    def climb(self, weights: Reals, free: Reals, rng: np.random.Generator) -> tuple[Reals, float]:
        """Along each free axis and as many random directions, until nothing is gained."""
        value, gained = self.value(weights), True
        while gained:
            gained, scale = False, np.abs(weights * free).sum()
            weights = np.where(free, weights / (scale or 1), weights)
            scores, axes = _combine(self.features, weights), np.eye(len(free))[free > 0]
            for direction in [*rng.permutation(axes), *rng.normal(size=axes.shape) * free / len(axes)]:
                step, found = self.line_search(scores, direction)
                if found > value + _GAIN:
                    weights, value, gained = weights + step * direction, found, True
                    scores = _combine(self.features, weights)
        return weights, value


def optimise(lists: Lists, weights: Reals, free: Reals, restarts: int, seed: Sequence[int]) -> Reals:
    """The mean of climbs from the weights and from points near them, which is steadier than the best climb.

    `free` is 1 for each weight that may change, and 0 for the others.
    """

    def climb(restart: int) -> Reals:
        rng = np.random.default_rng([*seed, restart])
        noise = rng.normal(size=len(free)) * free * np.abs(weights * free).sum() / free.sum() / 2
        return lists.climb(weights + noise * (restart > 0), free, rng)[0]

    return np.asarray(np.mean(on_all_cores(climb, range(restarts)), axis=0))


@compiled
def _combine(features: Reals, weights: Reals) -> Reals:
    total = np.zeros(features.shape[1])
    for feature, weight in enumerate(weights):
        if weight:
            for hypothesis in range(len(total)):
                total[hypothesis] += weight * features[feature, hypothesis]
    return total


@compiled
def _envelopes(scores: Reals, slopes: Reals, starts: Ints) -> tuple[Ints, Reals, Ints, Ints]:
    """Each sentence's best hypothesis far to the left, and every step at which one gives way to another."""
    leaders = starts[:-1].copy()
    # A hypothesis takes the lead at most once.
    steps, changes, found = np.empty(len(scores)), np.empty((2, len(scores)), np.int64), 0
    rivals = np.empty(np.diff(starts).max(), np.int64)
    for sentence in range(len(leaders)):
        leader, count = starts[sentence], starts[sentence + 1] - starts[sentence]
        for place in range(count):
            other = starts[sentence] + place
            rivals[place] = other
            if slopes[other] < slopes[leader] or (
                slopes[other] == slopes[leader] and scores[other] > scores[leader]
            ):
                leader = other
        leaders[sentence] = leader
        while count:
            heir, step, steeper = -1, np.inf, 0
            for place in range(count):
                rival = rivals[place]
                rise, lead = slopes[rival] - slopes[leader], scores[leader] - scores[rival]
                rivals[steeper] = rival
                steeper += rise > 0
                if rise > 0 and lead < step * rise:
                    heir, step = rival, lead / rise
            if heir < 0:
                break
            steps[found], changes[0, found], changes[1, found] = step, leader, heir
            leader, count, found = heir, steeper, found + 1
    return leaders, steps[:found], changes[0, :found], changes[1, :found]
