"""Which words of a sentence pair translate each other."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from limner.translation.lexicon import Reading
from limner.translation.terms import Term

Pair = tuple[str, str]
_WORD = re.compile(r"(?<![\w'’-])\w{4,}(?![\w'’-])")
# German masculine nouns that take their plural's form in every case but the nominative.
_WEAK = re.compile(r"(?:e|ant|ent|ist|at|ot|graf|nom|pard|bär|mensch|held|herr|prinz|fink|bauer|bar)$", re.I)


@dataclass(frozen=True)
class Link:
    source: tuple[int, int]
    target: tuple[int, int]
    reading: Reading
    ending: (
        str | None
    )  # a key of `inflections`; None in a compound or synonym, where no other noun could stand
    is_own_word: bool = True  # and not a synonym


def inflections(term: Term, language: str) -> dict[str, str]:
    if language != "de":
        return {"plain": term.text}
    if term.article == "pl":
        return {
            "plain": term.text,
            "dative": term.text + ("" if term.text.endswith(("n", "s", "a", "i")) else "n"),
        }
    weak = term.article == "der" and _WEAK.search(term.text) and term.plural.endswith("n")
    if weak:
        return {"plain": term.text, "oblique": term.plural, "genitive": term.plural}
    ending = "" if term.article == "die" else "es" if term.text.endswith(("s", "ß", "x", "z", "sch")) else "s"
    return {"plain": term.text, "oblique": term.text, "genitive": term.text + ending}


def link_nouns(nouns: Sequence[tuple[int, int, list[Reading]]], target: str, language: str) -> list[Link]:
    """The lexicon's nouns whose words the translation has. A sense's own word counts before a synonym."""
    links = []
    for start, end, readings in nouns:
        found = (_whole((start, end), reading, target, language) for reading in readings)
        link = next(filter(None, found), None)
        for or_synonym in (False, True):
            for reading in readings:
                if not link and reading.term.is_in(target, or_synonym=or_synonym):
                    link = Link((start, end), (0, 0), reading, None, is_own_word=not or_synonym)
        if link:
            links.append(link)
    return links


def _whole(source: tuple[int, int], reading: Reading, target: str, language: str) -> Link | None:
    forms = inflections(reading.term, language)
    if reading.term.text[1:] not in target and forms.get("oblique", "\0") not in target:
        return None
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, forms.values()))})(?![\w-])"
    found = list(re.finditer(pattern, target, re.IGNORECASE if language != "de" else 0))
    if not found:
        return None
    link = Link(source, found[0].span(), reading, None)
    if len(found) > 1:
        return link
    fitting = [name for name, form in forms.items() if form.lower() == found[0][0].lower()]
    case = _case(target[: found[0].start()], reading.term) if len(fitting) > 1 else fitting[0]
    return replace(link, ending=case if case in fitting else None)


def _case(before: str, term: Term) -> str | None:
    """Where a German noun's form does not show its case, the words before it often do."""
    phrase = re.search(r"(?:\b[a-zäöüß]+ |^\w+ ){0,3}$", before)
    words = phrase[0].lower().split() if phrase else []
    if term.article == "pl":
        if {"den", "mit", "von", "aus", "bei", "zu", "seinen", "ihren"} & set(words):
            return "dative"
        return (
            None
            if {"in", "an", "auf", "vor", "hinter", "neben", "unter", "über", "zwischen"} & set(words)
            else "plain"
        )
    if term.article != "der":
        return "plain"
    if {"des", "eines"} & set(words):
        return "genitive"
    return "plain" if words[-1:] and words[-1].endswith(("er", "ein")) else "oblique"


def word_partners(pairs: Sequence[Pair]) -> dict[str, str]:
    """Each English word with the target word that it nearly always occurs with (Dice's coefficient)."""
    in_source: Counter[str] = Counter()
    in_target: Counter[str] = Counter()
    together: Counter[Pair] = Counter()
    for source, target in pairs:
        left, right = set(_WORD.findall(source)), set(_WORD.findall(target))
        in_source.update(left)
        in_target.update(right)
        together.update((a, b) for a in left for b in right)
    ranked = sorted((2 * n / (in_source[a] + in_target[b]), a, b) for (a, b), n in together.items() if n > 2)
    return {word: partner for dice, word, partner in ranked if dice > 0.5}
