"""SigLIP's vectors, moved by a trained linear map to where pictures lie near the poems that they inspire."""

from pathlib import Path
from typing import Literal

import numpy as np

from limner.runtime.tensors import Floats, load_tensors


class Coupling:
    """With no file, it leaves the vectors as they are."""

    def __init__(self, path: Path | None) -> None:
        self._tensors = load_tensors(path)[0] if path else {}

    def __call__(self, side: Literal["pictures", "poems"], vectors: Floats) -> Floats:
        if not self._tensors:
            return vectors
        centred = vectors - self._tensors[f"{side}.mean"]
        moved = centred + centred @ self._tensors[f"{side}.change"]
        return np.asarray(moved / np.linalg.norm(moved, axis=-1, keepdims=True), np.float32)
