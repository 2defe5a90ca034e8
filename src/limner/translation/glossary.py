"""The user's own terms: translated as they say, or kept as typed."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from limner.translation.lexicon import built_in_lexicon, singulars
from limner.translation.terms import Term

_TOKEN = re.compile(r"\w+|\S")
_ARTICLE = {"de": re.compile(r"(der|die|das) (.+)"), "fr": re.compile(r"(?:(le|la) |l['’])(.+)")}
Key = tuple[str, ...]


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    term: Term
    kept: bool


class Glossary:
    def __init__(self, language: str, entries: Mapping[str, str]) -> None:
        self._language = language
        self._entries = {_key(source): target.strip() for source, target in entries.items() if target.strip()}
        self._kept: set[Key] = set()
        self._sizes = _sizes(self._entries)

    def keeping(self, terms: Sequence[str]) -> Glossary:
        glossary = copy.copy(self)
        glossary._kept = {_key(term.lower()) for term in terms}
        glossary._sizes = sorted({*self._sizes, *_sizes(glossary._kept)}, reverse=True)
        return glossary

    def find(self, line: str) -> Iterator[Match]:
        """The longest term wins. One with capitals does not match lower case: Apple is not apple."""
        tokens = list(_TOKEN.finditer(line)) if self._sizes else []
        words, place = [token[0].replace("’", "'") for token in tokens], 0
        while place < len(tokens):
            found = next(
                filter(None, (self._match(line, tokens, words, place, n) for n in self._sizes)), None
            )
            if found:
                yield found[0]
            place += found[1] if found else 1

    def _match(
        self, line: str, tokens: list[re.Match[str]], words: list[str], place: int, size: int
    ) -> tuple[Match, int] | None:
        if place + size > len(words):
            return None
        typed = tuple(words[place : place + size])
        lower = tuple(map(str.lower, typed))
        start, end = tokens[place].start(), tokens[place + size - 1].end()
        if lower in self._kept:
            return Match(start, end, Term(line[start:end]), kept=True), size
        for key in (typed, lower, *([tuple(map(str.capitalize, typed))] if lower != typed else [])):
            if key in self._entries:
                return Match(start, end, self._term(self._entries[key]), kept=False), size
            for singular in singulars(key[-1]):
                if target := self._entries.get((*key[:-1], singular)):
                    return Match(start, end, self._term(target).in_plural(self._language), kept=False), size
        return None

    def _term(self, target: str) -> Term:
        """Gender and plural come from the lexicon where it has the word, or the end of a German compound."""
        given = _ARTICLE[self._language].fullmatch(target) if self._language in _ARTICLE else None
        article, text = (given[1] or "", given[2]) if given else ("", target)
        known = _known_terms(self._language)
        starts = range(len(text) - 3) if self._language == "de" and text.istitle() else ()
        for start in (0, *starts):
            if (term := known.get(text[start:].lower())) and article in ("", term.article):
                plural = text[: start + 1] + term.plural[1:] if start else term.plural
                return replace(term, text=text, plural=term.plural and plural, synonyms=())
        return Term(text, article)


def _key(term: str) -> Key:
    return tuple(_TOKEN.findall(term.replace("’", "'")))


def _sizes(keys: Iterable[Key]) -> list[int]:
    return sorted({len(key) for key in keys if key}, reverse=True)


@cache
def _known_terms(language: str) -> dict[str, Term]:
    lexicon = built_in_lexicon()
    senses = (sense for word in lexicon.words() for sense in lexicon.senses(word))
    return {term.text.lower(): term for sense in senses if (term := sense.terms.get(language))}
