"""A backbone's features for a set of pictures, extracted once into memory-mapped files that runs share."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from limner.runtime.bases import cache_folder, locate
from limner.runtime.files import fingerprint, flush, write_text
from limner.runtime.store import FEATURES

log = logging.getLogger(__name__)
Features = NDArray[np.floating]
_KINDS = ("regions", "pooled")


def cached_features(base: str, pictures: Sequence[Path]) -> tuple[Features, Features]:
    """Regions [pictures, regions, width] and pooled vectors [pictures, width]. It resumes if interrupted."""
    folder = cache_folder() / FEATURES / fingerprint(locate(base), pictures)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        count = folder / "count"
        done = int(count.read_text()) if count.exists() else 0
        if done < len(pictures):
            log.info("extracting the features of %d pictures into %s", len(pictures), folder)
            _extract(base, pictures, folder, done)
    regions, pooled = (np.load(folder / f"{kind}.npy", mmap_mode="r") for kind in _KINDS)
    return regions, pooled


def _extract(base: str, pictures: Sequence[Path], folder: Path, done: int) -> None:
    from limner.nets.backbones import Backbone  # transformers takes seconds to import

    backbone = Backbone(base)
    paths = [folder / f"{kind}.npy" for kind in _KINDS]
    arrays = [np.load(path, mmap_mode="r+") for path in paths] if done else []
    for images in backbone.read(pictures[done:]):
        found = backbone(images)
        arrays = arrays or [
            np.lib.format.open_memmap(path, "w+", np.float16, (len(pictures), *each.shape[1:]))
            for path, each in zip(paths, found, strict=True)
        ]
        for array, each in zip(arrays, found, strict=True):
            array[done : done + len(images)] = each.half().cpu().numpy()
        done += len(images)
        if done % 1024 == 0 or done == len(pictures):
            for path in paths:
                flush(path)
            write_text(folder / "count", str(done))
