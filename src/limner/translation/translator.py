"""Text into another language, line for line and sentence for sentence, with a look at its picture."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

from limner.data.glossaries import read_glossary
from limner.errors import InputError, UsageError
from limner.photos.reading import Picture, picture_name, read_picture
from limner.runtime import catalogue
from limner.runtime.store import prepare
from limner.runtime.translator_card import read_card
from limner.translation.attempts import Attempts, Outcome, join
from limner.translation.engine import Engine
from limner.translation.glossary import Glossary
from limner.translation.planning import Line, Planner
from limner.translation.sight import READ_AT, View, shared_sight
from limner.translation.wishes import Decision

BEAM = 4
BUILT_IN_BEAM = 1  # these two lose little by it
MAX_BEAM = 16
MAX_LINE = 50_000  # characters
_LINE_BREAKS = re.compile(r"([\n\r\x0b\x0c\x85\u2028\u2029]+)")
Terms = str | Sequence[str]


@dataclass(frozen=True)
class Translation:
    text: str
    source: str
    lang: str
    image: str | None = None
    picture_decided: tuple[Decision, ...] = ()
    untranslated: tuple[str, ...] = ()  # words that the model failed on, and that stand in `text` as typed


class Translator:
    """`model` is a run, or a Marian, NLLB or T5 checkpoint. `glossary` maps terms to their translations."""

    def __init__(
        self,
        to: str | None = None,
        model: catalogue.Model = None,
        *,
        beam: int | None = None,
        glossary: Mapping[str, str] | str | PathLike[str] | None = None,
    ) -> None:
        if beam is not None and beam not in range(1, MAX_BEAM + 1):
            raise UsageError(f"beam must be 1 to {MAX_BEAM}, not {beam}")
        to = to and to.strip().lower()
        self._build, known = catalogue.translator(to, model)
        # A checkpoint tells its languages only once it is prepared.
        card = None if known else read_card(prepare(self._build))
        self.to: str = card.language(to) if card else str(known)
        self._beam = beam or (BEAM if model else BUILT_IN_BEAM)
        self._sight = shared_sight()
        if isinstance(glossary, str | PathLike):
            glossary = read_glossary(Path(glossary), self.to)
        if glossary and not self._engine.follows_hints:
            raise UsageError(f"{model} was not trained to follow a glossary")
        self._glossary = Glossary(self.to, glossary or {})

    @overload
    def translate(self, text: str, image: Picture | None = None, *, keep: Terms = ()) -> Translation: ...
    @overload
    def translate(
        self, text: list[str], image: Picture | Sequence[Picture | None] | None = None, *, keep: Terms = ()
    ) -> list[Translation]: ...
    def translate(
        self,
        text: str | list[str],
        image: Picture | Sequence[Picture | None] | None = None,
        *,
        keep: Terms = (),
    ) -> Translation | list[Translation]:
        """A list of texts takes one image for all, or one for each. Terms in `keep` come through as typed."""
        texts = [text] if isinstance(text, str) else text
        images: Any = image if isinstance(image, list | tuple) else [image] * len(texts)
        if len(images) != len(texts):
            raise UsageError(f"{len(images)} images for {len(texts)} texts")
        translations = []
        for result in self.translate_each(texts, images, keep=keep):
            if isinstance(result, InputError):
                raise result
            translations.append(result)
        return translations[0] if isinstance(text, str) else translations

    def translate_each(
        self, texts: Sequence[str], images: Sequence[Picture | None], *, keep: Terms = ()
    ) -> list[Translation | InputError]:
        """As `translate`, but a text or image that cannot be used gives its error in its place."""
        glossary = self._glossary.keeping([keep] if isinstance(keep, str) else keep)
        plans: list[list[Line] | InputError] = []
        last: tuple[Picture | None, View | None] = None, None
        for text, image in zip(texts, images, strict=True):
            try:
                lines = _LINE_BREAKS.split(text)
                if max(map(len, lines)) > MAX_LINE:
                    raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
                if image is not last[0] and not (isinstance(image, str) and image == last[0]):
                    last = image, None if image is None else self._look(image)
                plans.append([self._planner.plan(line, glossary, last[1]) for line in lines])
            except InputError as error:
                plans.append(error)
        passages = [
            each for plan in plans if isinstance(plan, list) for line in plan for each in line.passages
        ]
        done = iter(Attempts(self._engine, self._beam).translate(passages) if passages else ())
        return [
            plan
            if isinstance(plan, InputError)
            else self._assemble(plan, [[next(done) for _ in line.passages] for line in plan], text, image)
            for plan, text, image in zip(plans, texts, images, strict=True)
        ]

    def _look(self, image: Picture) -> View:
        picture = read_picture(image, READ_AT)  # first, so that a bad file starts no download
        if not self._planner.has_senses:
            raise UsageError("this model reads only the text, and cannot use an image")
        return self._sight.view(picture)

    def _assemble(
        self, lines: list[Line], outcomes: list[list[Outcome]], source: str, image: Picture | None
    ) -> Translation:
        text, untranslated, decided = "", list[str](), []
        for line, parts in zip(lines, outcomes, strict=True):
            whole = join(parts)
            text += line.protected.restore(whole.text)
            untranslated += map(line.protected.restore, whole.untranslated)
            for passage, part in zip(line.passages, parts, strict=True):
                decided += [w.decision for w in passage.wishes if w.decision and w.term.is_in(part.text)]
        name = None if image is None else picture_name(image)
        return Translation(text, source, self.to, name, tuple(decided), tuple(untranslated))

    @cached_property
    def _engine(self) -> Engine:
        return Engine(prepare(self._build), self.to)

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._engine, self._sight)
