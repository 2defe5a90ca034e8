"""Poems with their clues, as JSON Lines."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, PositiveInt, ValidationError, model_validator

from limner.data.json_files import require_objects
from limner.errors import InputError


class Lyric(BaseModel, frozen=True):
    poem: str = Field(min_length=1)
    objects: tuple[str, ...]
    scene: str | None = None
    mood: str | None = None
    about: str | None = None
    form: Literal["free", "haiku", "couplet", "quatrain"] = "free"
    senseless_line: PositiveInt | None = None  # in a judged draft, the first such, from 1

    @model_validator(mode="after")
    def _has_that_line(self) -> Self:
        if (self.senseless_line or 0) > len(self.lines):
            raise ValueError("senseless_line is past the poem's end")
        return self

    @property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.poem.splitlines() if line.strip()]

    def held_out(self, share: float) -> bool:
        """Decided by the text alone, so that adding poems never moves one across the split."""
        return zlib.crc32(self.poem.encode()) / 2**32 < share


def read_lyrics(paths: Iterable[Path]) -> list[Lyric]:
    lyrics = []
    for path in paths:
        for place, record in require_objects(path, "poem"):
            try:
                lyrics.append(Lyric.model_validate(record))
            except ValidationError as error:
                first = error.errors()[0]
                raise InputError(": ".join(map(str, (place, *first["loc"][:1], first["msg"])))) from error
    return lyrics
