"""Hashing and atomic writing, shared by the model store and training."""

import gzip
import hashlib
import io
import json
import os
import shutil
import zlib
from collections.abc import Buffer, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any

from limner.errors import ModelError, one_line
from limner.runtime.runs import DONE


def fingerprint(*parts: object) -> str:
    """A short key for settings and files. A path counts by what it holds, not by where it is."""
    text = json.dumps(parts, sort_keys=True, default=_contents)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _contents(path: Path) -> object:
    if path.is_dir():
        return {child.name: child for child in path.iterdir() if not child.name.startswith(".")}
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(pieces: Iterable[Buffer]) -> int:
    """Against accidents only, and several times as fast as a fingerprint."""
    return reduce(lambda total, piece: zlib.crc32(piece, total), pieces, 0)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write to; it becomes `path` in one step, or not at all.

    A link stays a link, and a file keeps its permissions and extended attributes.
    """
    path = path.resolve()
    partial = path.with_name(f".{fingerprint(path.name)}.partial")
    try:
        yield partial
        flush(partial)
        if path.exists():
            shutil.copystat(path, partial)
            os.utime(partial)
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)  # a full disk names no file, and nobody knows the hidden one
        raise
    finally:
        with suppress(OSError):  # on a read-only disk, it would hide the cause
            partial.unlink()


def read_json(path: Path) -> Any:
    """A file that Limner wrote as part of a model."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelError:
    cure = f"; to make it again, delete {DONE} beside it and repeat the run's `limner train` command"
    return ModelError(
        f"{path} is damaged or missing: {one_line(error)}" + cure * path.with_name(DONE).exists()
    )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Lines with their ends, gzipped if the name says so."""
    with replacing(path) as partial, partial.open("wb") as raw:
        packed = gzip.GzipFile("", "wb", 1, raw, mtime=0) if path.suffix == ".gz" else raw
        with io.TextIOWrapper(packed, encoding="utf-8", newline="\n") as file:
            file.writelines(lines)
