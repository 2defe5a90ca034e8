"""The pictures under a path."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SUFFIXES = frozenset(
    """.jpg .jpeg .jpe .jfif .mpo .png .apng .webp .avif .heic .heif .hif .gif .tif .tiff .bmp .jp2
    .ppm .pgm .pbm .pnm""".split()
)
RAW_SUFFIXES = frozenset(
    """.3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2
    .rwl .sr2 .srf .srw .x3f""".split()
)
CARD = ".card.jpg"


def is_raw(path: str | Path) -> bool:
    return Path(path).suffix.lower() in RAW_SUFFIXES


def is_picture(name: str) -> bool:
    return (Path(name).suffix.lower() in SUFFIXES or is_raw(name)) and not name.endswith(CARD)


def located(photo: str | Path) -> Path:
    """One path for a photo, however its folder was named. A link to a photo is a photo of its own."""
    return Path(photo).absolute().parent.resolve() / Path(photo).name


def walk(path: str, passed_over: Callable[[str], object] = lambda _: None) -> Iterator[str]:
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
        if entry.name.startswith(".") or entry.name == "@eaDir":  # Synology's thumbnails
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, passed_over)
        elif is_picture(entry.name) and (entry.is_symlink() or entry.is_file()):  # a link may loop
            yield entry.path
        elif not entry.name.lower().endswith((".xmp", ".txt", CARD)):
            passed_over(entry.path)
