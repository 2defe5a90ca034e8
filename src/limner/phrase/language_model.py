"""A back-off language model, read from ARPA. A state is the trie node of the longest history that matters."""

import math
import re
from array import array
from pathlib import Path
from typing import NamedTuple

import numpy as np

from limner.data.text import read_lines
from limner.errors import InputError
from limner.phrase.arrays import Ints, Reals, compiled
from limner.phrase.kneser_ney import END, START, UNKNOWN
from limner.phrase.trie import NO_NODE, build_trie, child

UNKNOWN_ID, START_ID, END_ID = range(3)
_NEVER = -100.0  # what Moses gives an unknown word, where the model has no entry for one


class LanguageModel(NamedTuple):
    trie: Ints
    weights: Reals  # [nodes, 2]: the n-gram's log chance, and its back-off
    links: Ints  # [nodes, 2]: its longest known ending, and the state after it


def first_ids() -> dict[str, int]:
    return {UNKNOWN: UNKNOWN_ID, START: START_ID, END: END_ID}


def read_arpa(path: Path, ids: dict[str, int]) -> dict[str, Ints | Reals]:
    """The arrays that `language_model` takes, in natural logarithms. `ids` gains the model's words."""
    parents, words, weights = array("i", [0]), array("i", [0]), array("f", [0, 0])
    length, contexts, nodes = 0, dict[str, int](), {"": 0}
    for place, line in enumerate(read_lines(path), 1):
        if line.startswith("\\"):
            if section := re.match(r"\\(\d+)-grams:", line):
                length, contexts, nodes = int(section[1]), nodes, {}
            elif line.startswith("\\end\\") and length:
                break
        elif length and (fields := line.split()):
            try:
                parents.append(contexts[" ".join(fields[1:length])])
                words.append(ids.setdefault(fields[length], len(ids)))
                weights.extend((float(fields[0]), float(fields[-1]) if len(fields) > length + 1 else 0))
            except (KeyError, IndexError, ValueError) as error:
                raise InputError(f"{path}, line {place}: not a {length}-gram with a known history") from error
            nodes[" ".join(fields[1 : length + 1])] = len(parents) - 1
    else:
        raise InputError(f"{path} is not a whole ARPA file: it has no n-grams, or no \\end\\")
    natural = np.array(weights).reshape(-1, 2) * np.float32(math.log(10))
    return {"parents": np.array(parents), "words": np.array(words), "weights": natural}


def language_model(parents: Ints, words: Ints, weights: Reals) -> LanguageModel:
    trie = build_trie(parents, words)
    return LanguageModel(trie, weights, _link(trie, parents, words, weights))


@compiled
def _link(trie: Ints, parents: Ints, words: Ints, weights: Reals) -> Ints:
    """Shorter n-grams come first, so what a node links to is linked already."""
    continued = np.zeros(len(parents), np.bool_)
    continued[parents] = True
    links = np.zeros((len(parents), 2), np.int32)
    for node in range(1, len(parents)):
        history, ending = parents[node], NO_NODE
        while history and ending == NO_NODE:
            history = links[history, 0]
            ending = child(trie, history, words[node])
        links[node, 0] = max(ending, 0)
        links[node, 1] = node if continued[node] or weights[node, 1] else links[links[node, 0], 1]
    return links


@compiled
def advance(model: LanguageModel, state: int, word: int) -> tuple[float, int]:
    """The word's log chance, and the next state."""
    total = 0.0
    while True:
        node = child(model.trie, state, word)
        if node == NO_NODE and state == 0:
            node = child(model.trie, 0, UNKNOWN_ID)
            if node == NO_NODE:
                return total + _NEVER, 0
        if node != NO_NODE:
            return total + model.weights[node, 0], np.int64(model.links[node, 1])  # type: ignore
        total += model.weights[state, 1]
        state = np.int64(model.links[state, 0])  # type: ignore[assignment]


@compiled
def read_words(model: LanguageModel, state: int, words: Ints, first: int, stop: int) -> tuple[float, int]:
    total = 0.0
    for place in range(first, stop):
        log_chance, state = advance(model, state, words[place])
        total += log_chance
    return total, state
