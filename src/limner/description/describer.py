"""One sentence about a picture, from SmolVLM on a single tile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np

from limner.description.sentence import SentenceRules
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
_BEFORE = "<|im_start|>User:<fake_token_around_image><global-img>"
_END = "<end_of_utterance>"
_AFTER = f"<fake_token_around_image>Provide a one-sentence caption for the provided image.{_END}\nAssistant:"
_READ_AT = 768


@dataclass(frozen=True)
class Description:
    text: str
    lang: str
    image: str | None = None


def caption(decoder: Decoder, tokenizer: "Tokenizer", picture: Floats) -> str:
    """`picture` is the picture encoder's output, [image tokens, width]."""
    before, after = (decoder.embed(tokenizer.encode(text).ids) for text in (_BEFORE, _AFTER))
    rules = SentenceRules(tokenizer, tokenizer.encode(_END).ids[0])
    for written in sample(decoder, np.concatenate([before, picture, after]), rules):
        return rules.text(written.tokens)
    raise InputError("the model found no complete sentence for this picture")


class Describer:
    """`model` is another SmolVLM checkpoint, by folder or hub name. Models load when first needed."""

    def __init__(self, model: catalogue.Model = None) -> None:
        self._build = catalogue.captioner(model)
        self._translators: dict[str, Translator] = {}

    @overload
    def describe(self, image: Picture, lang: str = "en") -> Description: ...
    @overload
    def describe(self, image: list[Picture], lang: str = "en") -> list[Description]: ...
    def describe(self, image: Picture | list[Picture], lang: str = "en") -> Description | list[Description]:
        if isinstance(image, list | tuple):
            return [self.describe(each, lang) for each in image]
        return self.describe_in(image, [lang])[0]

    def describe_in(self, image: Picture, langs: Sequence[str]) -> list[Description]:
        """One description for each language, from one look at the picture."""
        langs = [lang.strip().lower() for lang in langs]
        for lang in set(langs) - set(LANGUAGES):
            raise UsageError(f"cannot describe in {lang!r}; the languages are {', '.join(LANGUAGES)}")
        picture = read_picture(image, _READ_AT)  # first, so that a bad file starts no download
        eye, decoder = self._models
        english = caption(decoder, decoder.tokenizer, eye(picture))
        return [Description(self._translate(english, lang), lang, picture_name(image)) for lang in langs]

    @cached_property
    def _models(self) -> tuple[ImageEncoder, OnnxDecoder]:
        folder = prepare(self._build)
        return ImageEncoder(folder), OnnxDecoder(folder)

    def _translate(self, english: str, lang: str) -> str:
        if lang == "en":
            return english
        from limner.translation.translator import Translator  # English alone does not need CTranslate2

        if lang not in self._translators:
            self._translators[lang] = Translator(lang)
        return self._translators[lang].translate(english).text
