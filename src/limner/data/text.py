"""Text files as people save them: any line ends, UTF-8 or UTF-16, gzipped or not."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from limner.errors import InputError, one_line

MAX_LINE = 256_000_000  # characters; a JSON list may be one line, but a disk image must not fill the memory


def decode_lines(stream: io.BufferedReader | gzip.GzipFile, name: str) -> Iterator[str]:
    """Lines with their ends, as they arrive."""
    utf16 = stream.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff")
    try:
        text = io.TextIOWrapper(stream, encoding="utf-16" if utf16 else "utf-8-sig")
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise InputError(f"{name} has a line longer than the limit of {MAX_LINE:,} characters")
            yield line
    except UnicodeError as error:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from error


def read_lines(path: Path) -> Iterator[str]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield from decode_lines(file, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {one_line(error)}") from error


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        # To the parser, each line of JSON Lines is line 1.
        cause = one_line(error) if "\n" in text else one_line(error).replace("line 1 ", "")
        raise InputError(f"{place}: not JSON ({cause})") from error


def parse_record(line: str, place: str) -> dict[str, Any]:
    if not isinstance(record := parse_json(line.rstrip(), place), dict):
        raise InputError(f"{place}: not a JSON object")
    return as_record(record)


def as_record(parsed: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in parsed.items()}
