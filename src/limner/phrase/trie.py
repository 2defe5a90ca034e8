"""A trie of word ids in one hash table, for n-grams and for source phrases. Node 0 is the root."""

import numpy as np

from limner.phrase.arrays import Ints, compiled

NO_NODE = -1


@compiled
def mix(code: int, value: int) -> int:
    """A hash of a sequence, taken one value further."""
    stirred = (np.uint64(code) + np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(stirred ^ (stirred >> np.uint64(29)))  # type: ignore[return-value]


@compiled
def empty_table(entries: int) -> Ints:
    """Rows of a key and a value, with room to spare."""
    size = 16
    while size < 2 * entries:
        size *= 2
    return np.full((size, 2), NO_NODE, np.int64)


@compiled
def slot_of(table: Ints, key: int) -> int:
    """The row that holds the key, or the free one where it belongs."""
    slot = mix(key, 0) & (len(table) - 1)
    while table[slot, 1] != NO_NODE and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@compiled
def build_trie(parents: Ints, words: Ints) -> Ints:
    """Each node but the root has a parent, and the word that leads to it from there."""
    table = empty_table(len(parents))
    for node in range(1, len(parents)):
        key = np.int64(parents[node]) << 32 | words[node]
        slot = slot_of(table, key)
        table[slot, 0], table[slot, 1] = key, node
    return table


@compiled
def child(table: Ints, node: int, word: int) -> int:
    return table[slot_of(table, np.int64(node) << 32 | word), 1]  # type: ignore
