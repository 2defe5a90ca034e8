"""Every phrase pair that is consistent with a word alignment, with its orientations (Koehn 2010, ch. 5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.errors import InputError
from limner.phrase.arrays import Corpus, Ints, compiled

MONOTONE, SWAP, DISCONTINUOUS = range(3)


@dataclass(frozen=True)
class Aligned:
    source: Corpus
    target: Corpus
    links: Ints  # [links, 2]: places in the two corpora, sentence by sentence

    @classmethod
    def of(cls, source: Corpus, target: Corpus, lines: Sequence[str]) -> Aligned:
        if len(lines) != len(source.starts) - 1:
            raise InputError(f"{len(lines)} lines of links for {len(source.starts) - 1} sentence pairs")
        links = np.array(" ".join(lines).replace("-", " ").split(), np.int64).reshape(-1, 2)
        sentences = np.repeat(np.arange(len(lines)), [line.count("-") for line in lines])
        return cls(source, target, links + np.stack([source.starts, target.starts], 1)[sentences])

    def phrase_pairs(self, longest: int) -> Ints:
        """[pairs, 6]: source place and length, target place and length, orientation before and after."""
        ends = np.searchsorted(np.sort(self.links[:, 0]), self.source.starts)
        arguments = self.source.starts, self.target.starts, self.links, ends, longest
        found = np.empty((_extract(*arguments, np.empty((0, 6), np.int32)), 6), np.int32)
        _extract(*arguments, found)
        return found


@compiled
def _extract(sources: Ints, targets: Ints, links: Ints, ends: Ints, longest: int, found: Ints) -> int:
    """Fills `found` if it has room, and returns the count."""
    count = 0
    for pair in range(len(sources) - 1):
        rows, columns = sources[pair + 1] - sources[pair], targets[pair + 1] - targets[pair]
        # Places count from 1: the border's corners link the sentences' starts, and their ends.
        linked = np.zeros((rows + 2, columns + 2), np.bool_)
        for link in range(ends[pair], ends[pair + 1]):
            linked[links[link, 0] - sources[pair] + 1, links[link, 1] - targets[pair] + 1] = True
        linked[0, 0] = linked[-1, -1] = True
        partners = linked.sum(axis=1)
        for first in range(1, columns + 1):
            outside, low, high = partners.copy(), rows + 1, 0
            for last in range(first, min(first + longest, columns + 1)):
                for row in range(1, rows + 1):
                    if linked[row, last]:
                        outside[row] -= 1
                        low, high = min(low, row), max(high, row)
                if not high or high - low >= longest or outside[low : high + 1].any():
                    continue
                for start in range(low, max(high - longest, 0), -1):
                    if start < low and partners[start]:
                        break
                    for stop in range(high, min(start + longest, rows + 1)):
                        if stop > high and partners[stop]:
                            break
                        if len(found):
                            row_of = found[count]
                            row_of[0], row_of[1] = sources[pair] + start - 1, stop - start + 1
                            row_of[2], row_of[3] = targets[pair] + first - 1, last - first + 1
                            row_of[4] = _orientation(
                                linked[start - 1, first - 1], linked[stop + 1, first - 1]
                            )
                            row_of[5] = _orientation(linked[stop + 1, last + 1], linked[start - 1, last + 1])
                        count += 1
    return count


@compiled
def _orientation(along: bool, across: bool) -> int:
    """By the links at a phrase pair's corners, as Moses' wbe-msd."""
    return DISCONTINUOUS if along == across else MONOTONE if along else SWAP
