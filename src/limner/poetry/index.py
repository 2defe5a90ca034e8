"""Poems' vectors, cached by their text, so that a changed collection costs only its changes."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock, FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from limner.errors import ModelError, one_line
from limner.runtime.files import checksum
from limner.runtime.tensors import Floats, load_tensors, save_tensors

log = logging.getLogger(__name__)
_SAVE_SECONDS = 120
_BLOCK = 4096  # rows coupled at once, since coupling makes several copies of them
Keys = NDArray[np.int64]


def indexed(texts: Sequence[str], encode: Callable[[str], Floats], path: Path) -> Floats:
    """[texts, width]. An interrupted indexing goes on from its last save."""
    keys = _keys(texts)
    stored, vectors = _load(path)
    if not np.array_equal(stored, keys):
        if np.isin(keys, stored).all():  # poems were only moved or taken out, which needs no writable cache
            vectors = _keep(path, _by_key(stored, vectors), keys)
        else:
            del vectors
            with _lock(path):
                vectors = _extend(path, keys, texts, encode)
    return vectors.astype(np.float32)


def coupled(
    texts: Sequence[str],
    encode: Callable[[str], Floats],
    path: Path,
    couple: Callable[[Floats], Floats],
    coupling: str,
) -> Floats:
    """`indexed` through `couple`. The result is kept beside the index, under the fingerprint `coupling`."""
    keys, own = _keys(texts), path.with_stem("coupled")
    stored, vectors = _load(own, coupling)
    if not np.array_equal(stored, keys):
        del vectors
        vectors = indexed(texts, encode, path)
        for start in range(0, len(vectors), _BLOCK):
            vectors[start : start + _BLOCK] = couple(vectors[start : start + _BLOCK])
        _save(own, keys, vectors, coupling)
    return vectors


def _keys(texts: Sequence[str]) -> Keys:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), np.int64)


def _by_key(keys: Keys, vectors: NDArray[Any]) -> dict[int, NDArray[Any]]:
    return dict(zip(keys.tolist(), vectors, strict=True))


def _extend(path: Path, keys: Keys, texts: Sequence[str], encode: Callable[[str], Floats]) -> NDArray[Any]:
    known = _by_key(*_load(path))  # another process may have added to it while this one waited
    missing = {key: text for key, text in zip(keys.tolist(), texts, strict=True) if key not in known}
    saved_at = time.monotonic()
    for key, text in tqdm(missing.items(), "Indexing poems", unit="poem", delay=2, mininterval=2):
        known[key] = encode(text).astype(np.float16)
        if time.monotonic() - saved_at > _SAVE_SECONDS:
            _keep(path, known, keys)
            saved_at = time.monotonic()
    return _keep(path, known, keys)


def _keep(path: Path, known: dict[int, NDArray[Any]], keys: Keys) -> NDArray[Any]:
    """Save only the collection's present poems, in its order, and return their vectors."""
    kept = [key for key in keys.tolist() if key in known]
    vectors = np.array([known[key] for key in kept])
    _save(path, np.array(kept, np.int64), vectors)
    return vectors


def _lock(path: Path) -> BaseFileLock:
    """A singleton, so that a save can take it again during indexing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_suffix(".lock"), is_singleton=True)


def _load(path: Path, coupling: str | None = None) -> tuple[Keys, NDArray[Any]]:
    """Nothing from a file that is missing, damaged, or made with another coupling."""
    nothing = np.empty(0, np.int64), np.empty(0)
    if not path.exists():
        return nothing
    try:
        stored, notes = load_tensors(path)
        actual = checksum([stored["keys"].data, stored["vectors"].data])
        intact = notes.get("checksum", actual) == actual  # an older index has none
    except ModelError, KeyError:
        intact = False
    if not intact:
        log.warning("limner: the index of these poems was damaged, and is made again")
        path.unlink(missing_ok=True)
        return nothing
    return (stored["keys"], stored["vectors"]) if notes.get("coupling") == coupling else nothing


def _save(path: Path, keys: Keys, vectors: NDArray[Any], coupling: str | None = None) -> None:
    notes = {"checksum": checksum([keys.data, vectors.data]), "coupling": coupling}
    try:
        with _lock(path):
            save_tensors(path, {"keys": keys, "vectors": vectors}, notes)
    except OSError as error:  # this time's matches do not depend on it
        log.warning("limner: cannot keep the index in %s: %s", path.parent, one_line(error))
