"""One sentence about a picture, from SmolVLM on a single tile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np
from PIL import Image

from limner.description.consensus import most_agreed
from limner.description.prompt import AFTER, BEFORE, END
from limner.description.sentence import SentenceRules, needs_wariness
from limner.errors import InputError, UsageError
from limner.photos.reading import Picture, picture_name, read_picture
from limner.runtime import catalogue
from limner.runtime.encoders import ImageEncoder
from limner.runtime.onnx_decoder import OnnxDecoder
from limner.runtime.sampling import Decoder, sample
from limner.runtime.store import prepare
from limner.runtime.tensors import Floats

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from limner.translation.translator import Translator

LANGUAGES = ("en", *catalogue.TARGETS)
MAX_SOURCES = 100
_READ_AT = 768
Sources = str | Sequence[str]


@dataclass(frozen=True)
class Description:
    text: str
    lang: str
    image: str | None = None


def caption(decoder: Decoder, tokenizer: "Tokenizer", picture: Floats) -> str:
    """`picture` is the picture encoder's output, [image tokens, width]."""
    before, after = (decoder.embed(tokenizer.encode(text).ids) for text in (BEFORE, AFTER))
    # A word shows what it is only when it ends, so the vetoes on words wait for a sentence that needs them.
    for wary in (False, True):
        rules = SentenceRules(tokenizer, tokenizer.encode(END).ids[0], wary=wary)
        for written in sample(decoder, np.concatenate([before, picture, after]), rules):
            if not needs_wariness(text := rules.text(written.tokens)):
                return text
    raise InputError("the model found no complete sentence for this picture")


class Describer:
    """`model` is a run, or a SmolVLM checkpoint by folder or hub name. Models load when first needed."""

    def __init__(self, model: catalogue.Model = None) -> None:
        self._build = catalogue.captioner(model)
        self._translators: dict[str, Translator] = {}

    @overload
    def describe(self, image: Picture, lang: str = "en", *, sources: Sources = ()) -> Description: ...
    @overload
    def describe(
        self, image: list[Picture], lang: str = "en", *, sources: Sources = ()
    ) -> list[Description]: ...
    def describe(
        self, image: Picture | list[Picture], lang: str = "en", *, sources: Sources = ()
    ) -> Description | list[Description]:
        """With `sources`, English descriptions of the picture, the result is made from them."""
        if isinstance(image, list | tuple):
            return [self.describe(each, lang, sources=sources) for each in image]
        return self.describe_in(image, [lang], sources=sources)[0]

    def describe_in(
        self, image: Picture, langs: Sequence[str], *, sources: Sources = ()
    ) -> list[Description]:
        """One description for each language, from one look at the picture."""
        langs = [lang.strip().lower() for lang in langs]
        for lang in set(langs) - set(LANGUAGES):
            raise UsageError(f"cannot describe in {lang!r}; the languages are {', '.join(LANGUAGES)}")
        given = [" ".join(text.split()) for text in ([sources] if isinstance(sources, str) else sources)]
        if given and (not all(given) or len(given) > MAX_SOURCES):
            raise UsageError(f"give 1 to {MAX_SOURCES} descriptions to start from, and no empty one")
        if given and set(langs) == {"en"}:
            raise UsageError(
                f"English descriptions are made into one in {' or '.join(LANGUAGES[1:])}; name which"
            )
        picture = read_picture(image, _READ_AT)  # first, so that a bad file starts no download
        english = given if len(given) == 1 else [*given, self._caption(picture)]
        texts = (self._translate(english, lang, picture) for lang in langs)
        chosen = (most_agreed(each[:-1], each[-1]) if len(each) > 1 else each[0] for each in texts)
        return [
            Description(text, lang, picture_name(image)) for text, lang in zip(chosen, langs, strict=True)
        ]

    def _caption(self, picture: Image.Image) -> str:
        eye, decoder = self._models
        return caption(decoder, decoder.tokenizer, eye(picture))

    @cached_property
    def _models(self) -> tuple[ImageEncoder, OnnxDecoder]:
        folder = prepare(self._build)
        return ImageEncoder(folder), OnnxDecoder(folder)

    def _translate(self, english: list[str], lang: str, picture: Image.Image) -> list[str]:
        if lang == "en":
            return english
        from limner.translation.translator import Translator  # English alone does not need CTranslate2

        if lang not in self._translators:
            self._translators[lang] = Translator(lang)
        return [each.text for each in self._translators[lang].translate(english, picture)]
