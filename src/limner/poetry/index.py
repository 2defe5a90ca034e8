"""Poems' vectors, cached by their text, so that a changed collection costs only its changes."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from limner.errors import ModelError, one_line
from limner.runtime.files import checksum
from limner.runtime.tensors import Floats, load_tensors, save_tensors

log = logging.getLogger(__name__)
_SAVE_SECONDS = 120


def indexed(texts: Sequence[str], encode: Callable[[str], Floats], path: Path) -> Floats:
    """[texts, width]. An interrupted indexing goes on from its last save."""
    digests = b"".join(
        hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts
    )
    keys: list[int] = np.frombuffer(digests, np.int64).tolist()
    known = _load(path)
    if not known.keys() >= set(keys):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            known = _load(path)
            missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
            saved_at = time.monotonic()
            for key, text in tqdm(missing.items(), "Indexing poems", unit="poem", delay=2, mininterval=2):
                known[key] = encode(text).astype(np.float16)
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    _save(path, known, keys)
                    saved_at = time.monotonic()
            _save(path, known, keys)
    return np.array([known[key] for key in keys], np.float32)


def _load(path: Path) -> dict[int, np.ndarray]:
    if not path.exists():
        return {}
    try:
        stored, notes = load_tensors(path)
        actual = checksum([stored["keys"].data, stored["vectors"].data])
        intact = notes.get("checksum", actual) == actual  # an older index has none
    except ModelError, KeyError:
        intact = False
    if not intact:
        log.warning("limner: the index of these poems was damaged, and is made again")
        path.unlink(missing_ok=True)
        return {}
    return dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))


def _save(path: Path, known: dict[int, np.ndarray], keys: list[int]) -> None:
    """Only the collection's present poems."""
    kept = [key for key in dict.fromkeys(keys) if key in known]
    stored = {"keys": np.array(kept, np.int64), "vectors": np.array([known[key] for key in kept])}
    try:
        save_tensors(path, stored, {"checksum": checksum(each.data for each in stored.values())})
    except OSError as error:  # this time's matches do not depend on it
        log.warning("limner: cannot keep the index in %s: %s", path.parent, one_line(error))
