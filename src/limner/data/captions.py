"""Captioned pictures as Multi30k has them: a list of names, and caption files that line up with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from limner.data.parallel import read_aligned
from limner.data.splits import find_pictures
from limner.errors import InputError


@dataclass(frozen=True)
class Captioned:
    picture: Path
    captions: tuple[str, ...]


def read_captioned(names: Path, captions: Sequence[Path], pictures: Path) -> list[Captioned]:
    """The listed pictures that are in the folder. A name matches by its stem, whatever the file's format."""
    listed, *columns = read_aligned([names, *captions])
    found = [
        Captioned(picture, tuple(texts))
        for picture, *texts in zip(find_pictures(listed, pictures), *columns, strict=True)
        if picture
    ]
    if not found:
        raise InputError(f"{pictures} holds none of the pictures that {names} lists")
    return found
