"""The poems in a collection that best fit a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched, islice
from os import PathLike
from pathlib import Path
from typing import overload

import numpy as np

from limner.data.poems import stream_poems
from limner.errors import InputError, UsageError
from limner.photos.reading import Picture, picture_name, read_picture
from limner.poetry.coupling import Coupling
from limner.poetry.index import coupled, indexed
from limner.poetry.words import words
from limner.runtime import catalogue, runs
from limner.runtime.bases import cache_folder
from limner.runtime.encoders import SIGLIP_READ_AT, ImageEncoder, TextEncoder
from limner.runtime.files import fingerprint
from limner.runtime.store import INDEXES, prepare
from limner.runtime.tensors import Floats

TOP = 3
MAX_POEMS = 1_000_000
_PASSAGE, _PASSAGES = 48, 4  # words that SigLIP reads at once, and how many such a long poem gets


@dataclass(frozen=True)
class Match:
    index: int  # the poem's place in the collection, from 0
    text: str
    score: float


@dataclass(frozen=True)
class Matches:
    matches: tuple[Match, ...]  # the best first
    image: str | None = None

    @property
    def text(self) -> str:
        return self.matches[0].text


class Matcher:
    """`poems` are texts; or JSON Lines or CSV with a `poem` column, or a folder of text files.

    `model` is a run with its own embedding, such as one of `matcher`.
    """

    def __init__(self, poems: str | PathLike[str] | Sequence[str], model: catalogue.Model = None) -> None:
        files = catalogue.poet_files(model, "matcher")
        self._build, self._coupling_file = catalogue.clue_finder(files), files.get(runs.COUPLING)
        self._coupling = Coupling(self._coupling_file)
        if isinstance(poems, str | PathLike):
            entries = islice(stream_poems(Path(poems)), MAX_POEMS + 1)
            self._name, self._texts = str(Path(poems).resolve()), [entry.text for entry in entries]
        else:
            self._name, self._texts = fingerprint(list(poems)), list(poems)
        if len(self._texts) > MAX_POEMS:
            raise InputError(f"the collection has more than the limit of {MAX_POEMS:,} poems")
        # A poem that is there twice is offered once.
        firsts = {text: place for place, text in reversed(list(enumerate(self._texts))) if text.strip()}
        self._places = sorted(firsts.values())
        if not self._places:
            raise InputError(f"{poems if isinstance(poems, str | PathLike) else 'the list'} holds no poems")

    @overload
    def match(self, image: Picture, top: int = TOP) -> Matches: ...
    @overload
    def match(self, image: list[Picture], top: int = TOP) -> list[Matches]: ...
    def match(self, image: Picture | list[Picture], top: int = TOP) -> Matches | list[Matches]:
        if top < 1:
            raise UsageError(f"top must be 1 or more, not {top}")
        if isinstance(image, list | tuple):
            return [self.match(each, top) for each in image]
        photo = read_picture(image, SIGLIP_READ_AT)  # first, so that a bad file starts no download
        return Matches(self.search(self._eye(photo), top), picture_name(image))

    def search(self, picture: Floats, top: int) -> tuple[Match, ...]:
        scores = self._vectors @ self._coupling("pictures", picture)
        best = np.argpartition(-scores, min(top, len(scores)) - 1)[:top]
        ranked = sorted((-float(scores[row]), self._places[row]) for row in best)
        return tuple(Match(place, self._texts[place], round(-score, 4)) for score, place in ranked)

    def _encode(self, poem: str) -> Floats:
        passages = list(batched(words(poem), _PASSAGE, strict=False)) or [(poem,)]
        chosen = passages[:: -(-len(passages) // _PASSAGES)]
        total = sum(len(each) * self._reader(" ".join(each)) for each in chosen)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    @cached_property
    def _vectors(self) -> Floats:
        path = (
            cache_folder() / INDEXES / fingerprint(self._build.folder.name, self._name) / "index.safetensors"
        )
        texts = [self._texts[place] for place in self._places]
        if not self._coupling_file:
            return indexed(texts, self._encode, path)
        couple = partial(self._coupling, "poems")
        return coupled(texts, self._encode, path, couple, fingerprint(self._coupling_file))

    @cached_property
    def _eye(self) -> ImageEncoder:
        return ImageEncoder(prepare(self._build))

    @cached_property
    def _reader(self) -> TextEncoder:
        return TextEncoder(prepare(self._build))
