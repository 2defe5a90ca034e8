"""German compound splitting by corpus frequencies (Koehn and Knight 2003), and its stitching back.

A part that the next one joins ends in `@@`, and a linking element is a token of its own:
`arbeitskleidung` becomes `arbeit@@ @s@@ kleidung`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

_JOIN = "@@"
_LINKS = ("", "s", "es", "n", "en", "-")
_SHORTEST = 4  # letters in a part: shorter ones are mostly prefixes and accidents
_LEAST_SEEN = 3
_MOST_PARTS = 3
_LONGEST_WORD = 64


class Splitter:
    def __init__(self, counts: Mapping[str, int], keep_from: int) -> None:
        """Words seen `keep_from` times are known well enough to stay whole."""
        self.counts, self._keep_from = counts, keep_from
        self._split_word = cache(self._best)

    @staticmethod
    def learn(sentences: Iterable[Sequence[str]]) -> dict[str, int]:
        counts = Counter(word for words in sentences for word in words)
        return {word: count for word, count in counts.items() if count >= _LEAST_SEEN and word.isalpha()}

    def split(self, words: Sequence[str]) -> list[str]:
        return [part for word in words for part in self._split_word(word)]

    def _best(self, word: str) -> list[str]:
        """The parts with the highest geometric mean of counts."""
        seen = self.counts.get(word, 0)
        if seen >= self._keep_from or len(word) > _LONGEST_WORD:
            return [word]
        ways = [([word], [max(seen, 1)]), *self._ways(word, _MOST_PARTS)]
        return max(ways, key=lambda way: math.prod(way[1]) ** (1 / len(way[1])))[0]

    def _ways(self, word: str, parts: int) -> Iterable[tuple[list[str], list[int]]]:
        if word in self.counts and len(word) >= _SHORTEST:
            yield [word], [self.counts[word]]
        for cut in range(_SHORTEST, len(word) - _SHORTEST + 1 if parts > 1 else 0):
            if (first := word[:cut]) in self.counts:
                for link in (link for link in _LINKS if word.startswith(link, cut)):
                    opening = [first + _JOIN, *([f"@{link}{_JOIN}"] if link else [])]
                    for rest, counts in self._ways(word[cut + len(link) :], parts - 1):
                        yield [*opening, *rest], [self.counts[first], *counts]


def stitch(tokens: Sequence[str]) -> list[str]:
    """A part that a system left before punctuation, or at the end, becomes a word."""
    if _JOIN not in "".join(tokens):
        return list(tokens)
    words: list[str] = []
    joining = False
    for token in tokens:
        opens = token.endswith(_JOIN) and len(token) > len(_JOIN)
        text = token.removesuffix(_JOIN).removeprefix("@") if opens else token
        if joining and (opens or text[0].isalpha()):
            words[-1] += text
        elif text:
            words.append(text)
        joining = opens and bool(words)
    return words
