"""Which file beside a photo is its own. `a.jpg.xmp` always is; `a.xmp` may be another photo's."""

import os
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from limner.photos.walking import is_picture, is_raw


class Neighbours:
    """Lists each folder once, so it is for one job."""

    def __init__(self) -> None:
        self._listing = lru_cache(maxsize=32)(_list)

    def namesakes(self, photo: Path) -> list[str]:
        """The other pictures whose names differ only in their ending."""
        return [
            name
            for name in self._listing(photo.parent)[photo.stem]
            if is_picture(name) and name != photo.name
        ]

    def existing(self, folder: Path, stem: str, suffix: str) -> Path | None:
        """The file with this name, in whatever case its ending is."""
        names = [
            stem + suffix,
            *(n for n in self._listing(folder).get(stem, ()) if n.lower().endswith(suffix)),
        ]
        return next((folder / name for name in names if (folder / name).is_file()), None)

    def owns_stem(self, photo: Path) -> bool:
        """Beside its JPEG, a RAW file has the short name, as in Lightroom."""
        others = self.namesakes(photo)
        return not any(map(is_raw, others)) if is_raw(photo) else not others


def _list(folder: Path) -> defaultdict[str, list[str]]:
    by_stem: defaultdict[str, list[str]] = defaultdict(list)
    with os.scandir(folder) as entries:
        for entry in entries:
            by_stem[Path(entry.name).stem].append(entry.name)
    return by_stem
