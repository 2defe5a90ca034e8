"""Drafts for a brief, from a language model that has a poem adapter or follows instructions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tokenizers import Tokenizer

from limner.errors import InputError
from limner.poetry.phrases import KnownPhrases
from limner.poetry.pieces import Pieces
from limner.poetry.prompt import instruction
from limner.poetry.request import Brief
from limner.poetry.rhymes_first import PLANNED, RhymesFirst
from limner.poetry.soundness import Verdicts
from limner.poetry.verse import VerseRules
from limner.runtime.decency import blocked_word
from limner.runtime.sampling import Decoder, sample

_TEMPERATURE = 0.6
_MIN_P = 0.12
_INSISTENCE = (0.7, 1.5, 2.5, 3.5, 5.0, 7.0)  # one for each round
_SOUND = math.log(0.7)  # enough to stop at
_CLOSE = 0.5  # to the soundest draft; one further behind is not worth the critics' reading
_ROUNDS, _ROUNDS_FOR_A_FORM = 2, 4  # at most, in search of a sound draft


@dataclass(frozen=True)
class Draft:
    text: str
    log_chances: list[float]
    soundness: float  # the log chance that every line makes sense


@dataclass(frozen=True)
class Writer:
    decoder: Decoder
    tokenizer: Tokenizer
    end: int
    known: KnownPhrases
    render: Callable[[list[dict[str, str]]], str] | None = None  # the chat format of a model with no adapter

    def drafts(self, brief: Brief, candidates: int, seed: int) -> list[Draft]:
        """The soundest of the candidates that are fit to show. If none is fit, or sound, it tries again."""
        if self.render:
            form = brief.form.name if brief.form else "unrhymed"
            brief = replace(brief, prompt=self.render(instruction(brief.prompt, brief.lines, form)))
        patience = 1 if candidates == 1 else _ROUNDS_FOR_A_FORM if brief.form else _ROUNDS
        pieces = Pieces(self.tokenizer)
        fit: list[Draft] = []
        for attempt, insistence in enumerate(_INSISTENCE):
            rows = max(candidates, 4) if attempt else candidates
            fit += self._round(pieces, brief, rows, _INSISTENCE[0] if fit else insistence, [seed, attempt])
            best = max((draft.soundness for draft in fit), default=-math.inf)
            if fit and (attempt + 1 >= patience or best > _SOUND):
                return [draft for draft in fit if draft.soundness > best - _CLOSE]
        raise InputError("no poem came out whole; ask for more lines, or fewer words to include or avoid")

    def _round(
        self, pieces: Pieces, brief: Brief, rows: int, insistence: float, seed: list[int]
    ) -> list[Draft]:
        verse, verdicts = VerseRules(pieces, self.end, brief, insistence), Verdicts(pieces, self.end)
        planned = PLANNED if brief.learnt and brief.form and brief.form.rhymes else 0
        rules = RhymesFirst(verse, pieces, brief) if planned else verse
        samples = sample(
            self.decoder,
            self.decoder.embed(rules.opening())[None],
            rules,
            rows=rows * (3 if brief.form else 2 if brief.width else 1),  # most of these come to a dead end
            temperature=_TEMPERATURE,
            min_p=_MIN_P,
            seed=seed,
            watched=verdicts.watched,
        )
        drafts = (
            Draft(
                rules.text(each.tokens),
                each.log_chances[planned:],
                verdicts.soundness(each.chosen, each.watched),
            )
            for each in samples
        )
        return [
            draft for draft in drafts if self._is_fit(draft.text, brief) and rules.shape.holds(draft.text)
        ]

    def _is_fit(self, text: str, brief: Brief) -> bool:
        if brief.avoided and brief.avoided.search(text):
            return False
        lines = text.lower().splitlines()
        garbled = "\N{REPLACEMENT CHARACTER}" in text
        return len(set(lines)) == len(lines) and not (
            garbled or blocked_word(text) or self.known.found_in(text)
        )
