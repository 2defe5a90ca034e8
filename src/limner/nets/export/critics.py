"""The poet's critics, for one draft at a time."""

from pathlib import Path

import torch

from limner.nets.poem_critics import PoemCritics
from limner.runtime.encoders import CRITICS_GRAPH


def export(base: Path, adapter: Path, out: Path) -> None:
    critics = PoemCritics.load(adapter).cpu()
    example = tuple(torch.zeros(1, int(critics.sizes[size])) for size in ("width", "width", "signs"))
    names = ["picture", "poem", "signs"]
    torch.onnx.export(critics, example, out / CRITICS_GRAPH, input_names=names, verbose=False)
