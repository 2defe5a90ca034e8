"""Captioned pictures as Multi30k has them: a list of names, and caption files that line up with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from limner.data.text import read_lines
from limner.errors import InputError
from limner.photos.walking import walk


@dataclass(frozen=True)
class Captioned:
    picture: Path
    captions: tuple[str, ...]


def read_captioned(names: Path, captions: Sequence[Path], pictures: Path) -> list[Captioned]:
    """The listed pictures that are in the folder. A name matches by its stem, whatever the file's format."""
    listed, *columns = (_lines(path) for path in (names, *captions))
    for path, column in zip(captions, columns, strict=True):
        if len(column) != len(listed):
            raise InputError(f"{names} has {len(listed)} lines but {path} has {len(column)}")
    present = {Path(path).stem: Path(path) for path in walk(str(pictures))}
    found = [
        Captioned(present[stem], tuple(texts))
        for name, *texts in zip(listed, *columns, strict=True)
        if (stem := name if name in present else Path(name).stem) in present
    ]
    if not found:
        raise InputError(f"{pictures} holds none of the pictures that {names} lists")
    return found


def _lines(path: Path) -> list[str]:
    lines = [" ".join(line.split()) for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    return lines
