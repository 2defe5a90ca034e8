"""Picture and text encoders on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer

from limner.runtime.sessions import open_session
from limner.runtime.tensors import Floats

VISION, TEXT = "vision.onnx", "text.onnx"
CRITICS_GRAPH = "critics.onnx"
SIGLIP_READ_AT = 448  # twice what it sees, so that the final resize does the filtering


def pixels(image: Image.Image, side: int) -> Floats:
    """An RGB image squashed to a square, as SigLIP and SmolVLM were trained: [3, side, side] in -1..1."""
    square = image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.asarray(square, np.float32).transpose(2, 0, 1) / np.float32(127.5) - np.float32(1)


class SiglipTokens:
    """SigLIP reads its last position, so every text is padded to the length it was trained at."""

    def __init__(self, folder: Path, length: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id("</s>"))

    def __call__(self, texts: Sequence[str]) -> NDArray[np.int64]:
        return np.array([self._tokenizer.encode(" ".join(text.lower().split())).ids for text in texts])


class ImageEncoder:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / VISION)
        self.side: int = self._session.get_inputs()[0].shape[-1]

    def __call__(self, image: Image.Image) -> Floats:
        return np.asarray(self._session.run(None, {"input": pixels(image, self.side)[None]})[0][0])


class TextEncoder:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / TEXT)
        self._tokens = SiglipTokens(folder, self._session.get_inputs()[0].shape[-1])

    def __call__(self, text: str) -> Floats:
        return np.asarray(self._session.run(None, {"input": self._tokens([text])})[0][0])


class Critics:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / CRITICS_GRAPH)

    def __call__(self, picture: Floats, poem: Floats, signs: Sequence[int]) -> float:
        inputs = {"picture": picture[None], "poem": poem[None], "signs": np.array([signs], np.float32)}
        return float(self._session.run(None, inputs)[0][0])
