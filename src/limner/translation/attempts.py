"""Getting a sound translation of every sentence, by asking again with more help.

1. The sentence, with hints only for what the model is known to lack.
2. With a hint for each wish that was missed.
3. With a wider beam and the whole vocabulary.
4. With names, terms and numbers in slots.
5. The two halves of the sentence, each from step 1.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from limner.translation.sentences import split_at_pause
from limner.translation.spans import MARKS, SPARE_MARKS
from limner.translation.wishes import Passage, Wish

WIDE_BEAM = 4
_NUMBER = re.compile(r"(?<!\w)\d+(?:[.,:/]\d+)*(?!\w)")
# What stands around a sentence and is no part of it: space, bullets, a trailing comma, emoji after the stop.
_EDGES = re.compile(
    rf"(?:[\s|•·*]|[-–—]\s)*+(.*?)(?:(?<=[.!?])[\s{MARKS}]*|(?<![\s,;:|•·–—-])|$)[\s,;:|•·–—-]*", re.DOTALL
)
# German words that are no nouns, and so lose their capital in the middle of a sentence.
_SMALL_WORDS = re.compile(
    r"(?:Ein(?:e[mnrs]?)?|De[mnr]|Die|Das|Und|Aber|Oder|Während|Mit|In|Im|Auf|An|Am|Zwei|Mehrere)\b"
)


class Model(Protocol):
    target: str
    follows_hints: bool

    def translate(self, sentences: Sequence[str], beam: int, *, quick: bool) -> list[list[str]]:
        """The sound hypotheses for each sentence, best first."""


@dataclass(frozen=True)
class Outcome:
    text: str
    untranslated: tuple[str, ...] = ()


def join(outcomes: Iterable[Outcome]) -> Outcome:
    parts = list(outcomes)
    return Outcome(
        "".join(each.text for each in parts), tuple(w for each in parts for w in each.untranslated)
    )


class Attempts:
    """All sentences take each step together, but none has a say in another's result."""

    def __init__(self, model: Model, beam: int) -> None:
        self._model, self._beam = model, beam

    def translate(self, passages: Sequence[Passage], *, whole: bool = True) -> list[Outcome]:
        spans = [_EDGES.fullmatch(passage.text).span(1) for passage in passages]  # type: ignore[union-attr]
        cores = [passage.part(*span) for passage, span in zip(passages, spans, strict=True)]
        found = self._translate([core for core in dict.fromkeys(cores) if _has_words(core)], whole)
        outcomes = []
        for passage, (start, end), core in zip(passages, spans, cores, strict=True):
            middle = found.get(core, Outcome(core.text))
            outcomes.append(join([Outcome(passage.text[:start]), middle, Outcome(passage.text[end:])]))
        return outcomes

    def _translate(self, cores: list[Passage], whole: bool) -> dict[Passage, Outcome]:
        best: dict[Passage, str] = {}

        def missed(core: Passage, text: str) -> list[Wish]:
            return [wish for wish in core.wishes if not wish.is_met(text)]

        def has_failed(core: Passage) -> bool:
            return core not in best or any(wish.firm and not wish.is_met(best[core]) for wish in core.wishes)

        def cost(core: Passage, text: str) -> int:
            return sum(100 if wish.firm else 1 for wish in missed(core, text))

        def attempt(hints: dict[Passage, list[Wish]], beam: int, quick: bool) -> None:
            sources = [core.hinted(each if self._model.follows_hints else []) for core, each in hints.items()]
            for core, texts in zip(hints, self._model.translate(sources, beam, quick=quick), strict=True):
                if known := [best[core], *texts] if core in best else texts:
                    best[core] = min(known, key=lambda text: cost(core, text))

        hints = {core: [wish for wish in core.wishes if wish.at_once] for core in cores}
        attempt(hints, self._beam, quick=True)
        more = {core: new for core in best if (new := [w for w in missed(core, best[core]) if not w.at_once])}
        hints |= {core: [*hints[core], *wishes] for core, wishes in more.items()}
        attempt({core: hints[core] for core in more if self._model.follows_hints}, self._beam, quick=True)
        short = (core for core in cores if core not in best or missed(core, best[core]))
        attempt({core: hints[core] for core in short}, max(self._beam, WIDE_BEAM), quick=False)
        failed = list(filter(has_failed, cores))
        found = {core: Outcome(self._match_ends(core.text, text, whole)) for core, text in best.items()}
        return found | self._simplify(failed, whole)

    def _simplify(self, cores: list[Passage], whole: bool) -> dict[Passage, Outcome]:
        """Steps 4 and 5. What takes neither is a single word that the model cannot translate."""
        found, masked, halves = {}, {}, {}
        for core in cores:
            spans = {(wish.start, wish.end): wish.term.text for wish in core.wishes if wish.firm}
            for number in _NUMBER.finditer(core.text):
                if not any(start < number.end() and number.start() < end for start, end in spans):
                    spans[number.span()] = number[0]
            if 0 < len(spans) <= len(SPARE_MARKS) and not any(mark in core.text for mark in SPARE_MARKS):
                marks = dict(zip(spans, SPARE_MARKS, strict=False))
                masked[core] = core.masked(marks), {ord(marks[span]): text for span, text in spans.items()}
            elif len(parts := split_at_pause(core.text)) > 1:
                halves[core] = [core.part(*cut) for cut in pairwise((0, len(parts[0]), len(core.text)))]
            else:
                found[core] = Outcome(core.text, (core.text,))
        if masked:
            outcomes = self.translate([passage for passage, _ in masked.values()], whole=whole)
            for (core, (_, typed)), outcome in zip(masked.items(), outcomes, strict=True):
                left = tuple(word.translate(typed) for word in outcome.untranslated)
                found[core] = Outcome(outcome.text.translate(typed), left)
        if halves:
            done = iter(self.translate([half for pair in halves.values() for half in pair], whole=False))
            found |= {core: join([next(done), next(done)]) for core in halves}
        return found

    def _match_ends(self, source: str, text: str, whole: bool) -> str:
        """The model likes to make a full sentence of every fragment, and now and then the reverse."""
        if source.endswith("...") and not text.endswith(("...", "…")):
            text = text.rstrip(". –-") + "..."
        elif source.endswith((".", "!", "?")) and not re.search(r"[.!?。！？؟।]\W*$", text):
            text += source[-1]
        if source[0].isupper() and text.partition(" ")[0].islower():
            text = text[0].upper() + text[1:]
        if not source.rstrip("\"')").endswith((".", "!", "?")):
            text = text.removesuffix(".")
        if not whole and source[0].islower() and (self._model.target != "de" or _SMALL_WORDS.match(text)):
            text = text[:1].lower() + text[1:]
        return text


def _has_words(core: Passage) -> bool:
    outside = (
        core.masked({(wish.start, wish.end): " " for wish in core.wishes if wish.exact})
        if core.wishes
        else core
    )
    return bool(re.search(r"[^\W\d_]", outside.text))
