"""A word in the target language, with what the translator must know to inflect it."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

_FOLDED = str.maketrans({"œ": "oe", "ß": "ss", "-": " ", "’": "'"})


@dataclass(frozen=True)
class Term:
    text: str
    # If the gender is known: der, die, das, le, la, or the lexicon's own plural articles pl, mpl and fpl,
    # since German's "die" and French "les" would hide number or gender.
    article: str = ""
    plural: str = ""
    synonyms: tuple[str, ...] = ()

    def in_plural(self, language: str) -> Term:
        """Where the plural form is not known, the translator is left to make it."""
        article = "pl" if language == "de" else "fpl" if self.article in ("la", "fpl") else "mpl"
        return replace(self, text=self.plural or self.text, plural=self.plural and self.text, article=article)

    def is_in(self, text: str, *, or_synonym: bool = True) -> bool:
        """In any inflection, and also inside a compound."""
        folded = fold(text)
        forms = (self.text, self.plural, *(self.synonyms if or_synonym else ()))
        return any(_holds(folded, fold(form)) for form in forms if form)


def parse_term(field: str) -> Term:
    """From `der Kran/Kräne, Baukran`."""
    first, *synonyms = (part.strip() for part in field.split(","))
    article, _, forms = first.partition(" ")
    text, _, plural = forms.partition("/")
    return Term(text, article, plural, tuple(synonyms))


@lru_cache(4096)
def fold(text: str) -> str:
    """Without case and accents, so that Kran is found in Kräne."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower().translate(_FOLDED)))


def _holds(text: str, form: str) -> bool:
    if " " in form:
        return all(_holds(text, word) for word in form.split() if len(word) > 2)
    stem = form.removesuffix("e") if len(form) > 5 else form
    if stem not in text:
        return False
    # Three letters turn up inside other words by chance: Eis in Kreis, Tor in Motor.
    return len(stem) > 3 or bool(re.search(rf"\b{re.escape(stem)}|{re.escape(stem)}(?:e?[nrsx]?)\b", text))
