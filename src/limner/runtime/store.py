"""The cache of prepared models: merged, exported and quantised once, then loaded without torch."""

import json
import logging
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from limner.errors import ModelError, one_line, require_utf8
from limner.runtime.bases import DOWNLOAD_MB, cache_folder, downloads_folder, is_downloaded, locate
from limner.runtime.files import fingerprint
from limner.runtime.integrity import damaged_downloads, is_intact, seal

log = logging.getLogger(__name__)
# By name, or else 1; raise one when its export changes.
EXPORT_FORMATS = {"translate-other": 2, "clues": 2, "describer": 2}
EXPLAINED = 3  # the exporting process's exit status once it has printed a message for the user
DOWNLOADS, FEATURES, INDEXES = "downloads", "features", "indexes"


def prepared_folder() -> Path:
    return cache_folder() / "prepared"


@dataclass(frozen=True)
class Build:
    """What goes into one prepared model."""

    name: str
    exporter: Literal["captioner", "causal", "critics", "siglip", "translator"]
    base: str
    adapter: Path | None = None

    @cached_property
    def folder(self) -> Path:
        base = locate(self.base)
        # Hashing a whole checkpoint at every start would cost more than the command itself.
        files = sorted(base.iterdir()) if isinstance(base, Path) else []
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()
        ]
        key = fingerprint(EXPORT_FORMATS.get(self.name, 1), self.exporter, str(base), stamps, self.adapter)
        return prepared_folder() / f"{self.name}-{key}"

    @property
    def label(self) -> str:
        """Names the weights in what they wrote, without giving away where they are kept."""
        base = Path(self.base.partition("@")[0]).name
        return f"{base}:{fingerprint(self.adapter)[:8]}" if self.adapter else base

    def is_ready(self) -> bool:
        return is_intact(self.folder)


def prepare(build: Build) -> Path:
    """The folder of a prepared model. Another process makes it, so torch never enters this one."""
    require_utf8(cache_folder())
    if not build.is_ready():
        fetching = build.base in DOWNLOAD_MB and not is_downloaded(build.base)
        size = f"downloading {DOWNLOAD_MB[build.base]} MB and " if fetching else ""
        cause = (
            f"The cached {build.name} is damaged" if build.folder.exists() else f"First use of {build.name}"
        )
        log.info("%s: %spreparing %s", cause, size, build.base.partition("@")[0])
        arguments = [build.name, build.exporter, build.base, str(build.adapter or "")]
        command = [sys.executable, "-P", "-m", "limner.nets.export", *arguments]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
        if child.returncode == EXPLAINED:
            raise ModelError(json.loads(child.stdout.splitlines()[-1]))
        if not build.is_ready():
            raise ModelError(
                f"preparing {build.name} ended with status {child.returncode}; it needs about 4 GB of memory"
            )
    return build.folder


def unloadable(folder: Path, error: Exception) -> ModelError:
    """For a prepared model that its runtime refuses."""
    name = folder.name.rpartition("-")[0]
    return ModelError(f"cannot load {folder} ({one_line(error)}); `limner models remove {name}` clears it")


def install(build: Build, export: Callable[[Path], None]) -> None:
    """Run `export` on an empty folder, which then enters the cache whole or not at all."""
    staging = prepared_folder() / f".{build.name}.partial"
    try:
        with _lock():
            if build.is_ready():
                return
            for leftover in (*prepared_folder().glob(".*.partial"), build.folder):
                shutil.rmtree(leftover, ignore_errors=True)
            # Or a damaged download would become a model that passes every check.
            _discard_downloads(
                downloads_folder() / f"models--{build.base.partition('@')[0].replace('/', '--')}"
            )
            staging.mkdir()
            try:
                export(staging)
                seal(staging)
                staging.rename(build.folder)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise ModelError(f"cannot prepare {build.name} in {cache_folder()}: {one_line(error)}") from error


def _lock() -> AbstractContextManager[object]:
    """One for all models: two exports at once would double the memory and finish no sooner."""
    from filelock import FileLock

    prepared_folder().mkdir(parents=True, exist_ok=True)
    return FileLock(prepared_folder() / ".lock")


def discard_damaged(name: str) -> None:
    """Read all of what `stored` lists, and delete what has changed, so that its next use makes it again."""
    for folder in stored(name) if name not in (FEATURES, INDEXES) else ():
        if name == DOWNLOADS:
            _discard_downloads(folder)
        elif not is_intact(folder, whole=True):
            log.warning("limner: %s was damaged, and is made again when needed", folder)
            with _lock():
                shutil.rmtree(folder)


def _discard_downloads(repository: Path) -> None:
    for link in damaged_downloads(repository):
        log.warning("limner: %s was damaged, and is downloaded again when needed", link)
        # The hidden file says that the snapshot is whole.
        for path in (*link.parent.glob(".*"), repository / "blobs" / link.resolve().name, link):
            path.unlink(missing_ok=True)


def stored(name: str) -> list[Path]:
    """Every version of a prepared model, or what another cache holds. Never a folder that is not ours."""
    if name == DOWNLOADS:
        # Weights that the hub client fetches by Xet lie in one marked folder, and the models link to them.
        shared = [mark.parent for mark in downloads_folder().glob("blobs/.huggingface-shared-blobs")]
        return [*sorted(downloads_folder().glob("models--*")), *shared]
    if name in (FEATURES, INDEXES):
        return sorted(p for p in (cache_folder() / name).glob("*") if re.fullmatch("[0-9a-f]{16}", p.name))
    return sorted(p for p in prepared_folder().glob("*") if re.fullmatch(rf"{name}-[0-9a-f]{{16}}", p.name))


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def remove(name: str) -> int:
    """Delete what `stored` lists, and return the bytes freed."""
    if not stored(name):
        return 0
    with _lock():
        freed = sum(map(size_of, stored(name)))
        for folder in (*stored(name), *prepared_folder().glob(".*.partial")):
            shutil.rmtree(folder)
    return freed
