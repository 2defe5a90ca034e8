"""The models' part of a job. It can be sent to another machine, so it holds settings and no models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from PIL import Image

from limner.description import describer
from limner.errors import InputError
from limner.photos.entries import Field, Origin
from limner.poetry import poet
from limner.runtime import catalogue


@dataclass(frozen=True)
class Order:
    generate: tuple[str, ...]  # languages
    translate: tuple[str, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class Made:
    text: str
    lang: str
    origin: Origin
    model: str
    details: dict[str, Any] = field(default_factory=dict)


Result = list[Made] | InputError


@dataclass
class Work(ABC):
    model: str | None = None

    fields: ClassVar[tuple[Field, ...]]
    read_at: ClassVar[int]
    batch: ClassVar[int]

    @property
    def langs(self) -> tuple[str, ...]:
        return ("en",)

    @abstractmethod
    def make(self, pictures: Sequence[Image.Image], orders: Sequence[Order]) -> list[Result]: ...


@dataclass
class Poems(Work):
    count: int = 1
    options: poet.Options = field(default_factory=poet.Options)

    fields = ("poem",)
    read_at = poet.READ_AT
    batch = 1  # a poem's drafts are a batch already

    def __post_init__(self) -> None:
        checker = poet.Poet(self.model)  # not kept, since the work may be sent elsewhere
        checker.check(self.count, self.options)
        self._name = checker.label

    @cached_property
    def _poet(self) -> poet.Poet:
        return poet.Poet(self.model)

    def make(self, pictures: Sequence[Image.Image], orders: Sequence[Order]) -> list[Result]:
        return [self._write(picture) for picture in pictures]

    def _write(self, picture: Image.Image) -> Result:
        try:
            poems = self._poet.write(picture, count=self.count, **self.options)
        except InputError as error:
            return error
        return [
            Made(p.text, "en", "generated", self._name, {"clues": asdict(p.clues), "seed": p.seed})
            for p in poems
        ]


@dataclass
class Descriptions(Work):
    asked: tuple[str | None, ...] = (None,)  # languages; None is the model's own
    sources: tuple[str, ...] = ()
    trust_code: bool = False

    fields = ("caption", "alt")
    read_at = describer.READ_AT
    batch = describer.BATCH

    def __post_init__(self) -> None:
        checker = describer.Describer(self.model)  # not kept, since the work may be sent elsewhere
        langs, _ = checker.check(self.asked, self.sources)
        self._names = {lang: checker.label(lang) for lang in langs}

    @property
    def langs(self) -> tuple[str, ...]:
        return tuple(self._names)

    @cached_property
    def _describer(self) -> describer.Describer:
        return describer.Describer(self.model, trust_code=self.trust_code)

    def make(self, pictures: Sequence[Image.Image], orders: Sequence[Order]) -> list[Result]:
        wanted = [order.generate for order in orders]
        results: list[Result] = []
        for picture, order, texts in zip(
            pictures, orders, self._describer.describe_each(pictures, wanted, self.sources), strict=True
        ):
            try:
                if isinstance(texts, InputError):
                    raise texts
                made = [Made(text, lang, "generated", self._names[lang]) for lang, text in texts.items()]
                for lang in order.translate:
                    text = self._describer.translator(lang).translate(order.caption, picture).text
                    made.append(Made(text, lang, "translated", catalogue.translator(lang)[0].label))
                results.append(made)
            except InputError as error:
                results.append(error)
        return results
