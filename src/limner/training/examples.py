"""Sentence pairs rewritten with hints and slots, which teach a translator to follow and to carry them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from limner.training.matching import Link, Pair, inflections, link_nouns, word_partners
from limner.training.stage import Settings
from limner.translation.experience import Experience, reading_key
from limner.translation.lexicon import Lexicon
from limner.translation.markup import MAX_SLOTS, hint, rewrite, slot
from limner.translation.names import read_names
from limner.translation.nouns import find_nouns
from limner.translation.spans import MARK, Protected
from limner.translation.terms import Term

_RARE = 8  # occurrences
Change = tuple[int, int, str]
_ARTICLE = re.compile(r"\b(?i:an?|the|eine?[mnr]?|de[mnr]|die|das|une?|l[ae]s?) $")
_ADJECTIVE_ENDING = {"de": r"(?<=\w{3})e[mnrs]?$", "fr": r"(?<=\w{3})s$"}


class Shares(Settings):
    """How often a training pair is rewritten in each way."""

    rare: float = Field(default=0.6, ge=0, le=1)  # of rare nouns, hinted as they will be in use
    hint: float = Field(default=0.1, ge=0, le=1)  # of pairs, with a common noun hinted
    swap: float = Field(
        default=0.14, ge=0, le=1
    )  # with one exchanged for a noun that only the hint can supply
    word: float = Field(default=0.02, ge=0, le=1)  # with some other word hinted, as a glossary may
    slot: float = Field(default=0.03, ge=0, le=1)  # with a slot for a noun, or beside the sentence


@dataclass(frozen=True)
class _Study:
    pair: Pair
    nouns: list[Link]
    copied: list[tuple[tuple[int, int], tuple[int, int], bool]]  # spans on both sides; True for a name


class Examples:
    def __init__(
        self,
        pairs: Sequence[Pair],
        language: str,
        lexicon: Lexicon,
        can_spell: Callable[[str], bool],
        shares: Shares,
    ) -> None:
        self._language, self._shares, self._can_spell = language, shares, can_spell
        distinct = list(dict.fromkeys(pairs))
        words = Counter(word for source, _ in distinct for word in re.findall(r"\b[a-z]+\b", source))
        nouns: Counter[str] = Counter()
        studies = {}
        for source, target in distinct:
            found = [
                (a, b, lexicon.readings(form, language))
                for a, b, form in find_nouns(source, lexicon.has_form)
            ]
            nouns.update(word for *_, readings in found for word in {each.sense.word for each in readings})
            links = link_nouns(found, target, language)
            studies[source, target] = _Study((source, target), links, self._copied(source, target))
        self._studies = [studies[pair] for pair in pairs]
        readings = Counter(reading_key(link.reading) for study in studies.values() for link in study.nouns)
        self.experience = Experience(
            sorted(w for w, n in words.items() if n > 1), dict(nouns), dict(readings)
        )
        self._partners = word_partners(distinct)
        self._spare: defaultdict[tuple[str, bool], list[Term]] = defaultdict(list)
        for word in lexicon.words():
            for term in filter(None, (sense.terms.get(language) for sense in lexicon.senses(word))):
                for each in (term, term.in_plural(language)) if term.plural else (term,):
                    self._spare[self._kind(each)].append(each)

    def terms(self) -> list[Term]:
        """All that the lexicon can hint."""
        return [term for terms in self._spare.values() for term in terms]

    def make(self, index: int, rng: np.random.Generator) -> Pair:
        study = self._studies[index]
        source, target = study.pair
        changes: list[tuple[Change, Change | None]] = []

        def change(left: Change, right: Change | None = None) -> bool:
            """Unless it would touch an earlier one."""
            sides = [(left, old) for old, _ in changes] + [(right, old) for _, old in changes]
            free = not any(new and old and new[0] < old[1] and old[0] < new[1] for new, old in sides)
            changes.extend([(left, right)] if free else [])
            return free

        slots = 0
        for here, there, is_name in study.copied:
            luck = rng.random()
            if slots < MAX_SLOTS and (luck < 0.3 or not is_name):
                slots += change(_put(here, slot(slots)), _put(there, slot(slots)))
            elif luck < 0.45:
                change((*here, hint(Term(source[slice(*here)]))))
        shares = self._shares
        way = int(
            np.searchsorted(np.cumsum([shares.swap, shares.hint, shares.word, shares.slot]), rng.random())
        )
        for turn, link in enumerate(study.nouns[int(i)] for i in rng.permutation(len(study.nouns))):
            picked = turn == 0 or rng.random() < 0.3
            if way == 0 and picked and (swap := self._swap(link, rng)):
                change((*link.source, self._hint(swap[0], rng)), (*link.target, swap[1]))
            elif way == 3 and turn == slots == 0 and link.ending is not None and rng.random() < 0.7:
                here, there = _with_article(source, link.source), _with_article(target, link.target)
                slots += change(_put(here, slot(0)), _put(there, slot(0)))
            elif link.is_own_word and (
                (way == 1 and picked) or rng.random() < shares.rare * self._is_rare(link)
            ):
                change((*link.source, self._hint(link.reading.term, rng)))
        if way == 2 and (other := self._other_word(study.pair, rng)):
            change(other)
        source = rewrite(source, (left for left, _ in changes))
        target = rewrite(target, (right for _, right in changes if right))
        if way == 3 and not slots:  # as emoji and links stand
            form = str(rng.choice(["{} {slot}.", "{} {slot}", "{}, {slot}.", "{} ({slot}).", "{slot}: {}."]))
            source, target = (form.format(text.rstrip(". "), slot=slot(0)) for text in (source, target))
        return source, target

    def _copied(self, source: str, target: str) -> list[tuple[tuple[int, int], tuple[int, int], bool]]:
        """What is protected or named in use, where the translation has it as typed."""
        line = Protected(source, self._can_spell)
        texts = {line.restore(mark): False for mark in MARK.findall(line.text)}
        texts |= {source[start:end]: True for start, end in read_names(source)[1]}
        found = []
        for text, is_name in texts.items():
            left, right = (
                list(re.finditer(rf"(?<![\w-]){re.escape(text)}(?![\w-])", s)) for s in (source, target)
            )
            if len(left) == len(right) == 1:
                found.append((left[0].span(), right[0].span(), is_name))
        return sorted(found)

    def _is_rare(self, link: Link) -> bool:
        return self.experience.translated(link.reading) < _RARE

    def _kind(self, term: Term) -> tuple[str, bool]:
        """Nouns of one kind can stand for each other: French also shortens its articles before a vowel."""
        if self._language == "fr" and term.text[0] in "hy":
            return term.text, False  # only some of these count as vowels
        return term.article, self._language == "fr" and term.text[0] in "aeiouâéèêîôœ"

    def _swap(self, link: Link, rng: np.random.Generator) -> tuple[Term, str] | None:
        spare = self._spare[self._kind(link.reading.term)]
        if link.ending is None or not spare:
            return None
        term = spare[rng.integers(len(spare))]
        form = inflections(term, self._language).get(link.ending)
        return (term, form[0].upper() + form[1:] if link.target[0] == 0 else form) if form else None

    def _hint(self, term: Term, rng: np.random.Generator) -> str:
        """Sometimes with as little as a glossary gives: no gender, or no plural form."""
        if term.article.endswith("pl"):
            return hint(replace(term, text=term.plural) if term.plural and rng.random() < 0.2 else term)
        return hint(replace(term, article="") if rng.random() < 0.08 else term)

    def _other_word(self, pair: Pair, rng: np.random.Generator) -> Change | None:
        found = [
            (*word.span(), hint(Term(re.sub(_ADJECTIVE_ENDING.get(self._language, "$"), "", partner))))
            for word in re.finditer(r"\w+", pair[0])
            if (partner := self._partners.get(word[0], "")).islower() and partner in pair[1]
        ]
        return found[rng.integers(len(found))] if found else None


def _put(span: tuple[int, int], text: str) -> Change:
    return *span, text


def _with_article(text: str, span: tuple[int, int]) -> tuple[int, int]:
    """A name has none."""
    article = _ARTICLE.search(text[: span[0]])
    return (article.start() if article else span[0]), span[1]
