"""Where a line may and must end: by its width, its syllables and its rhyme."""

from collections.abc import Collection

from limner.poetry.forms import Form
from limner.poetry.pieces import Pieces
from limner.poetry.sounds import guess_syllables, sounds
from limner.poetry.words import FUNCTION_WORDS, words

_ENOUGH_RHYMES = 6
_SHORT_WORD = 7  # characters, with its space


class Shape:
    """Every method takes the poem so far, and judges its last line."""

    def __init__(self, pieces: Pieces, form: Form | None, width: int | None, given: Collection[str]) -> None:
        self._pieces, self._form, self._width, self._given = pieces, form, width, given
        self._rhyme_tokens: dict[str, list[int]] = {}

    def holds(self, text: str) -> bool:
        lines = text.split("\n")
        return all(self.may_end("\n".join(lines[:count])) for count in range(1, len(lines) + 1))

    def may_end(self, text: str) -> bool:
        number, line = text.count("\n"), text.rpartition("\n")[2]
        if self._width and len(line) > self._width:
            return False
        if not self._form:
            return True
        fewest, most = self._form.syllables[number]
        if not fewest <= (self._count(line) or 0) <= most:
            return False
        last = words(line)[-1]
        if number in self._form.rhymes.values():
            return self.can_be_answered(last)
        return number not in self._form.rhymes or last in sounds().rhymes(self._answered(text))

    def can_be_answered(self, word: str) -> bool:
        return word not in FUNCTION_WORDS and len(self.tokens_rhyming(word)) >= _ENOUGH_RHYMES

    def may_start_word(self, text: str, longer: str, dangles: bool) -> bool:
        """`longer` has the word's first token. A word that `dangles` needs room for another after it."""
        line = longer.rpartition("\n")[2]
        if self._width and len(line) + 1 + (_SHORT_WORD - 2) * dangles > self._width:
            return False
        if not self._form:
            return True
        before = self._count(text.rpartition("\n")[2])
        if before is None or (text.count("\n") in self._form.rhymes and self.may_end(text)):
            return False
        # A token that is no word yet will become one of two syllables or more.
        needed = (self._syllables(words(line)[-1]) or 2) + dangles
        return before + needed <= self._form.syllables[text.count("\n")][1]

    def may_pause(self, text: str) -> bool:
        """A full line that could not end would be a dead end."""
        return not self._form or self.may_end(text) or self._room(text) > 1

    def urge_to_end(self, text: str) -> float:
        """Logits for the tokens that end a line."""
        if not (self._form or self._width) or not words(text.rpartition("\n")[2]) or not self.may_end(text):
            return 0
        rhymed = self._form is not None and text.count("\n") in self._form.rhymes
        return 8 if rhymed else max(0, 4 - 1.5 * self._room(text))

    def urge_to_rhyme(self, text: str) -> tuple[list[int], float]:
        """The tokens that would complete the rhyme, and logits for them that grow as the line fills."""
        number = text.count("\n")
        if not self._form or number not in self._form.rhymes:
            return [], 0
        if (self._count(text.rpartition("\n")[2]) or 0) < self._form.syllables[number][0] - 1:
            return [], 0
        return self.tokens_rhyming(self._answered(text)), 3.5 + max(0, 3 - self._room(text))

    def _room(self, text: str) -> float:
        """Roughly how many more syllables fit."""
        line = text.rpartition("\n")[2]
        by_width = (self._width - len(line)) / 4.5 if self._width else 99
        if not self._form:
            return by_width
        count = self._count(line)
        return 0 if count is None else min(by_width, self._form.syllables[text.count("\n")][1] - count)

    def _answered(self, text: str) -> str:
        assert self._form
        return words(text.split("\n")[self._form.rhymes[text.count("\n")]])[-1]

    def tokens_rhyming(self, word: str) -> list[int]:
        """Words of one token, which are the common ones."""
        if word not in self._rhyme_tokens:
            others = (
                other for other in sounds().rhymes(word) if other not in FUNCTION_WORDS and len(other) > 2
            )
            spelt = (self._pieces.encode(f" {other}") for other in others)
            self._rhyme_tokens[word] = [tokens[0] for tokens in spelt if len(tokens) == 1]
        return self._rhyme_tokens[word]

    def _syllables(self, word: str) -> int | None:
        return sounds().syllables(word) or (guess_syllables(word) if word in self._given else None)

    def _count(self, line: str) -> int | None:
        counts = list(map(self._syllables, words(line)))
        return None if None in counts else sum(filter(None, counts))
