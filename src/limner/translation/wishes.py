"""What a translation should contain, and the sentence that carries those wishes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from limner.translation.markup import hint, rewrite
from limner.translation.terms import Term


@dataclass(frozen=True)
class Decision:
    """A word whose sense the picture decided."""

    word: str
    sense: str
    translation: str


@dataclass(frozen=True)
class Wish:
    start: int
    end: int
    term: Term
    at_once: bool = False  # hinted from the first attempt, and not only once the model has missed it
    firm: bool = False  # if hints fail too, the term travels in a slot
    exact: bool = False  # as typed, with no inflection
    instead: tuple[Term, ...] = ()  # would do as well
    rivals: tuple[Term, ...] = ()  # would show that the wrong sense was taken
    only_against_rivals: bool = False
    decision: Decision | None = None

    def is_met(self, translation: str) -> bool:
        if self.exact:
            return bool(re.search(rf"(?<!\w){re.escape(self.term.text)}s?(?!\w)", translation))
        has_rival = any(rival.is_in(translation, or_synonym=False) for rival in self.rivals)
        has_term = any(term.is_in(translation) for term in (self.term, *self.instead))
        return (has_term or not has_rival) if self.only_against_rivals else (has_term and not has_rival)


@dataclass(frozen=True)
class Passage:
    text: str
    wishes: tuple[Wish, ...] = ()

    def part(self, start: int, end: int) -> Passage:
        inside = (wish for wish in self.wishes if start <= wish.start and wish.end <= end)
        moved = (replace(wish, start=wish.start - start, end=wish.end - start) for wish in inside)
        return Passage(self.text[start:end], tuple(moved))

    def hinted(self, wishes: Collection[Wish]) -> str:
        return rewrite(self.text, ((wish.start, wish.end, hint(wish.term)) for wish in wishes))

    def masked(self, marks: dict[tuple[int, int], str]) -> Passage:
        """With one character for each of these spans, and without the wishes that touch them."""

        def moved(place: int) -> int:
            return place - sum(end - start - 1 for start, end in marks if end <= place)

        apart = (wish for wish in self.wishes if not any(a < wish.end and wish.start < b for a, b in marks))
        return Passage(
            rewrite(self.text, ((*span, mark) for span, mark in marks.items())),
            tuple(replace(wish, start=moved(wish.start), end=moved(wish.end)) for wish in apart),
        )
