"""Whether the files in the cache still are what was written there."""

import hashlib
import json
import re
from functools import partial
from itertools import islice
from pathlib import Path

from limner.runtime.files import checksum, flush

_MANIFEST, _CHECKSUMS = "manifest.json", "checksums.json"
_SMALL = 5_000_000  # bytes; tokenizers and graphs are below it, and weights above
_BLOCK = 2**16


def seal(folder: Path) -> None:
    """Record what a prepared model holds."""

    def files() -> dict[str, Path]:
        return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}

    sums = {name: [_sum(path, whole=False), _sum(path, whole=True)] for name, path in files().items()}
    (folder / _CHECKSUMS).write_text(json.dumps(sums), encoding="utf-8")
    sizes = {name: path.stat().st_size for name, path in files().items()}
    (folder / _MANIFEST).write_text(json.dumps(sizes), encoding="utf-8")
    for path in files().values():
        flush(path)


def is_intact(folder: Path, *, whole: bool = False) -> bool:
    """All the weights would slow every start, so without `whole` only a large file's first block is read."""
    try:
        sizes = json.loads((folder / _MANIFEST).read_bytes())
        sums = json.loads((folder / _CHECKSUMS).read_bytes()) if _CHECKSUMS in sizes else {}
        return all((folder / name).stat().st_size == size for name, size in sizes.items()) and all(
            _sum(folder / name, whole) == each[whole] for name, each in sums.items()
        )
    except OSError, ValueError, TypeError, AttributeError:
        return False


def _sum(path: Path, whole: bool) -> int:
    blocks = None if whole or path.stat().st_size < _SMALL else 1
    with path.open("rb") as file:
        return checksum(islice(iter(partial(file.read, _BLOCK), b""), blocks))


def damaged_downloads(repository: Path) -> list[Path]:
    """The files of a hub model that are lost or changed. Each links to a blob that is named by its hash."""
    links = (path for path in sorted(repository.glob("snapshots/*/*")) if path.is_symlink())
    return [link for link in links if not _fits_name(link.resolve())]


def _fits_name(blob: Path) -> bool:
    if not blob.exists():
        return False
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", blob.name):
        return True
    # Small files have git's hash, and large ones a plain SHA-256.
    start = hashlib.sha1(b"blob %d\0" % blob.stat().st_size) if len(blob.name) == 40 else hashlib.sha256()
    with blob.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == blob.name
