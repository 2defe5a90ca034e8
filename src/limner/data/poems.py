"""Collections of poems: JSON Lines, a JSON list, a table with a `poem` column, or a folder of text files."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from limner.data.json_files import as_cells, as_text, require_objects
from limner.data.splits import find_pictures
from limner.data.tables import is_json_lines, read_table
from limner.data.text import read_lines
from limner.errors import InputError, suggestion

SPLITS = ("train", "val", "test")
_HELD_OUT = {"test": range(12), "val": range(12, 16)}  # of 100, for a file that has no splits


@dataclass(frozen=True)
class Entry:
    text: str
    place: str
    cells: Mapping[str, str]


def read_poems(path: Path, key: str = "poem") -> list[Entry]:
    return list(stream_poems(path, key))


def stream_poems(path: Path, key: str = "poem") -> Iterator[Entry]:
    """In the file's order, blank ones too; a folder's by name."""
    if path.is_dir():
        files = (
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in (".txt", ".md") and file.is_file()
        )
        visible = (
            file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        return (Entry(_tidy("".join(read_lines(file))), str(file), {"title": file.stem}) for file in visible)
    return _listed(path, key) if is_json_lines(path) else _tabled(path, key)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def _listed(path: Path, key: str) -> Iterator[Entry]:
    for place, record in require_objects(path, key):
        if key not in record:
            raise InputError(f"{place} has no {key}")
        yield Entry(_tidy(as_text(record[key])), place, as_cells(record))


def _tabled(path: Path, key: str) -> Iterator[Entry]:
    for row in read_table(read_lines(path), path, [key]):
        if row.error:
            raise InputError(row.error)
        yield Entry(_tidy(row.cells.get(key, "")), row.place, row.cells)


@dataclass(frozen=True)
class Illustrated:
    id: str
    text: str
    picture: Path


def find_pairs(data: Path, name: str = "multim_poem") -> Path:
    """The named folder or published file under `data`, or `data` itself if it holds the splits."""
    places = (data / name, data / f"{name}.json")
    return next(
        (place for place in places if place.exists()), data if any(data.glob("*.jsonl")) else data / name
    )


def read_illustrated(source: Path, split: str) -> list[Illustrated]:
    """From `SPLIT.jsonl` in a folder, or from MultiM-Poem as published, beside `images/ID.*`.

    The published file has no splits, so a poem's text decides its split. Lost pictures' poems are left out.
    """
    if source.is_dir():
        if not (path := source / f"{split}.jsonl").exists():
            names = [each.stem for each in source.glob("*.jsonl")]
            raise InputError(
                f"{source} has no {path.name}" + (f"; {suggestion(split, names)}" if names else "")
            )
        entries, folder = read_poems(path), source
    else:
        entries, folder = (
            [each for each in read_poems(source) if _split_of(each.text) == split],
            source.parent,
        )
    ids = [each.cells.get("id", str(number)) for number, each in enumerate(entries)]
    named = [folder / each.cells["image"] if each.cells.get("image") else None for each in entries]
    unnamed = ["" if path else name for path, name in zip(named, ids, strict=True)]
    found = find_pictures(unnamed, folder / "images") if any(unnamed) else named
    pairs = [
        Illustrated(name, each.text, picture)
        for name, each, own, other in zip(ids, entries, named, found, strict=True)
        if each.text and (picture := own or other) and picture.is_file()
    ]
    if not pairs:
        raise InputError(f"no poem of the split {split} in {source} has its picture")
    return pairs


def _split_of(text: str) -> str:
    share = zlib.crc32(text.encode()) % 100
    return next((name for name, shares in _HELD_OUT.items() if share in shares), "train")
