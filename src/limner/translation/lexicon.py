"""English nouns, their senses, and their German and French words. docs/translation.md has the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from limner.data import CORPUS
from limner.translation.terms import Term, parse_term

LEXICON = CORPUS / "nouns.txt"
LANGUAGES = ("de", "fr")
_REMEMBERED = 4096  # words
_IRREGULAR = {"men": "man", "children": "child", "feet": "foot", "teeth": "tooth", "geese": "goose"}
_IRREGULAR |= {"mice": "mouse", "oxen": "ox", "cacti": "cactus", "fungi": "fungus", "larvae": "larva"}
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), *_IRREGULAR.items())
_PLURAL_ENDS = tuple(ending for ending, _ in _ENDINGS)


@dataclass(frozen=True, eq=False)
class Sense:
    word: str
    terms: dict[str, Term]  # by language
    gloss: str = ""  # empty for a noun with one sense
    cues: frozenset[str] = frozenset()
    picturable: bool = True

    @property
    def phrase(self) -> str:
        """What SigLIP reads for this sense."""
        return self.gloss or self.word


@dataclass(frozen=True)
class Reading:
    sense: Sense
    term: Term  # in the number of the English word


def singulars(word: str) -> list[str]:
    """What `word` could be the plural of."""
    if word.endswith("ss") or not word.endswith(_PLURAL_ENDS):
        return []
    return [
        word.removesuffix(ending) + stem
        for ending, stem in _ENDINGS
        if word.endswith(ending) and (ending != "es" or re.search(r"(?:[sxzo]|[cs]h)es$", word))
    ]


class Lexicon:
    def __init__(self, path: Path) -> None:
        # Parsed word by word when asked for: a caption needs five of the thousands of lines.
        self._lines: dict[str, list[str]] = {}
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                self._lines.setdefault(line.partition(" | ")[0], []).append(line)
        self._parsed: dict[str, tuple[Sense, ...]] = {}
        self.readings = lru_cache(_REMEMBERED)(self._readings)

    def words(self) -> list[str]:
        return list(self._lines)

    def senses(self, word: str) -> tuple[Sense, ...]:
        """The most common first."""
        if word in self._lines and word not in self._parsed:
            self._parsed[word] = tuple(map(_parse, self._lines[word]))
        return self._parsed.get(word, ())

    def rival_senses(self) -> Iterator[Sense]:
        """The senses of every word that has several, or that is also another's plural."""
        for word in self._lines:
            if len(senses := self.senses(word) + self.senses(self._singular(word))) > 1:
                yield from senses

    def _singular(self, form: str) -> str:
        if not form.endswith(_PLURAL_ENDS):  # nearly every word and phrase that is asked about
            return ""
        return next((word for word in singulars(form) if word in self._lines), "")

    def has_form(self, form: str) -> bool:
        return form in self._lines or bool(self._singular(form))

    def _readings(self, form: str, language: str) -> list[Reading]:
        """What a word can mean as it stands in a text: `glasses` has its own senses, and those of `glass`."""
        found = [
            Reading(sense, term.in_plural(language) if word != form and term.plural else term)
            for word in (form, self._singular(form))
            for sense in self.senses(word)
            if (term := sense.terms.get(language))
        ]
        # Rocks are not music: a sense with no plural is not what a plural means.
        return [
            each for each in found if each.sense.word == form or each.term.article.endswith("pl")
        ] or found


def _parse(line: str) -> Sense:
    word, *fields = line.split(" | ")
    terms = {lang: parse_term(text) for lang, text in zip(LANGUAGES, fields, strict=False) if text != "-"}
    gloss, cues = fields[len(LANGUAGES) :] or ("", "")
    return Sense(word, terms, gloss.lstrip("* "), frozenset(cues.split()), not gloss.startswith("*"))


@cache
def built_in_lexicon() -> Lexicon:
    return Lexicon(LEXICON)
