"""Keeping two jobs on one machine out of each other's way, without leaving files among the photos."""

import tempfile
from pathlib import Path

from filelock import BaseFileLock, FileLock

from limner.runtime.files import fingerprint


def lock_for(path: Path) -> BaseFileLock:
    return FileLock(
        Path(tempfile.gettempdir()) / f"limner-{fingerprint(str(Path.home()), str(path.resolve()))}.lock"
    )
