"""English text into another language, line for line and sentence for sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

from limner.errors import InputError, UsageError
from limner.runtime import catalogue
from limner.runtime.store import prepare
from limner.translation.engine import Engine
from limner.translation.sentences import split_at_pause, split_sentences
from limner.translation.spans import MARKS, Protected

BEAM = 4
MAX_BEAM = 16
MAX_LINE = 50_000  # characters
_LINE_BREAKS = re.compile(r"([\n\r\x0b\x0c\x85\u2028\u2029]+)")
# What stands around a sentence and is no part of it: space, bullets, a trailing comma, emoji after the stop.
_EDGES = re.compile(
    rf"((?:[\s|•·*]|[-–—]\s)*)(.*?)((?:(?<=[.!?])[\s{MARKS}]*|(?<![\s,;:|•·–—-]))[\s,;:|•·–—-]*)", re.DOTALL
)
# German words that are no nouns, and so lose their capital in the middle of a sentence.
_SMALL_WORDS = re.compile(
    r"(?:Ein(?:e[mnrs]?)?|De[mnr]|Die|Das|Und|Aber|Oder|Während|Mit|In|Im|Auf|An|Am|Zwei|Mehrere)\b"
)


@dataclass(frozen=True)
class Translation:
    text: str
    source: str
    lang: str


def check_length(text: str) -> None:
    if len(text) > MAX_LINE and max(map(len, _LINE_BREAKS.split(text))) > MAX_LINE:
        raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")


class Translator:
    """`model` is the folder of a run, which knows its own language. It loads when first needed."""

    def __init__(self, to: str | None = None, model: catalogue.Model = None, *, beam: int = BEAM) -> None:
        if beam not in range(1, MAX_BEAM + 1):
            raise UsageError(f"beam must be 1 to {MAX_BEAM}, not {beam}")
        self._build, self.to = catalogue.translator(to and to.strip().lower(), model)
        self._beam = beam

    @overload
    def translate(self, text: str, image: None = None, *, keep: str | Sequence[str] = ()) -> Translation: ...
    @overload
    def translate(
        self, text: list[str], image: None = None, *, keep: str | Sequence[str] = ()
    ) -> list[Translation]: ...
    def translate(
        self, text: str | list[str], image: object = None, *, keep: str | Sequence[str] = ()
    ) -> Translation | list[Translation]:
        """Terms in `keep` come through as typed."""
        if image is not None:
            raise UsageError("this translator reads only the text, and cannot use an image")
        if isinstance(text, str):
            return self.translate([text], keep=keep)[0]
        terms = [term.strip() for term in ([keep] if isinstance(keep, str) else keep) if term.strip()]
        for each in text:
            check_length(each)
        texts = [
            [Protected(line, terms, self._engine.can_spell) for line in _LINE_BREAKS.split(each)]
            for each in text
        ]
        done = iter(
            self._translate_groups([split_sentences(line.text) for lines in texts for line in lines], True)
        )
        return [
            Translation("".join(line.restore("".join(next(done))) for line in lines), source, self.to)
            for lines, source in zip(texts, text, strict=True)
        ]

    @cached_property
    def _engine(self) -> Engine:
        return Engine(prepare(self._build), self.to)

    def _translate_groups(self, groups: list[list[str]], whole_sentences: bool) -> list[list[str]]:
        """All pieces go through the model together. One that fails is cut in two and tried again."""
        pieces = [_EDGES.fullmatch(piece).groups() for group in groups for piece in group]  # type: ignore[union-attr]
        cores = list(dict.fromkeys(core for _, core, _ in pieces if re.search(r"[^\W\d_]", core)))
        results = dict(
            zip(cores, self._engine.translate([_plain_case(core) for core in cores], self._beam), strict=True)
        )
        found = {
            core: self._match_ends(core, text, whole_sentences) for core, text in results.items() if text
        }
        halves = {
            core: parts for core in cores if core not in found and len(parts := split_at_pause(core)) > 1
        }
        if halves:
            found.update(
                zip(halves, map("".join, self._translate_groups(list(halves.values()), False)), strict=True)
            )
        # What is left has no letters, or is a single word that the model cannot translate.
        translated = iter(before + found.get(core, core) + after for before, core, after in pieces)
        return [[next(translated) for _ in group] for group in groups]

    def _match_ends(self, source: str, text: str, whole_sentence: bool) -> str:
        """The model likes to make a full sentence of every fragment."""
        if not source.rstrip("\"')").endswith((".", "!", "?")):
            text = text.removesuffix(".")
        if not whole_sentence and source[0].islower() and (self.to != "de" or _SMALL_WORDS.match(text)):
            text = text[:1].lower() + text[1:]
        return text


def _plain_case(sentence: str) -> str:
    """The model reads words in capitals as unknown names."""
    return (
        sentence.capitalize()
        if sentence.isupper() and len(re.findall(r"\b[A-Z]{2,}\b", sentence)) > 1
        else sentence
    )
