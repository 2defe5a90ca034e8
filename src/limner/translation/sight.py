"""How strongly a picture shows a sense, and a sentence speaks of it, by SigLIP."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from PIL import Image

from limner.runtime import catalogue
from limner.runtime.encoders import SIGLIP_READ_AT, ImageEncoder, TextEncoder
from limner.runtime.store import prepare
from limner.runtime.tensors import Floats, load_tensors
from limner.translation.lexicon import Sense

READ_AT = SIGLIP_READ_AT
_ANYTHING = "thing"
View = Callable[[Sequence[Sense]], Floats]


class Sight:
    """SigLIP loads, and sees a picture, only once a sentence has a word in doubt."""

    def __init__(self) -> None:
        self._file = catalogue.sense_vectors()
        self._last: tuple[bytes, Floats] | None = None

    def view(self, picture: Image.Image) -> View:
        """Scores senses in standard deviations above what all senses score on this picture."""

        scores = cache(lambda: self._scores(picture))
        return lambda senses: scores()[self._rows(senses)]

    def lean(self, before: str, after: str, senses: Sequence[Sense]) -> Floats:
        """How far the text around a word draws a word that could be anything towards each sense."""
        drawn = self._reader(f"{before}{_ANYTHING}{after}") - self._anything
        return self._tensors["vectors"][self._rows(senses)] @ drawn

    def _scores(self, picture: Image.Image) -> Floats:
        key, last = hashlib.sha256(picture.tobytes()).digest(), self._last
        if last and last[0] == key:  # the same picture, for another language
            return last[1]
        raw = self._tensors["vectors"] @ self._eye(picture) - self._tensors["bias"]
        scores = np.asarray((raw - raw.mean()) / raw.std(), np.float32)
        self._last = key, scores
        return scores

    def _rows(self, senses: Sequence[Sense]) -> list[int]:
        return [self._places[sense.phrase] for sense in senses]

    @cached_property
    def _stored(self) -> tuple[dict[str, Floats], list[str]]:
        tensors, notes = load_tensors(self._file)
        return tensors, notes["phrases"]

    @property
    def _tensors(self) -> dict[str, Floats]:
        return self._stored[0]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {phrase: place for place, phrase in enumerate(self._stored[1])}

    @cached_property
    def _anything(self) -> Floats:
        return self._reader(_ANYTHING)

    @cached_property
    def _eye(self) -> ImageEncoder:
        return ImageEncoder(prepare(catalogue.siglip(self._file)))

    @cached_property
    def _reader(self) -> TextEncoder:
        return TextEncoder(prepare(catalogue.siglip(self._file)))


@cache
def shared_sight() -> Sight:
    """One for all languages."""
    return Sight()
