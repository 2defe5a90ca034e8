"""Text into another language, line for line and sentence for sentence, with a look at its picture."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

from PIL import Image

from limner.data.glossaries import read_glossary
from limner.errors import InputError, UsageError
from limner.photos.reading import Picture, picture_name, read_picture
from limner.runtime import catalogue
from limner.runtime.beam import check_width
from limner.runtime.store import prepare
from limner.runtime.trained import Candidate, is_trained_translator
from limner.runtime.translator_card import read_card
from limner.translation.attempts import Attempts, Outcome, join
from limner.translation.engine import Engine
from limner.translation.from_runs import RunTranslator
from limner.translation.glossary import Glossary
from limner.translation.planning import Line, Planner
from limner.translation.sentences import LONGEST
from limner.translation.sight import READ_AT, View, shared_sight
from limner.translation.wishes import Decision

BEAM = 4
BUILT_IN_BEAM = 1  # these two lose little by it
MAX_BEAM = 16
RUN_READ_AT = 224
MAX_LINE = 50_000  # characters
_LINE_BREAKS = re.compile(r"([\n\r\x0b\x0c\x85\u2028\u2029]+)")
_FROM_A_CORPUS = "a run trained from a corpus, such as one of cgru or phrase"
_TEXT_ONLY = "this model reads only the text, and cannot use an image"
Terms = str | Sequence[str]


@dataclass(frozen=True)
class Translation:
    text: str
    source: str
    lang: str
    image: str | None = None
    picture_decided: tuple[Decision, ...] = ()
    untranslated: tuple[str, ...] = ()  # words that the model failed on, and that stand in `text` as typed
    nbest: tuple[Candidate, ...] = ()  # if asked for: `text` and its rivals, with their scores


class Translator:
    """`model` is a run, a list of runs as an ensemble, or a Marian, NLLB or T5 checkpoint.

    `glossary` maps terms to their translations. `trust_code` lets a run import a fusion from outside Limner.
    """

    def __init__(
        self,
        to: str | None = None,
        model: catalogue.Model | list[str | Path] = None,
        *,
        beam: int | None = None,
        glossary: Mapping[str, str] | str | PathLike[str] | None = None,
        nbest: int | None = None,
        trust_code: bool = False,
    ) -> None:
        to = to and to.strip().lower()
        self.to: str
        self._run: RunTranslator | None = None
        if isinstance(model, list) or is_trained_translator(model):
            check_width("beam", beam)
            check_width("nbest", nbest)
            if glossary or not model:
                raise UsageError("this model cannot follow a glossary" if model else "the ensemble is empty")
            self._run = RunTranslator(model if isinstance(model, list) else [model], to, beam, trust_code)
            self.to, self._nbest = self._run.target, nbest
            return
        if nbest is not None:
            raise UsageError(f"nbest needs {_FROM_A_CORPUS}")
        if beam is not None and beam not in range(1, MAX_BEAM + 1):
            raise UsageError(f"beam must be 1 to {MAX_BEAM}, not {beam}")
        self._build, known = catalogue.translator(to, model)
        # A checkpoint tells its languages only once it is prepared.
        card = None if known else read_card(prepare(self._build))
        self.to = card.language(to) if card else str(known)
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
        if self._run:
            if keep:
                raise UsageError("this model cannot keep terms")
            return self._translate_by_run(self._run, texts, images)
        glossary = self._glossary.keeping([keep] if isinstance(keep, str) else keep)
        plans = [self._plan(each, glossary) for each in _read(texts, images, self._look)]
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

    def score(
        self,
        texts: Sequence[str],
        translations: Sequence[str],
        images: Sequence[Picture | None] | None = None,
    ) -> list[float]:
        """The log chance that a neural run gives each translation of its text."""
        if not self._run:
            raise UsageError(f"scoring needs {_FROM_A_CORPUS}")
        images = [None] * len(texts) if images is None else images
        if not len(texts) == len(translations) == len(images):
            raise UsageError(
                f"{len(translations)} translations and {len(images)} images for {len(texts)} texts"
            )
        if max(map(len, [*texts, *translations]), default=0) > 2 * LONGEST:
            raise InputError(f"a text to score is longer than the limit of {2 * LONGEST:,} characters")
        pictures = [None if image is None else self._read_for_run(image) for image in images]
        return self._run.score(texts, translations, pictures) if texts else []

    def _read_for_run(self, image: Picture) -> Image.Image:
        picture = read_picture(image, RUN_READ_AT)
        if not (self._run and self._run.system.looks):
            raise UsageError(_TEXT_ONLY)
        # As the backbones take it: a file's worth of whole photos would not fit in memory.
        return picture.resize((RUN_READ_AT, RUN_READ_AT), Image.Resampling.BICUBIC)

    def _translate_by_run(
        self, run: RunTranslator, texts: Sequence[str], images: Sequence[Picture | None]
    ) -> list[Translation | InputError]:
        read = list(_read(texts, images, self._read_for_run))
        usable = [each for each in read if not isinstance(each, InputError)]
        found = iter(
            run.translate([lines for lines, _ in usable], [each for _, each in usable], self._nbest or 1)
        )
        results: list[Translation | InputError] = []
        for each, text, image in zip(read, texts, images, strict=True):
            if isinstance(each, InputError):
                results.append(each)
                continue
            best, name = next(found), None if image is None else picture_name(image)
            results.append(
                Translation(best[0].text, text, self.to, name, nbest=tuple(best if self._nbest else ()))
            )
        return results

    def _plan(
        self, read: tuple[list[str], View | None] | InputError, glossary: Glossary
    ) -> list[Line] | InputError:
        if isinstance(read, InputError):
            return read
        try:
            return [self._planner.plan(line, glossary, read[1]) for line in read[0]]
        except InputError as error:
            return error

    def _look(self, image: Picture) -> View:
        picture = read_picture(image, READ_AT)  # first, so that a bad file starts no download
        if not self._planner.has_senses:
            raise UsageError(_TEXT_ONLY)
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


def _read[Seen](
    texts: Sequence[str], images: Sequence[Picture | None], look: Callable[[Picture], Seen]
) -> Iterator[tuple[list[str], Seen | None] | InputError]:
    """Each text's lines and line breaks, with its picture. Neighbours that share one look at it once."""
    last: tuple[Picture | None, Seen | None] = None, None
    for text, image in zip(texts, images, strict=True):
        try:
            lines = _LINE_BREAKS.split(text)
            if max(map(len, lines)) > MAX_LINE:
                raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
            if image is not last[0] and not (isinstance(image, str) and image == last[0]):
                last = image, None if image is None else look(image)
            yield lines, last[1]
        except InputError as error:
            yield error
