"""One sentence about a picture, from SmolVLM on a single tile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np
from PIL import Image

from limner.description.consensus import most_agreed
from limner.description.from_run import RunDescriber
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
from limner.runtime.trained import is_trained_translator

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from limner.translation.translator import Translator

LANGUAGES = ("en", *catalogue.TARGETS)
MAX_SOURCES = 100
READ_AT = 768
BATCH = 4
Sources = str | Sequence[str]


@dataclass(frozen=True)
class Description:
    text: str
    lang: str
    image: str | None = None


def captions(decoder: Decoder, tokenizer: Tokenizer, pictures: Sequence[Floats]) -> list[str | None]:
    """`pictures` are encoded, each [image tokens, width]. None where no sentence comes to an end."""
    before, after = (decoder.embed(tokenizer.encode(text).ids) for text in (BEFORE, AFTER))
    texts: list[str | None] = [None] * len(pictures)
    # A word shows what it is only when it ends, so the vetoes on words wait for a sentence that needs them.
    for wary in (False, True):
        if waiting := [number for number, text in enumerate(texts) if text is None]:
            rules = SentenceRules(tokenizer, tokenizer.encode(END).ids[0], wary=wary)
            prompts = np.stack([np.concatenate([before, pictures[number], after]) for number in waiting])
            for written in sample(decoder, prompts, rules):
                if not needs_wariness(text := rules.text(written.tokens)):
                    texts[waiting[written.prompt]] = text
    return texts


class Describer:
    """`model` is a run, or a SmolVLM checkpoint by folder or hub name. Models load when first needed.

    `trust_code` lets a run import a fusion from outside Limner.
    """

    def __init__(self, model: catalogue.Model = None, *, trust_code: bool = False) -> None:
        self._run = RunDescriber(model, trust_code) if model and is_trained_translator(model) else None
        self._build = catalogue.captioner(None if self._run else model)
        self._translators: dict[str, Translator] = {}

    def check(self, langs: Sequence[str | None], sources: Sources) -> tuple[list[str], list[str]]:
        """Both, tidied. No language means the model's own."""
        own = self._run.lang if self._run else "en"
        asked = [own if lang is None else lang.strip().lower() for lang in langs]
        given = [" ".join(text.split()) for text in ([sources] if isinstance(sources, str) else sources)]
        if given and (not all(given) or len(given) > MAX_SOURCES):
            raise UsageError(f"give 1 to {MAX_SOURCES} descriptions to start from, and no empty one")
        if self._run:
            self._run.check(asked, given)
            return asked, given
        for lang in set(asked) - set(LANGUAGES):
            raise UsageError(f"cannot describe in {lang!r}; the languages are {', '.join(LANGUAGES)}")
        if given and set(asked) == {"en"}:
            raise UsageError(
                f"English descriptions are made into one in {' or '.join(LANGUAGES[1:])}; name which"
            )
        return asked, given

    def label(self, lang: str) -> str:
        """Names the weights that describe in this language."""
        if self._run:
            return self._run.label
        return self._build.label + ("" if lang == "en" else f"+{catalogue.translator(lang)[0].label}")

    @overload
    def describe(self, image: Picture, lang: str | None = None, *, sources: Sources = ()) -> Description: ...
    @overload
    def describe(
        self, image: list[Picture], lang: str | None = None, *, sources: Sources = ()
    ) -> list[Description]: ...
    def describe(
        self, image: Picture | list[Picture], lang: str | None = None, *, sources: Sources = ()
    ) -> Description | list[Description]:
        """With `sources`, English descriptions of the picture, the result is made from them."""
        if isinstance(image, list | tuple):
            return self._describe(image, [lang], sources)
        return self.describe_in(image, [lang], sources=sources)[0]

    def describe_in(
        self, image: Picture, langs: Sequence[str | None], *, sources: Sources = ()
    ) -> list[Description]:
        """One description for each language, from one look at the picture."""
        return self._describe([image], langs, sources)

    def describe_each(
        self, pictures: Sequence[Image.Image], langs: Sequence[Sequence[str]], sources: Sequence[str] = ()
    ) -> list[dict[str, str] | InputError]:
        """Decoded pictures as one batch, each in its own languages. A failure gives its error instead."""
        if self._run:
            return self._run.describe_each(pictures, langs, sources)
        own: dict[int, str | None] = {}
        if len(sources) != 1 and (looked_at := [number for number, each in enumerate(langs) if each]):
            eye, decoder = self._models
            texts = captions(decoder, decoder.tokenizer, [eye(pictures[number]) for number in looked_at])
            own = dict(zip(looked_at, texts, strict=True))
        results: list[dict[str, str] | InputError] = []
        for number, picture in enumerate(pictures):
            try:
                if number in own and not own[number]:
                    raise InputError("the model found no complete sentence for this picture")
                english = [*sources, *filter(None, [own.get(number)])]
                results.append({lang: self._choose(english, lang, picture) for lang in langs[number]})
            except InputError as error:
                results.append(error)
        return results

    def translator(self, lang: str) -> Translator:
        from limner.translation.translator import Translator  # English alone does not need CTranslate2

        if lang not in self._translators:
            self._translators[lang] = Translator(lang)
        return self._translators[lang]

    def _describe(
        self, images: Sequence[Picture], asked: Sequence[str | None], sources: Sources
    ) -> list[Description]:
        langs, given = self.check(asked, sources)
        descriptions = []
        for start in range(0, len(images), BATCH):
            batch = images[start : start + BATCH]
            pictures = [read_picture(each, READ_AT) for each in batch]  # first: a bad file starts no download
            for image, texts in zip(
                batch, self.describe_each(pictures, [langs] * len(batch), given), strict=True
            ):
                if isinstance(texts, InputError):
                    raise texts
                descriptions += [Description(texts[lang], lang, picture_name(image)) for lang in langs]
        return descriptions

    def _choose(self, english: list[str], lang: str, picture: Image.Image) -> str:
        """The last of several sentences is the describer's own."""
        texts = (
            english if lang == "en" else [t.text for t in self.translator(lang).translate(english, picture)]
        )
        return most_agreed(texts[:-1], texts[-1]) if len(texts) > 1 else texts[0]

    @cached_property
    def _models(self) -> tuple[ImageEncoder, OnnxDecoder]:
        folder = prepare(self._build)
        return ImageEncoder(folder), OnnxDecoder(folder)
