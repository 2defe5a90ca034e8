"""Which word to ask for, for each noun: by the sentence first, then by the picture, then by habit."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from limner.translation.experience import Experience
from limner.translation.lexicon import Lexicon, Reading, singulars
from limner.translation.nouns import find_nouns
from limner.translation.sight import Sight, View
from limner.translation.spans import MARK
from limner.translation.terms import Term
from limner.translation.wishes import Decision, Wish

# Counts in the translator's training data.
KNOWN_WORD = 16  # with fewer, the lexicon knows better than the model
KNOWN_SENSE = 5  # with fewer, the model would not find the word by itself
PRACTISED = 20  # with more, the model reads the context as well as the cue words do
DOMINANT = 100  # with more, one cue word for a rival is more likely chance
SURE = 500  # with more, a translation without the word has put it another way
RELIABLE = 0.75  # the share of a noun's occurrences that the lexicon explains
CUE = 2.2  # what a cue word is worth, in the logarithm of such counts
# Standard deviations of a picture's scores.
SUPPORT = 2.5  # an unrelated picture reaches it for about three words in a hundred
MARGIN = 0.2
FITS = 1.5  # a sense above this, and
NICETY = 2.0  # no further than this behind the best, is not ruled out
HABIT = 0.25  # for each e-fold of a sense's count
LEAN = 0.075  # cosine by which a sentence with no cue word must favour another sense to overrule the picture


class Senses:
    def __init__(self, lexicon: Lexicon, language: str, experience: Experience, sight: Sight) -> None:
        self._lexicon, self._language, self._experience, self._sight = lexicon, language, experience, sight

    def wishes(self, sentence: str, view: View | None) -> Iterator[Wish]:
        for start, end, form in find_nouns(sentence, self._lexicon.has_form):
            if not (readings := self._lexicon.readings(form, self._language)):
                continue
            context = _stems(f"{sentence[:start]} {sentence[end:]}") if len(readings) > 1 else set()
            cues = [len(reading.sense.cues & context) for reading in readings]
            wish = None
            if view and _rivals(readings[0], readings):
                wish = self._from_picture(sentence, start, end, readings, cues, view)
            if wish := wish or self._from_text(readings, cues):
                yield replace(wish, start=start, end=end)

    def _from_text(self, readings: list[Reading], cues: list[int]) -> Wish | None:
        occurred = self._experience.occurred(readings)
        counts = [self._experience.translated(reading) for reading in readings]
        best = int(
            np.argmax([CUE * cue + math.log1p(count) for cue, count in zip(cues, counts, strict=True)])
        )
        chosen, rivals = readings[best], _rivals(readings[best], readings)
        if rivals and all(cues[best] > cues[place] for place in rivals):
            return self._wish(chosen, readings) if counts[best] < PRACTISED else None
        explained = sum(dict(zip((each.term.text for each in readings), counts, strict=True)).values())
        others = tuple(readings[place].term for place in rivals)
        # A single word that training never had as this noun is probably a verb taken for one.
        if occurred < KNOWN_WORD and (explained or occurred < 3 or " " in chosen.sense.word):
            return Wish(0, 0, chosen.term, at_once=not rivals, instead=others)
        return Wish(0, 0, chosen.term, instead=others) if SURE > explained >= RELIABLE * occurred else None

    def _from_picture(
        self, sentence: str, start: int, end: int, readings: list[Reading], cues: list[int], view: View
    ) -> Wish | None:
        senses = [reading.sense for reading in readings]
        seen = np.where([sense.picturable for sense in senses], view(senses), -np.inf)
        counts = [self._experience.translated(reading) for reading in readings]
        scores = seen + HABIT * np.log1p(counts)
        best = int(scores.argmax())
        rivals = _rivals(readings[best], readings)
        if seen[best] < SUPPORT or scores[best] - scores[rivals].max(initial=-np.inf) < MARGIN:
            return None
        # Where the usual word fits the picture too, another would be a nicety at best.
        usual = int(np.argmax(counts))
        if usual in rivals and seen[usual] >= max(FITS, seen[best] - NICETY):
            return None
        shown = [place for place in range(len(readings)) if place not in rivals]
        own_cues, rival_cues = (max((cues[place] for place in side), default=0) for side in (shown, rivals))
        if own_cues > rival_cues:
            return self._wish(readings[best], readings) if counts[best] < PRACTISED else None
        decision = Decision(sentence[start:end], senses[best].phrase, readings[best].term.text)
        as_shown = replace(self._wish(readings[best], readings), decision=decision)
        if counts[best] >= DOMINANT and rival_cues <= 1:
            return as_shown
        lean = self._sight.lean(MARK.sub("", sentence[:start]), MARK.sub("", sentence[end:]), senses)
        rival = max(rivals, key=lambda place: (cues[place], lean[place]))
        # One stray cue word, or none, is little against a sense that both picture and habit speak for.
        is_usual = counts[best] >= PRACTISED
        if rival_cues > own_cues:
            needed = 0 if is_usual and rival_cues == 1 else -np.inf
        else:
            needed = 0 if own_cues else 2 * LEAN if is_usual else LEAN
        if lean[rival] - lean[shown].max() > needed:
            return self._wish(readings[rival], readings)
        return as_shown

    def _wish(self, chosen: Reading, readings: list[Reading]) -> Wish:
        count = self._experience.translated(chosen)
        others = [readings[place].term for place in _rivals(chosen, readings)]
        # A synonym that another sense shares would not say which was meant.
        shared = {word for term in others for word in (term.text, *term.synonyms)}
        term = replace(
            chosen.term, synonyms=tuple(word for word in chosen.term.synonyms if word not in shared)
        )
        accepted = " ".join([chosen.term.text, *chosen.term.synonyms])
        rivals: tuple[Term, ...] = tuple(
            each for each in others if not each.is_in(accepted, or_synonym=False)
        )
        return Wish(0, 0, term, count < KNOWN_SENSE, rivals=rivals, only_against_rivals=count >= PRACTISED)


def _rivals(chosen: Reading, readings: list[Reading]) -> list[int]:
    """The places of the readings that need another word, or the same one in another gender."""
    same = chosen.term.text, chosen.term.article
    return [place for place, each in enumerate(readings) if (each.term.text, each.term.article) != same]


def _stems(text: str) -> set[str]:
    return set[str]().union(*map(_forms, re.findall(r"[^\W\d_]+", text.lower())))


@lru_cache(4096)
def _forms(word: str) -> set[str]:
    """The word, and whatever it could be an inflection of."""
    forms = {word, *singulars(word)}
    if (stem := re.sub(r"(?<=\w{3})(?:ing|ed)$", "", word)) != word:
        forms |= {stem, f"{stem}e", re.sub(r"(.)\1$", r"\1", stem), re.sub("i$", "y", stem)}
    return forms
