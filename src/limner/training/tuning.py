"""What MERT maximises: statistics for each hypothesis that add up to a corpus' score."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from limner.data import moses
from limner.data.segmenter import Segmenter
from limner.evaluation.bleu import COLUMNS, REFERENCE_LENGTH, bleu_of
from limner.evaluation.meteor import Meteor
from limner.phrase.arrays import Ints, Reals, compiled, number
from limner.phrase.trie import NO_NODE, empty_table, mix, slot_of

Metric = Literal["bleu", "meteor", "both"]
_ORDER = 4


class Judge:
    """It compares Moses' words. METEOR is the mean of sentence scores, weighted by reference length."""

    def __init__(self, segmenter: Segmenter, references: Sequence[Sequence[str]], metric: Metric) -> None:
        self._segmenter, self._share = segmenter, {"bleu": 0, "meteor": 1, "both": 0.5}[metric]
        self._meteor = Meteor(segmenter.target, normalise=False) if self._share else None
        self._references = [
            [moses.tokenise(text, segmenter.target) for text in own if text] or [[]] for own in references
        ]

    def objective(self, totals: Reals) -> Reals:
        meteor = totals[..., COLUMNS] / totals[..., COLUMNS + 1].clip(min=1)
        return np.asarray((1 - self._share) * bleu_of(totals) + self._share * meteor)

    def statistics(self, lists: Sequence[Sequence[Sequence[str]]]) -> list[Reals]:
        """For each sentence [hypotheses, columns], from its hypotheses' tokens."""
        found = []
        for hypotheses, references in zip(lists, self._references, strict=True):
            ids: dict[str, int] = {}
            found.append(
                _count(*number(map(self._segmenter.words, hypotheses), ids), *number(references, ids))
            )
        if self._meteor and any(lists):
            outputs = [" ".join(self._segmenter.words(tokens)) for own in lists for tokens in own]
            wanted = [
                list(map(" ".join, each))
                for each, own in zip(self._references, lists, strict=True)
                for _ in own
            ]
            scores = iter(self._meteor.sentence_scores(outputs, wanted))
            for own, references in zip(found, self._references, strict=True):
                own[:, COLUMNS + 1] = len(references[0])
                own[:, COLUMNS] = [next(scores) * len(references[0]) for _ in own]
        return found


@compiled
def _count(words: Ints, starts: Ints, wanted: Ints, bounds: Ints) -> Reals:
    """BLEU's statistics as `limner.evaluation.bleu` orders them, and two empty columns."""
    table = empty_table(_ORDER * len(wanted))
    allowed, used = np.zeros(len(table), np.int64), np.zeros(len(table), np.int64)
    for reference in range(len(bounds) - 1):
        used[:] = 0
        for first in range(bounds[reference], bounds[reference + 1]):
            key = 0
            for place in range(first, min(first + _ORDER, bounds[reference + 1])):
                key = mix(key, wanted[place])
                slot = slot_of(table, key)
                table[slot, 0], table[slot, 1] = key, 0
                used[slot] += 1
        allowed = np.maximum(allowed, used)
    lengths, found = np.sort(np.diff(bounds)), np.zeros((len(starts) - 1, COLUMNS + 2), np.float32)
    for hypothesis, row in enumerate(found):
        used[:] = 0
        for first in range(starts[hypothesis], starts[hypothesis + 1]):
            key = 0
            for order in range(min(_ORDER, starts[hypothesis + 1] - first)):
                key = mix(key, words[first + order])
                slot = slot_of(table, key)
                row[_ORDER + order] += 1
                if table[slot, 1] != NO_NODE and used[slot] < allowed[slot]:
                    row[order] += 1
                    used[slot] += 1
        row[REFERENCE_LENGTH] = lengths[np.abs(lengths - row[_ORDER]).argmin()]
    return found
