"""Syllables and rhymes, from the CMU Pronouncing Dictionary."""

import re
from functools import cache

from limner.data import CORPUS


class Sounds:
    """Each line of the file is a set of words that rhyme, each followed by its number of syllables."""

    def __init__(self) -> None:
        lines = (CORPUS / "rhymes.txt").read_text(encoding="utf-8").splitlines()
        groups = [line.split() for line in lines if not line.startswith("#")]
        self._words = {word[:-1]: (int(word[-1]), group) for group in groups for word in group}

    def syllables(self, word: str) -> int | None:
        if word in self._words:
            return self._words[word][0]
        stem = word.removesuffix("'s")
        if stem in self._words:
            return self._words[stem][0] + bool(re.search(r"(?:[sxz]|[cs]h|[cgs]e)$", stem))
        return None

    def rhymes(self, word: str) -> list[str]:
        """Not the word itself, nor a compound of it: light does not rhyme with sunlight."""
        others = (other[:-1] for other in self._words.get(word, (0, []))[1])
        return [other for other in others if not _is_compound(*sorted((word, other), key=len))]


def _is_compound(short: str, long: str) -> bool:
    return long == short or (long.endswith(short) and len(long) - len(short) > 2)


def guess_syllables(word: str) -> int:
    """For a name or subject that the dictionary lacks."""
    return max(len(re.findall(r"[aeiouyà-ü]+", re.sub(r"(?<=[^aeioul])es?$", "", word))), 1)


@cache
def sounds() -> Sounds:
    return Sounds()
