"""A poem for a picture: find its clues, write several drafts, keep the best."""

import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from limner.errors import UsageError
from limner.photos.reading import Picture, picture_name, read_picture
from limner.poetry.clues import Clues, Vocabulary
from limner.poetry.coupling import Coupling
from limner.poetry.from_run import RunPoet
from limner.poetry.phrases import KnownPhrases
from limner.poetry.ranking import merit, signs
from limner.poetry.request import Brief, Request
from limner.poetry.writer import Draft, Writer
from limner.runtime import catalogue, runs
from limner.runtime.bases import locate
from limner.runtime.encoders import SIGLIP_READ_AT, Critics, ImageEncoder, TextEncoder
from limner.runtime.onnx_decoder import OnnxDecoder
from limner.runtime.store import prepare
from limner.runtime.tensors import Floats, read_notes
from limner.runtime.trained import is_trained_poet, label_of, load_chat

CANDIDATES = 6
MAX_CANDIDATES = 32
MAX_COUNT = 100
READ_AT = SIGLIP_READ_AT


@dataclass(frozen=True)
class Poem:
    text: str
    clues: Clues
    seed: int
    image: str | None = None


class Options(TypedDict, total=False):
    clues: Clues | list[Clues] | None
    form: str
    lines: int | None
    width: int | None
    mood: str | None
    including: str | Sequence[str]
    avoid: str | Sequence[str]
    about: str | None
    candidates: int
    seed: int | None


def check_options(count: int, options: Options) -> Request:
    for name, value, limit in (
        ("count", count, MAX_COUNT),
        ("candidates", options.get("candidates", CANDIDATES), MAX_CANDIDATES),
    ):
        if value not in range(1, limit + 1):
            raise UsageError(f"{name} must be 1 to {limit}, not {value}")
    if (options.get("seed") or 0) < 0:
        raise UsageError(f"a seed is 0 or more, not {options['seed']}")
    rest: dict[str, Any] = {
        key: each for key, each in options.items() if key not in ("clues", "candidates", "seed")
    }
    return Request(**rest)


class Poet:
    """`model` is a run, or an instruction-tuned language model by folder or hub name.

    Models load, and if need be are prepared, when first needed.
    """

    def __init__(self, model: catalogue.Model = None) -> None:
        self._model, self._run = model, RunPoet(model) if model and is_trained_poet(model) else None
        self._chat = str(locate(str(model))) if model and not runs.is_run(model) else None
        self._files = catalogue.poet_files(None if self._run or self._chat else model)

    @property
    def label(self) -> str:
        """Names the weights that write."""
        if self._chat:
            return Path(self._chat.partition("@")[0]).name
        return (
            label_of(self._model) if self._run and self._model else catalogue.poem_writer(self._files).label
        )

    def check(self, count: int, options: Options) -> Request:
        request = check_options(count, options)
        if self._run:
            self._run.check(options)
        return request

    @overload
    def clues(self, image: Picture) -> Clues: ...
    @overload
    def clues(self, image: list[Picture]) -> list[Clues]: ...
    def clues(self, image: Picture | list[Picture]) -> Clues | list[Clues]:
        if isinstance(image, list | tuple):
            return [self.clues(each) for each in image]
        photo = read_picture(image, READ_AT)
        return (
            self._run.write(photo, range(0), None)[0]
            if self._run
            else self._vocabulary.clues(self._eye(photo))
        )

    @overload
    def write(self, image: Picture, *, count: None = None, **options: Unpack[Options]) -> Poem: ...
    @overload
    def write(self, image: Picture, *, count: int, **options: Unpack[Options]) -> list[Poem]: ...
    @overload
    def write(
        self, image: list[Picture], *, count: int | None = None, **options: Unpack[Options]
    ) -> list[Poem]: ...
    def write(
        self, image: Picture | list[Picture], *, count: int | None = None, **options: Unpack[Options]
    ) -> Poem | list[Poem]:
        """A poem for each image; with `count`, that many, from the seeds `seed`, `seed + 1` and so on."""
        images = image if isinstance(image, list | tuple) else [image]
        clues: Any = options.get("clues")
        if not isinstance(clues, list):
            clues = [clues] * len(images)
        elif len(clues) != len(images):
            raise UsageError(f"{len(clues)} sets of clues for {len(images)} images")
        poems = [
            poem
            for each, given in zip(images, clues, strict=True)
            for poem in self._write(each, 1 if count is None else count, given, options)
        ]
        return poems if images is image or count else poems[0]

    def _write(self, image: Picture, count: int, clues: Clues | None, options: Options) -> list[Poem]:
        request = self.check(count, options)
        candidates, seed = options.get("candidates", CANDIDATES), options.get("seed")
        seed = secrets.randbelow(10**6) if seed is None else seed
        photo = read_picture(image, READ_AT)  # first, so that a bad file starts no download
        if self._run:
            symbols, texts = self._run.write(photo, range(seed, seed + count), options.get("lines"))
            return [Poem(text, symbols, each, picture_name(image)) for each, text in enumerate(texts, seed)]
        writer = self._writer
        picture = self._eye(photo)
        clues = clues or self._vocabulary.clues(picture)
        poems = []
        for each in range(seed, seed + count):
            brief = request.brief(clues, each, self._forms)
            best = self._choose(writer.result().drafts(brief, candidates, each), picture, brief)
            poems.append(Poem(best.text, brief.clues, each, picture_name(image)))
        return poems

    def _choose(self, drafts: list[Draft], picture: Floats, brief: Brief) -> Draft:
        if len(drafts) == 1:
            return drafts[0]
        return max(drafts, key=lambda draft: self._merit(draft, picture, bool(brief.form or brief.width)))

    def _merit(self, draft: Draft, picture: Floats, shaped: bool) -> float:
        poem, praise = self._reader(draft.text), 0.0
        if self._critics:
            coupled = self._coupling("pictures", picture), self._coupling("poems", poem)
            praise = float(coupled[0] @ coupled[1]) + self._critics(*coupled, signs(draft.text))
        return merit(draft, float(poem @ picture), shaped, praise)

    @cached_property
    def _forms(self) -> list[str]:
        return [] if self._chat else list(read_notes(self._files[runs.ADAPTER]).get("forms", ()))

    @cached_property
    def _critics(self) -> Critics | None:
        return Critics(prepare(build)) if (build := catalogue.poem_critics(self._files)) else None

    @cached_property
    def _coupling(self) -> Coupling:
        return Coupling(self._files.get(runs.COUPLING))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._files[runs.CLUES])

    @cached_property
    def _eye(self) -> ImageEncoder:
        return ImageEncoder(prepare(catalogue.clue_finder(self._files)))

    @cached_property
    def _reader(self) -> TextEncoder:
        return TextEncoder(prepare(catalogue.clue_finder(self._files)))

    @cached_property
    def _writer(self) -> Future[Writer]:
        """It loads while the picture is being looked at."""
        known = KnownPhrases(self._files[runs.PHRASES])
        source = self._chat or prepare(catalogue.poem_writer(self._files))

        def load() -> Writer:
            if isinstance(source, str):
                chat = load_chat(source)
                return Writer(chat, chat.tokenizer, chat.end, known, chat.render)
            decoder = OnnxDecoder(source)
            return Writer(decoder, decoder.tokenizer, decoder.end, known)

        return ThreadPoolExecutor(1).submit(load)
