"""A lattice's best distinct translations, each with the features of its best derivation.

A* search from the end. A node's score is an exact estimate of what lies before it, and two paths that
reach a node with the same words after it cannot both matter, so strings come out in order, once each.
"""

import heapq

import numpy as np

from limner.phrase.arrays import Ints, Reals, compiled
from limner.phrase.features import (
    AFTER,
    BEFORE,
    DISTORTION,
    FEATURES,
    LANGUAGE,
    PHRASES,
    UNKNOWN_COST,
    UNKNOWN_WORDS,
    WORDS,
    orientation,
)
from limner.phrase.options import PASSED, Options
from limner.phrase.search import FROM, LAST_ARC, OPTION, SIBLING, Lattice, span_of
from limner.phrase.table import PhraseTable
from limner.phrase.trie import mix


@compiled
def distinct_best(
    lattice: Lattice, options: Options, table: PhraseTable, count: int
) -> tuple[Ints, Ints, Reals]:
    """Their words end to end, where each starts and the last ends, and features [translations, FEATURES]."""
    # A path is its first node, the arc that leaves it, the rest of the path, and the hash of its words.
    paths = [(node, -1, -1, 0) for node in lattice.finals]
    queue = [(-lattice.best[lattice.finals[path]], path) for path in range(len(paths))]
    heapq.heapify(queue)
    seen = {-1}
    whole = [0 for _ in range(0)]
    while queue and len(whole) < count:
        priority, path = heapq.heappop(queue)
        node, _, _, code = paths[path]
        key = mix(code, node)
        if key in seen:
            continue
        seen.add(key)
        if node == 0:
            whole.append(path)
            continue
        option, arc = lattice.nodes[node, OPTION], lattice.nodes[node, LAST_ARC]
        for place in range(options.starts[option + 1] - 1, options.starts[option] - 1, -1):
            code = mix(code, options.words[place])
        while arc >= 0:
            parent = lattice.arcs[arc, FROM]
            paths.append((parent, arc, path, code))
            loss = lattice.best[node] - (lattice.best[parent] + lattice.gains[arc])
            heapq.heappush(queue, (priority + loss, len(paths) - 1))
            arc = lattice.arcs[arc, SIBLING]

    words = [np.int32(0) for _ in range(0)]
    starts = np.zeros(len(whole) + 1, np.int64)
    features = np.zeros((len(whole), FEATURES))
    for rank, path in enumerate(whole):
        last = -1
        while paths[path][1] >= 0:
            features[rank, LANGUAGE] += lattice.fluency[paths[path][1]]
            path = paths[path][2]
            option = lattice.nodes[paths[path][0], OPTION]
            _add_features(features[rank], options, table, last, option)
            words.extend(options.words[options.starts[option] : options.starts[option + 1]])
            last = option
        starts[rank + 1] = len(words)
    return np.array(words), starts, features


@compiled
def _add_features(features: Reals, options: Options, table: PhraseTable, last: int, option: int) -> None:
    (last_start, last_stop), (start, stop) = span_of(options, last), span_of(options, option)
    turn, entry = orientation(last_start, last_stop, start, stop), options.entries[option]
    features[DISTORTION] -= abs(start - last_stop)
    features[WORDS] -= options.starts[option + 1] - options.starts[option]
    features[PHRASES] += 1
    if entry == PASSED:
        features[UNKNOWN_WORDS] += UNKNOWN_COST
    else:
        for score in (0, 1, 2, 3, BEFORE + turn):
            features[score] += table.scores[entry, score]
    if last >= 0 and options.entries[last] != PASSED:
        features[AFTER + turn] += table.scores[options.entries[last], AFTER + turn]
