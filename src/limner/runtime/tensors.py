"""Safetensors files with JSON notes, whose matrices may be stored as int8 with a scale for each row."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from limner.runtime.files import damaged, replacing

Floats = NDArray[np.float32]
_SCALE = ".scale"


def save_tensors(
    path: Path, tensors: Mapping[str, NDArray[Any]], notes: Mapping[str, Any], *, int8: bool = False
) -> None:
    stored = dict(tensors)
    for name, matrix in tensors.items():
        if int8 and matrix.ndim == 2:
            scale = np.abs(matrix).max(axis=1, keepdims=True).clip(min=1e-12) / 127
            stored[name] = np.rint(matrix / scale).astype(np.int8)
            stored[name + _SCALE] = scale.astype(np.float32)
    stored = {name: np.ascontiguousarray(tensor) for name, tensor in stored.items()}
    with replacing(path) as partial:
        partial.write_bytes(save(stored, metadata={"limner": json.dumps(notes, sort_keys=True)}))


def read_notes(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            return dict(json.loads((file.metadata() or {})["limner"]))
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise damaged(path, error) from error


def load_tensors(path: Path) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    notes = read_notes(path)
    tensors = load_file(path, backend="pread")  # a mapped file would be in memory beside its copy
    for name in [name for name in tensors if name + _SCALE in tensors]:
        tensors[name] = tensors[name] * tensors.pop(name + _SCALE)
    return tensors, notes
