"""Inputs from the test splits, written to a scratch folder at a `scale` of 1 or 10."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from limner.data.captions import Captioned, read_captioned
from limner.data.parallel import read_pairs
from limner.data.poems import read_poems
from limner.photos.reading import read_picture
from limner.runtime.bases import downloads_folder
from limner.runtime.files import write_lines
from limner.runtime.store import prepared_folder

PIXELS = 1_200_000
SENTENCES = 10
POEMS = 10
PAIRS = 200


@dataclass(frozen=True)
class Input:
    seed: int = 0
    photo: Path | None = None
    texts: tuple[str, ...] = ()
    lines: Path | None = None  # the texts, as a file
    corpus: Path | None = None  # a file of poems, or a folder of sentence pairs


def camera_file(original: Path, path: Path, pixels: int, seed: int) -> None:
    """Enlarged to 4:3 and given a sensor's noise, so that it costs what a camera's file costs."""
    width = round((pixels * 4 / 3) ** 0.5)
    large = np.asarray(read_picture(original).resize((width, width * 3 // 4)), np.int16)
    noise = np.random.default_rng(seed).integers(-8, 9, large.shape, np.int16)
    Image.fromarray((large + noise).clip(0, 255).astype(np.uint8)).save(path, quality=92)


def described_pictures(data: Path) -> list[Captioned]:
    """Multi30k's pictured test images, each with five English descriptions and then five German ones."""
    task = data / "multi30k/data/task2"
    files = [task / f"raw/test_2016.{number}.{lang}.gz" for lang in ("en", "de") for number in range(1, 6)]
    return read_captioned(task / "image_splits/test_2016_images.txt", files, data / "multi30k/images")


def write_collection(path: Path, poems: Iterable[str]) -> Path:
    write_lines(path, (json.dumps({"poem": poem}) + "\n" for poem in poems))
    return path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is also the cache, with the real one's models, so that no index is found there or left behind."""
    with tempfile.TemporaryDirectory() as name:
        for models in (downloads_folder(), prepared_folder()):
            Path(name, models.name).symlink_to(models)
        with mock.patch.dict(os.environ, LIMNER_CACHE=name):
            yield Path(name)


class Inputs:
    """Each `number` gives another input."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self._data, self._scratch = data, scratch

    def nothing(self, number: int, scale: int) -> Input:
        return Input()

    def photo(self, number: int, scale: int) -> Input:
        if not (path := self._scratch / f"photo-{number}-{scale}.jpg").exists():
            camera_file(_take(self._pictures, number, 1)[0].picture, path, PIXELS * scale, number)
        return Input(number, path)

    def described(self, number: int, scale: int) -> Input:
        """A photo with its own five descriptions; the further ones are those of the next photos."""
        texts = [text for each in _take(self._pictures, number, scale) for text in each.captions[:5]]
        return self._with_texts(self.photo(number, scale), texts, f"described-{number}-{scale}")

    def sentences(self, number: int, scale: int) -> Input:
        start = SENTENCES * (11 * number + (scale > 1))  # none twice: the translator remembers its words
        pairs = _take(self._pairs("test_2017_flickr"), start, SENTENCES * scale)
        return self._with_texts(Input(), [source for source, _ in pairs], f"sentences-{number}-{scale}")

    def new_collection(self, number: int, scale: int) -> Input:
        poems = _take(read_poems(self._data / "multim_poem/test.jsonl"), POEMS * number, POEMS * scale)
        path = write_collection(
            self._scratch / f"poems-{number}-{scale}.jsonl", (each.text for each in poems)
        )
        return replace(self.photo(number, scale), corpus=path)

    def collection(self, number: int, scale: int) -> Input:
        return replace(self.photo(number, scale), corpus=self.new_collection(0, scale).corpus)

    def corpus(self, number: int, scale: int) -> Input:
        (folder := self._scratch / f"corpus-{number}-{scale}").mkdir(exist_ok=True)
        splits = {
            "train": ("train", PAIRS * scale),
            "val": ("val", SENTENCES),
            "test": ("test_2017_flickr", SENTENCES * scale),
        }
        for name, (split, count) in splits.items():
            sides = zip(*_take(self._pairs(split), count * number, count), strict=True)
            for lang, texts in zip(("en", "de"), sides, strict=True):
                write_lines(folder / f"{name}.{lang}", (text + "\n" for text in texts))
        return Input(corpus=folder)

    def _with_texts(self, given: Input, texts: list[str], name: str) -> Input:
        write_lines(path := self._scratch / f"{name}.txt", (text + "\n" for text in texts))
        return replace(given, texts=tuple(texts), lines=path)

    def _pairs(self, split: str) -> list[tuple[str, str]]:
        return read_pairs(self._data / "multi30k/data/task1/raw" / split, "en", "de")

    @cached_property
    def _pictures(self) -> list[Captioned]:
        return described_pictures(self._data)


def _take[Item](items: list[Item], start: int, count: int) -> list[Item]:
    return list(islice(cycle(items), start, start + count))
