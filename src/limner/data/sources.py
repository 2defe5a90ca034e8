"""The texts to translate, from plain text, JSON Lines, CSV or TSV."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from limner.data.json_files import read_objects
from limner.data.tables import is_json_lines, read_table
from limner.data.text import read_lines
from limner.errors import InputError


@dataclass(frozen=True)
class Source:
    place: str
    text: str = ""
    image: str | None = None
    error: str | None = None


def plain_sources(lines: Iterable[str], name: str) -> Iterator[Source]:
    for number, line in enumerate(lines, 1):
        yield Source(f"{name}, line {number}", line.removesuffix("\n"))


def read_sources(path: Path) -> Iterator[Source]:
    if is_json_lines(path):
        return _json_sources(path)
    if Path(path.name.lower().removesuffix(".gz")).suffix in (".csv", ".tsv", ".tab"):
        return _table_sources(path)
    return plain_sources(read_lines(path), str(path))


def _json_sources(path: Path) -> Iterator[Source]:
    for place, record in read_objects(path, "source"):
        if isinstance(record, InputError):
            yield Source(place, error=str(record))
        elif not isinstance(record.get("source"), str):
            yield Source(place, error=f'{place}: no text under "source"')
        elif not isinstance(record.get("image") or "", str):
            yield Source(place, error=f'{place}: "image" is not a path')
        else:
            yield Source(place, record["source"], _beside(path, record.get("image")))


def _table_sources(path: Path) -> Iterator[Source]:
    for row in read_table(read_lines(path), path, ["source"]):
        image = _beside(path, row.cells.get("image"))
        yield Source(row.place, row.cells.get("source", ""), image, row.error)


def _beside(path: Path, image: str | None) -> str | None:
    return str(path.parent / image.strip()) if image and image.strip() else None
