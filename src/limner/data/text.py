"""Text files as people save them: any line ends, UTF-8 or UTF-16, gzipped or not."""

import gzip
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from limner.errors import InputError, one_line


def decode_lines(stream: io.BufferedReader | gzip.GzipFile, name: str) -> Iterator[str]:
    """Lines with their ends, as they arrive."""
    utf16 = stream.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff")
    try:
        yield from io.TextIOWrapper(stream, encoding="utf-16" if utf16 else "utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from error


def read_lines(path: Path) -> Iterator[str]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from decode_lines(file, str(path))
    except (OSError, EOFError) as error:
        raise InputError(f"{path}: {one_line(error)}") from error


def parse_record(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError as error:
        raise InputError(f"{place}: not JSON ({one_line(error)})") from error
    if not isinstance(record, dict):
        raise InputError(f"{place}: not a JSON object")
    return {key.strip().lower(): value for key, value in record.items()}
