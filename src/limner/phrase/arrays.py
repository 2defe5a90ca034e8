"""Text as flat arrays of numbers, and the one way that this package compiles its loops."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Reals = NDArray[np.floating[Any]]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    return cast("Function", numba.njit(cache=True, nogil=True)(function))


def on_all_cores[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Compiled functions release the interpreter's lock, so threads are enough."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return list(pool.map(work, items))


def number(sentences: Iterable[Sequence[str]], ids: dict[str, int]) -> tuple[Ints, Ints]:
    """The words' ids end to end, and where each sentence starts and the last ends. `ids` gains new words."""
    words: list[int] = []
    starts = [0]
    for sentence in sentences:
        words += [ids.setdefault(word, len(ids)) for word in sentence]
        starts.append(len(words))
    return np.array(words, np.int32), np.array(starts, np.int64)


@dataclass(frozen=True)
class Corpus:
    vocabulary: list[str]
    words: Ints
    starts: Ints

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], first: Sequence[str] = ()) -> Corpus:
        ids = {word: place for place, word in enumerate(first)}
        words, starts = number(sentences, ids)
        return cls(list(ids), words, starts)

    def ngrams(self, longest: int) -> Iterator[tuple[Ints, Ints]]:
        """For each length: the n-gram's number at every place (-1 if none fits), and a place for each."""
        room = np.repeat(self.starts[1:], np.diff(self.starts)) - np.arange(len(self.words))
        numbers = np.zeros(len(self.words), np.int64)
        for length in range(1, longest + 1):
            places = np.flatnonzero(room >= length)
            keys = numbers[places] * len(self.vocabulary) + self.words[places + length - 1]
            _, first, found = np.unique(keys, return_index=True, return_inverse=True)
            numbers = np.full(len(self.words), -1, np.int64)
            numbers[places] = found
            yield numbers, places[first]

    def spell(self, places: Ints, length: int) -> list[str]:
        vocabulary = np.array(self.vocabulary, object)
        return list(map(" ".join, vocabulary[self.words[places[:, None] + np.arange(length)]].tolist()))
