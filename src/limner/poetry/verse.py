"""The rules a poem is written under, token by token."""

import re

from limner.poetry.pieces import Pieces
from limner.poetry.prompt import countdown
from limner.poetry.request import Brief
from limner.poetry.shape import Shape
from limner.poetry.words import FUNCTION_WORDS, mentions, words
from limner.runtime.sampling import Rules
from limner.runtime.tensors import Floats

_PIECE = re.compile(r" ?[A-Za-z]+|'[a-z]*|[-,.;:?!]")
_TOKENS_A_LINE = 20
_MAX_WORDS_A_LINE = 13
_REPEAT_PENALTY = 2.5
_HEAD_START = 1.5
_NEVER_LAST = frozenset(("a", "an", "the", "my", "your", "our", "their", "its", "and", "of"))
_DANGLING = _NEVER_LAST | {
    "in",
    "on",
    "at",
    "to",
    "with",
    "from",
    "for",
    "like",
    "as",
    "into",
    "is",
    "are",
    "or",
    "but",
    "his",
    "her",
    "i",
}


class CountdownRules(Rules):
    """Just the countdown before each line."""

    def __init__(self, pieces: Pieces, end: int, lines: int) -> None:
        self._pieces, self._lines, self._newline = pieces, lines, pieces.encode("\n")[0]
        super().__init__(end, lines * _TOKENS_A_LINE)

    def text(self, tokens: list[int]) -> str:
        first, *rest = self._pieces.decode(tokens).split("\n")
        return "\n".join(line.strip() for line in (first, *(line[1:] for line in rest)))

    def given(self, tokens: list[int]) -> int | None:
        if tokens[-1:] != [self._newline]:
            return None
        return self._pieces.encode(countdown(self._to_come(tokens)))[0]

    def allows(self, tokens: list[int], token: int) -> bool:
        return token != (self.end if self._to_come(tokens) else self._newline)

    def _to_come(self, tokens: list[int]) -> int:
        return self._lines - 1 - tokens.count(self._newline)


class VerseRules(CountdownRules):
    """`insistence` is how hard missing words are pushed; it rises when a round of drafts fails."""

    def __init__(self, pieces: Pieces, end: int, brief: Brief, insistence: float) -> None:
        super().__init__(pieces, end, brief.lines)
        self._brief, self._insistence = brief, insistence
        self._wanted = [(phrase, True) for phrase in brief.required]
        self._wanted += [(brief.subject, False)] if brief.subject else []
        self._spellings = {phrase: self._spell(phrase) for phrase, _ in self._wanted}
        self._given_tokens = {token for pair in self._spellings.values() for each in pair for token in each}
        # An avoided word of several tokens has to be stopped at its first.
        self._false_starts = {
            spelling[0]
            for word in brief.avoid
            for spelling in self._spell(word.lower())
            if " " not in word and pieces.piece(spelling[0]).strip().lower() not in FUNCTION_WORDS
        } - self._given_tokens
        given = {word for phrase, _ in self._wanted for word in words(phrase)}
        self.shape = Shape(pieces, brief.form, brief.width, given)
        self._stop, self._comma = (self._pieces.encode(mark)[0] for mark in ".,")
        self.max_tokens += len(self._given_tokens)

    def opening(self) -> list[int]:
        return self._pieces.opening(self._brief.prompt + countdown(self._brief.lines - 1))

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        for token in set(tokens):
            piece = self._pieces.piece(token)
            if piece.startswith(" ") and len(piece) > 3 and piece[1:].lower() not in FUNCTION_WORDS:
                logits[token] -= _REPEAT_PENALTY
        text = self.text(tokens)
        rhymes, urge = self.shape.urge_to_rhyme(text)
        logits[rhymes] += 0 if self._brief.learnt else urge
        endings = (
            [self._newline, self._comma, self._stop] if self._to_come(tokens) else [self._stop, self.end]
        )
        logits[endings] += self.shape.urge_to_end(text)
        progress = 1 - self._to_come(tokens) / self._brief.lines
        for phrase in self._missing(text):
            lower, capital = self._spellings[phrase]
            # The subject comes by itself. A word of the user's needs a push early, or it is tacked on last.
            head_start = 0 if phrase == self._brief.subject else _HEAD_START
            push = self._insistence * (1 + 2 * progress) + head_start
            logits[(capital if _starts_sentence(text) else lower)[0]] += push
            for spelling in (lower, capital):
                for done in range(1, len(spelling)):
                    if tokens[-done:] == spelling[:done]:
                        logits[spelling[done]] += 4 * self._insistence

    def allows(self, tokens: list[int], token: int) -> bool:
        text = self.text(tokens)
        line = words(text.rpartition("\n")[2])
        if token == self.end:
            return (
                not self._to_come(tokens)
                and len(line) > 1
                and _starts_sentence(text)
                and not self._missing(text)
                and self.shape.may_end(text)
            )
        if token == self._newline:
            return (
                self._to_come(tokens) > 0
                and len(line) > 1
                and line[-1] not in _NEVER_LAST
                and text[-1] != "-"
                and self.shape.may_end(text)
            )
        piece = self._pieces.piece(token)
        if token in self._false_starts or (token not in self._given_tokens and not _PIECE.fullmatch(piece)):
            return False
        if piece.startswith(" "):
            if len(line) >= _MAX_WORDS_A_LINE or (_starts_sentence(text) and piece[1:2].islower()):
                return False
        elif not line or (text[-1] in "-,.;:?!" and not (text[-1] == "-" and piece.isalpha())):
            return token in self._given_tokens and bool(line)
        longer = self.text([*tokens, token])
        if piece.startswith(" ") and piece[1:].isalpha():
            if not self.shape.may_start_word(text, longer, piece[1:].lower() in _DANGLING):
                return False
        elif piece in "-,.;:?!" and not self._may_punctuate(tokens, text, piece):
            return False
        # A veto inside a word would only get it misspelt; the writer drops such a draft instead.
        if piece.startswith(" ") and self._brief.avoided and self._brief.avoided.search(longer):
            return False
        found = words(longer)
        return not _echoes(found) and not _is_simile_for(self._brief.subject, found)

    def _may_punctuate(self, tokens: list[int], text: str, mark: str) -> bool:
        """In a line of fixed length, the poem's last mark has to be the one that ends it."""
        if not (self._brief.form or self._brief.width):
            return True
        if mark == "-" or not self.shape.may_pause(text):
            return False
        if self._to_come(tokens):
            return True
        return self.shape.may_end(text) if mark in ".?!" else not self.shape.urge_to_end(text)

    def _spell(self, phrase: str) -> tuple[list[int], list[int]]:
        """Its tokens inside a sentence, and at the start of one."""
        return self._pieces.encode(f" {phrase}"), self._pieces.encode(f" {phrase[0].upper()}{phrase[1:]}")

    def _missing(self, text: str) -> list[str]:
        return [phrase for phrase, exactly in self._wanted if not mentions(text, phrase, exactly=exactly)]


def _starts_sentence(text: str) -> bool:
    return text.rstrip()[-1:] in ("", ".", "?", "!")


def _echoes(found: list[str]) -> bool:
    """Whether the last word doubles the one before, or ends three words that came earlier."""
    doubled = len(found) > 1 and found[-1] == found[-2]
    return doubled or any(found[start : start + 3] == found[-3:] for start in range(len(found) - 3))


def _is_simile_for(subject: str | None, found: list[str]) -> bool:
    """A mountain is not "tall as a mountain"."""
    return (
        len(found) > 2 and found[-3] in ("like", "as") and found[-2] in ("a", "an") and found[-1] == subject
    )
