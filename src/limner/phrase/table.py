"""A phrase table and its reordering table, read from Moses' text formats."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from limner.data.text import read_lines
from limner.errors import InputError
from limner.phrase.arrays import Ints, Reals, number
from limner.phrase.trie import build_trie

TRANSLATION_SCORES, REORDERING_SCORES = 4, 6
_FLOOR = -100.0  # Moses' lowest score
_BAR = "|||"


class PhraseTable(NamedTuple):
    trie: Ints  # of source phrases
    entries: Ints  # a node's entries are entries[node] up to entries[node + 1]
    starts: Ints  # an entry's target words are words[starts[entry]:starts[entry + 1]]
    words: Ints
    scores: Reals  # [entries, 10]: logarithms of the translation and the reordering scores


def _rows(path: Path, count: int) -> Iterator[tuple[str, str, list[float]]]:
    """Moses' further fields, such as links and counts, are passed over."""
    for place, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                source, target, scores, *_ = line.split(_BAR)
                values = list(map(float, scores.split()))
                if (
                    len(values) != count
                    or not (source := source.strip())
                    or not all(0 <= each < 1e9 for each in values)
                ):
                    raise ValueError
            except ValueError as error:
                raise InputError(
                    f"{path}, line {place}: not `source ||| target ||| {count} scores`"
                ) from error
            yield source, target.strip(), values


def read_tables(
    phrases: Path, reordering: Path, limit: int, source_ids: dict[str, int], target_ids: dict[str, int]
) -> dict[str, Ints | Reals]:
    """The arrays that `phrase_table` takes, with up to `limit` entries a phrase. The ids gain new words."""
    nodes, parents, words = {"": 0}, array("i", [0]), array("i", [0])

    def node_of(phrase: str) -> int:
        if phrase not in nodes:
            before, _, word = phrase.rpartition(" ")
            parents.append(node_of(before.rstrip()))
            words.append(source_ids.setdefault(word, len(source_ids)))
            nodes[phrase] = len(parents) - 1
        return nodes[phrase]

    owners, targets, values = array("i"), list[str](), array("f")
    for source, target, own in _rows(phrases, TRANSLATION_SCORES):
        owners.append(node_of(source))
        targets.append(target)
        values.extend(own)
    scores = np.log(np.array(values).reshape(-1, TRANSLATION_SCORES).astype(float).clip(np.exp(_FLOOR)))
    order = np.lexsort((-scores @ [0.5, 0.25, 1, 0.25], np.array(owners)))
    ranked = np.array(owners)[order]
    kept = order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < limit].tolist()

    entry_of = {(owners[row], targets[row]): entry for entry, row in enumerate(kept)}
    orientations = np.ones((len(kept), REORDERING_SCORES), np.float32)  # no line, no cost: as in Moses
    for source, target, own in _rows(reordering, REORDERING_SCORES):
        if (entry := entry_of.get((nodes.get(source, 0), target))) is not None:
            orientations[entry] = own
    target_words, starts = number((targets[row].split() for row in kept), target_ids)
    return {
        "parents": np.array(parents),
        "source_words": np.array(words),
        "entries": np.searchsorted(np.array(owners)[kept], np.arange(len(parents) + 1)),
        "starts": starts,
        "words": target_words,
        "scores": np.hstack([scores[kept], np.log(orientations.clip(1e-30))]).astype(np.float32),
    }


def phrase_table(
    parents: Ints, source_words: Ints, entries: Ints, starts: Ints, words: Ints, scores: Reals
) -> PhraseTable:
    return PhraseTable(build_trie(parents, source_words), entries, starts, words, scores)
