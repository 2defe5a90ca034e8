"""The stack decoder: one stack for each number of source words covered, filled best first.

A hypothesis' coverage is its first gap and a mask of what it has covered beyond, so sentences of any
length fit. The distortion limit also bounds the jump back to that gap, which rules out dead ends.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limner.phrase.arrays import Ints, Reals, compiled
from limner.phrase.features import DISTORTION, LANGUAGE, orientation
from limner.phrase.language_model import END_ID, START_ID, LanguageModel, advance, read_words
from limner.phrase.options import LONGEST_PHRASE, Options
from limner.phrase.trie import NO_NODE, empty_table, mix, slot_of

MAX_DISTORTION = 50
GAP, MASK, HISTORY, OPTION, LAST_ARC = range(5)  # a node's columns
FROM, SIBLING = range(2)  # an arc's


class Lattice(NamedTuple):
    """Node 0 is the empty hypothesis. Recombined hypotheses are further arcs into one node."""

    nodes: Ints
    best: Reals  # each node's score
    arcs: Ints
    gains: Reals  # what each arc adds to the score
    fluency: Reals  # and its language model's log chance
    finals: Ints


@compiled
def span_of(options: Options, option: int) -> tuple[int, int]:
    return (-1, 0) if option < 0 else (options.spans[option, 0], options.spans[option, 1])


@compiled
def _cover(gap: int, mask: int, start: int, stop: int) -> tuple[int, int]:
    mask |= ((1 << (stop - start)) - 1) << (start - gap)
    while mask & 1:
        gap, mask = gap + 1, mask >> 1
    return gap, mask


@compiled
def _future(future: Reals, gap: int, mask: int) -> float:
    total, place = 0.0, gap
    while mask:
        if mask & 1:
            total, gap = total + future[gap, place], place + 1
        place, mask = place + 1, mask >> 1
    return total + future[gap, -1]


@compiled
def _move(options: Options, weights: Reals, last: int, start: int, stop: int) -> tuple[float, int]:
    """What going to a span costs whatever its option, and the orientation."""
    last_start, last_stop = span_of(options, last)
    turn = orientation(last_start, last_stop, start, stop)
    leaving = options.reordering[last, 3 + turn] if last >= 0 else 0.0
    return leaving - weights[DISTORTION] * abs(start - last_stop), turn


@compiled
def _openings(
    options: Options, weights: Reals, nodes: Ints, best: Reals, stacks: Sequence[Ints], distortion: int
) -> list[tuple[float, int, int]]:
    """For the next stack: each hypothesis and span that lead into it, with the span's first option."""
    size, queue = len(options.ranges), [(0.0, 0, 0) for _ in range(0)]
    for length in range(1, min(LONGEST_PHRASE, len(stacks)) + 1):
        for node in stacks[-length]:
            gap, mask, last = nodes[node, GAP], nodes[node, MASK], nodes[node, OPTION]
            for start in range(gap, min(gap + max(distortion - length, 0), size - length) + 1):
                option, stop = options.ranges[start, length - 1, 0], start + length
                if option == options.ranges[start, length - 1, 1] or mask >> (start - gap) & (
                    (1 << length) - 1
                ):
                    continue
                if abs(start - span_of(options, last)[1]) <= distortion:
                    cost, turn = _move(options, weights, last, start, stop)
                    new_gap, new_mask = _cover(gap, mask, start, stop)
                    hope = best[node] + cost + _future(options.future, new_gap, new_mask)
                    queue.append(
                        (-hope - options.promise[option] - options.reordering[option, turn], node, option)
                    )
    heapq.heapify(queue)
    return queue


@compiled
def search(
    options: Options, model: LanguageModel, weights: Reals, distortion: int, stack: int, tries: int
) -> Lattice:
    """Each stack scores its `tries` most promising extensions in full, and keeps its `stack` best."""
    size = len(options.ranges)
    room = 1 + size * tries
    nodes, best, outlook = np.empty((room, 5), np.int64), np.zeros(room), np.empty(room)
    arcs, gains, fluency = np.empty((room, 2), np.int64), np.empty(room), np.empty(room)
    nodes[0] = 0, 0, advance(model, 0, START_ID)[1], -1, -1
    node_count, arc_count, stacks = 1, 0, [np.zeros(1, np.int64)]
    for covered in range(1, size + 1):
        queue = _openings(options, weights, nodes, best, stacks, distortion)
        first, known = node_count, empty_table(tries)
        for _ in range(tries):
            if not queue:
                break
            priority, parent, option = queue[0]
            start, stop = span_of(options, option)
            cost, turn = _move(options, weights, nodes[parent, OPTION], start, stop)
            if option + 1 < options.ranges[start, stop - start - 1, 1]:
                priority += options.promise[option] + options.reordering[option, turn]
                priority -= options.promise[option + 1] + options.reordering[option + 1, turn]
                heapq.heapreplace(queue, (priority, parent, option + 1))
            else:
                heapq.heappop(queue)

            log_chance, history = read_words(
                model,
                nodes[parent, HISTORY],
                options.words,
                options.starts[option],
                options.starts[option + 1],
            )
            if covered == size:
                log_chance, history = log_chance + advance(model, history, END_ID)[0], 0
            gain = (
                cost
                + options.alone[option]
                + options.reordering[option, turn]
                + weights[LANGUAGE] * log_chance
            )
            gap, mask = _cover(nodes[parent, GAP], nodes[parent, MASK], start, stop)
            key = mix(mix(mix(mix(0, gap), mask), history), option)
            slot = slot_of(known, key)
            if known[slot, 1] == NO_NODE:
                known[slot, 0], known[slot, 1] = key, node_count
                nodes[node_count] = gap, mask, history, option, -1
                best[node_count], outlook[node_count] = -np.inf, _future(options.future, gap, mask)
                node_count += 1
            node = known[slot, 1]
            arcs[arc_count, FROM], arcs[arc_count, SIBLING] = parent, nodes[node, LAST_ARC]
            gains[arc_count], fluency[arc_count], nodes[node, LAST_ARC] = gain, log_chance, arc_count
            best[node] = max(best[node], best[parent] + gain)
            arc_count += 1
        ranked = first + np.argsort(-best[first:node_count] - outlook[first:node_count])
        stacks.append(ranked if covered == size else ranked[:stack])
    return Lattice(nodes, best, arcs, gains, fluency, stacks[-1])
