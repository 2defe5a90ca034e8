"""A sentence's translation options, and the future cost of each of its spans."""

from typing import NamedTuple

import numpy as np

from limner.phrase.arrays import Ints, Reals, compiled
from limner.phrase.features import BEFORE, LANGUAGE, PHRASES, UNKNOWN_COST, UNKNOWN_WORDS, WORDS
from limner.phrase.language_model import LanguageModel, read_words
from limner.phrase.table import PhraseTable
from limner.phrase.trie import NO_NODE, child

LONGEST_PHRASE = 12
PASSED = -1  # in place of a table entry: the source word passes through


class Options(NamedTuple):
    """Each span's options lie together, the most promising first."""

    ranges: Ints  # [start, length - 1, 2]: a span's first option, and the one after its last
    spans: Ints  # [options, 2]: start and stop in the source
    entries: Ints
    starts: Ints  # of each option's target words
    words: Ints
    alone: Reals  # the weighted features that need no context
    promise: Reals  # those, and the language model with no history
    reordering: Reals  # [options, 6], weighted
    future: Reals  # [start, stop]: the best promise for that span


@compiled
def _alone(table: PhraseTable, entry: int, weights: Reals) -> float:
    if entry == PASSED:
        return weights[UNKNOWN_WORDS] * UNKNOWN_COST + weights[PHRASES] - weights[WORDS]
    total = weights[PHRASES] - weights[WORDS] * (table.starts[entry + 1] - table.starts[entry])
    for score in range(BEFORE):
        total += weights[score] * table.scores[entry, score]
    return total


@compiled
def collect(
    table: PhraseTable, model: LanguageModel, weights: Reals, source: Ints, passed: Ints, limit: int
) -> Options:
    """`passed` is each source word's id as a target word, for when the table has nothing for it."""
    size = len(source)
    ranges = np.zeros((size, LONGEST_PHRASE, 2), np.int64)
    chosen = [(0, 0, 0, 0.0) for _ in range(0)]
    for start in range(size):
        node = 0
        for stop in range(start + 1, min(start + LONGEST_PHRASE, size) + 1):
            node = child(table.trie, node, source[stop - 1])
            first, last = (0, 0) if node == NO_NODE else (table.entries[node], table.entries[node + 1])
            ranges[start, stop - start - 1, 0] = len(chosen)
            promises = np.empty(last - first)
            for entry in range(first, last):
                fluency, _ = read_words(model, 0, table.words, table.starts[entry], table.starts[entry + 1])
                promises[entry - first] = _alone(table, entry, weights) + weights[LANGUAGE] * fluency
            for place in np.argsort(-promises)[:limit]:
                chosen.append((start, stop, first + place, promises[place]))
            if first == last and stop == start + 1:
                fluency, _ = read_words(model, 0, passed, start, stop)
                chosen.append(
                    (start, stop, PASSED, _alone(table, PASSED, weights) + weights[LANGUAGE] * fluency)
                )
            ranges[start, stop - start - 1, 1] = len(chosen)
            if node == NO_NODE:
                break

    count = len(chosen)
    spans, entries, starts = (
        np.empty((count, 2), np.int64),
        np.empty(count, np.int64),
        np.zeros(count + 1, np.int64),
    )
    alone, promise, reordering = np.empty(count), np.empty(count), np.zeros((count, 6))
    words, future = [np.int32(0) for _ in range(0)], np.full((size + 1, size + 1), -np.inf)
    for option, (start, stop, entry, promised) in enumerate(chosen):
        spans[option, 0], spans[option, 1], entries[option] = start, stop, entry
        alone[option], promise[option] = _alone(table, entry, weights), promised
        future[start, stop] = max(future[start, stop], promised)
        if entry == PASSED:
            words.append(passed[start])
        else:
            words.extend(table.words[table.starts[entry] : table.starts[entry + 1]])
            for score in range(6):
                reordering[option, score] = weights[BEFORE + score] * table.scores[entry, BEFORE + score]
        starts[option + 1] = len(words)
    for start in range(size, -1, -1):
        future[start, start] = 0
        for middle in range(start + 1, min(start + LONGEST_PHRASE, size) + 1):
            for stop in range(middle + 1, size + 1):
                future[start, stop] = max(future[start, stop], future[start, middle] + future[middle, stop])
    return Options(ranges, spans, entries, starts, np.array(words), alone, promise, reordering, future)
