"""The pictures under a path."""

import os
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = frozenset(
    """.jpg .jpeg .jpe .jfif .mpo .png .apng .webp .avif .heic .heif .hif .gif .tif .tiff .bmp .jp2 .ppm .pgm
    .pbm .pnm""".split()
)


def walk(path: str) -> Iterator[str]:
    """A file as it is named; for a folder, the pictures in and below it by name, without hidden ones.

    A folder that cannot be listed is yielded itself, so that reading it reports why.
    """
    if not Path(path).is_dir():
        yield path
        return
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        yield path
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path)
        elif Path(entry.name).suffix.lower() in SUFFIXES and (entry.is_file() or entry.is_symlink()):
            yield entry.path
