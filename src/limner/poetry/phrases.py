"""Hashes of every run of eight words in the training poems, so that none is handed back."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from limner.poetry.words import words
from limner.runtime.tensors import load_tensors, save_tensors

RUN = 8


def _hashes(text: str) -> list[int]:
    """A collision in 32 bits can only cost a new phrase; it never lets a copied one through."""
    found = words(text)
    return [
        zlib.crc32(" ".join(found[start : start + RUN]).encode()) for start in range(len(found) - RUN + 1)
    ]


def save_phrases(path: Path, poems: Iterable[str]) -> None:
    hashes = np.unique(np.array([each for poem in poems for each in _hashes(poem)], np.uint32))
    save_tensors(path, {"hashes": hashes}, {"words": RUN})


class KnownPhrases:
    def __init__(self, path: Path) -> None:
        self._sorted = load_tensors(path)[0]["hashes"]

    def found_in(self, text: str) -> bool:
        hashes = np.array(_hashes(text), np.uint32)
        return bool((self._sorted.searchsorted(hashes, "right") > self._sorted.searchsorted(hashes)).any())
