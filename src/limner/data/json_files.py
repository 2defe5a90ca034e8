"""JSON Lines, or the same records as one JSON list."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from limner.data.text import as_record, parse_json, parse_record, read_lines
from limner.errors import InputError

Record = dict[str, Any]


def read_objects(path: Path, key: str) -> Iterator[tuple[str, Record | InputError]]:
    """Each record's place, and the record or what is wrong with it. A list's bare text goes under `key`."""
    lines = enumerate(read_lines(path), 1)
    filled = (each for each in lines if each[1].strip())
    if not (first := next(filled, None)):
        return
    if first[1].lstrip().startswith("["):
        text = "\n" * (first[0] - 1) + first[1] + "".join(line for _, line in lines)
        for number, each in enumerate(parse_json(text, str(path)), 1):
            yield f"{path}, entry {number}", as_record(each if isinstance(each, dict) else {key: each})
        return
    for number, line in itertools.chain([first], filled):
        place = f"{path}, line {number}"
        try:
            yield place, parse_record(line, place)
        except InputError as error:
            yield place, error


def require_objects(path: Path, key: str) -> Iterator[tuple[str, Record]]:
    """For a file in which one bad record spoils the whole."""
    for place, record in read_objects(path, key):
        if isinstance(record, InputError):
            raise record
        yield place, record


def as_text(value: object) -> str:
    """A list is a text's lines. Half an emoji, which JSON can hold and no tokenizer can, becomes `?`."""
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode()


def as_cells(record: Record) -> dict[str, str]:
    """As a table's row. A file's name is no text, and may be in no encoding."""
    return {
        name: (value if name == "image" and isinstance(value, str) else as_text(value)).strip()
        for name, value in record.items()
    }
