"""Poems as the paper's system reads them, and its corpus filter (Liu et al. 2018, section 4.1)."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from limner.data.segmenter import END, SPECIAL, UNKNOWN
from limner.runtime.decency import blocked_word

Verse = list[list[str]]  # lines of lower-case words
FEWEST_LINES, MOST_LINES = 3, 10
BREAK = len(SPECIAL)
_LONGEST_LINE = 16  # words; more is prose
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_STRANGE = re.compile(r"""[^A-Za-z\s'"“”.,;:!?()—–…_-]""")
_SENTENCE_END = re.compile(r"""[.!?;:]["'”)]*\s*$""")


def verse_of(text: str) -> Verse:
    lines = (_WORD.findall(line.lower().replace("’", "'")) for line in text.splitlines())
    return [line for line in lines if line]


def text_of(verse: Verse) -> str:
    return "\n".join(map(" ".join, verse))


def flat(verse: Verse) -> list[str]:
    return [word for line in verse for word in line]


def usable_parts(poem: str, is_english: Callable[[str], bool]) -> Iterator[Verse]:
    """The poem, or its stanzas and sentences if it is too long, where they pass the paper's filter."""
    text = re.sub(r"(?<=\w)\ufffd(?=\w)|[‘’`]", "'", html.unescape(poem))
    text = re.sub(r"\[\d+\]|(?<=[a-z][.,;])\d\b|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    stanzas = [
        [line for line in stanza.splitlines() if _WORD.search(line)] for stanza in re.split(r"\n\s*\n", text)
    ]
    whole = [line for stanza in stanzas for line in stanza]
    for lines in [whole] if len(whole) <= MOST_LINES else (part for each in stanzas for part in _cut(each)):
        part = "\n".join(lines)
        verse = verse_of(part)
        fits = FEWEST_LINES <= len(verse) <= MOST_LINES and max(map(len, verse)) <= _LONGEST_LINE
        if fits and not (_STRANGE.search(part) or blocked_word(part)):
            words = flat(verse)
            if sum(map(is_english, words)) >= 0.8 * len(words):
                yield verse


def _cut(lines: list[str]) -> Iterator[list[str]]:
    """At the last sentence end that leaves a poem's worth of lines. With none, the rest is lost."""
    while len(lines) > MOST_LINES:
        ends = [size for size in range(1, MOST_LINES + 1) if _SENTENCE_END.search(lines[size - 1])]
        if not ends:
            return
        yield lines[: ends[-1]]
        lines = lines[ends[-1] :]
    yield lines


class Words:
    """A vocabulary. A line ends with its own token, and the poem with another."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self._ids = {token: number for number, token in enumerate(tokens)}

    @classmethod
    def commonest(cls, poems: Iterable[Verse], size: int) -> Words:
        counts = Counter(word for verse in poems for word in flat(verse))
        return cls([*SPECIAL, "\n", *(word for word, _ in counts.most_common(size))])

    def line(self, words: Sequence[str]) -> list[int]:
        return [*(self._ids.get(word, UNKNOWN) for word in words), BREAK]

    def encode(self, verse: Verse) -> list[int]:
        return [*(token for words in verse for token in self.line(words)), END]

    def decode(self, tokens: Sequence[int]) -> str:
        return text_of(verse_of(" ".join(self.tokens[token] for token in tokens if token >= BREAK)))
