"""A phrase table's four scores and its reordering table, as lines in Moses' text formats."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from limner.phrase.arrays import Corpus, Ints, Reals
from limner.phrase.extraction import Aligned
from limner.phrase.kneser_ney import discounts

_ORIENTATION_PRIOR = 0.5
_CHUNK = 100_000


@dataclass(frozen=True)
class Scored:
    sources: list[str]
    targets: list[str]
    pairs: Ints  # [pairs, 2]: places in those two lists, in Moses' order
    translation: Reals  # p(source | target), its lexical weight, p(target | source), its lexical weight
    reordering: Reals  # monotone, swap and discontinuous: to the phrase before, then to the one after

    def lines(self, scores: Reals) -> Iterator[str]:
        form = "%s ||| %s |||" + " %.5g" * scores.shape[1] + "\n"
        for start in range(0, len(scores), _CHUNK):
            rows = (each[start : start + _CHUNK].tolist() for each in (self.pairs, scores))
            for (source, target), values in zip(*rows, strict=True):
                yield form % (self.sources[source], self.targets[target], *values)


def score_phrases(aligned: Aligned, longest: int, smooth: bool) -> Scored:
    found = aligned.phrase_pairs(longest)
    sources, source_ids = _phrases(aligned.source, found[:, 0], found[:, 1], longest)
    targets, target_ids = _phrases(aligned.target, found[:, 2], found[:, 3], longest)
    keys, pair_of, counts = np.unique(
        source_ids * len(targets) + target_ids, return_inverse=True, return_counts=True
    )
    pairs = np.stack(np.divmod(keys, max(len(targets), 1)), 1)
    taken = discounts(counts)[counts.clip(max=3)] if smooth else np.zeros(len(counts))
    columns = []
    for side in (0, 1):  # which one is predicted
        predicted, given = pairs[:, side], pairs[:, 1 - side]
        # Kneser-Ney smoothing (Foster et al. 2006): a pair seen once is no certainty.
        spare = np.bincount(given, taken)[given] * np.bincount(predicted)[predicted] / len(pairs)
        sums, start = _word_weights(aligned, side), found[:, 2 * side]
        lexical = np.full(len(pairs), -np.inf)
        np.maximum.at(lexical, pair_of, sums[start + found[:, 2 * side + 1]] - sums[start])
        columns += [(counts - taken + spare) / np.bincount(given, counts)[given], np.exp(lexical)]
    seen = [np.bincount(3 * pair_of + found[:, column], minlength=3 * len(pairs)) for column in (4, 5)]
    reordering = np.hstack([each.reshape(-1, 3) for each in seen]) + _ORIENTATION_PRIOR
    reordering /= counts[:, None] + 3 * _ORIENTATION_PRIOR
    return Scored(sources, targets, pairs, np.stack(columns, 1), reordering)


def _phrases(corpus: Corpus, places: Ints, lengths: Ints, longest: int) -> tuple[list[str], Ints]:
    """The distinct phrases among these, sorted as their lines would be, and each one's place in that list."""
    texts: list[str] = []
    ids = np.empty(len(places), np.int64)
    for length, (numbers, examples) in enumerate(corpus.ngrams(longest), 1):
        used, own = np.unique(numbers[places[lengths == length]], return_inverse=True)
        ids[lengths == length] = own + len(texts)
        texts += corpus.spell(examples[used], length)
    order = sorted(range(len(texts)), key=lambda place: texts[place] + " |||")
    return [texts[place] for place in order], np.argsort(order)[ids]


def _word_weights(aligned: Aligned, side: int) -> Reals:
    """Running sums, over one side's corpus, of each word's log chance given its links (Koehn et al. 2003).

    A phrase holds all the links of its words, so its lexical weight is a difference of two sums.
    """
    own, other = (aligned.source, aligned.target)[:: -1 if side else 1]
    places, partners = aligned.links[:, side], aligned.links[:, 1 - side]
    alone = np.setdiff1d(np.arange(len(own.words)), places)
    places = np.concatenate([places, alone])
    given = np.concatenate([other.words[partners].astype(np.int64) + 1, np.zeros(len(alone), np.int64)])
    _, kind, counts = np.unique(
        given * len(own.vocabulary) + own.words[places], return_inverse=True, return_counts=True
    )
    dropped = np.setdiff1d(np.arange(len(other.words)), partners)  # these gave the empty word
    totals = np.bincount(np.concatenate([given, other.words[dropped] + 1]))
    chances = np.bincount(places, counts[kind] / totals[given]) / np.bincount(places)
    return np.concatenate([[0], np.log(chances).cumsum()])
