"""Attention maps, learning curves and the layer probe, as pictures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from limner.runtime.tensors import Floats

_COLUMNS = 6
_as_text = matplotlib.rc_context({"text.parse_math": False})  # a user's $ is no formula


@_as_text
def plot_word_attention(source: Sequence[str], output: Sequence[str], weights: Floats, path: Path) -> None:
    figure = Figure((2 + 0.3 * len(source), 1.5 + 0.3 * len(output)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(weights, cmap="Greys", vmin=0, vmax=1)
    axes.set_xticks(range(len(source)), source, rotation=90)
    axes.set_yticks(range(len(output)), output)
    figure.savefig(path)


@_as_text
def plot_picture_attention(picture: Image.Image, output: Sequence[str], weights: Floats, path: Path) -> None:
    """One panel a token, lit where the network looked. `weights` is [tokens, a square of regions]."""
    rows, side = -(-len(output) // _COLUMNS), round(weights.shape[1] ** 0.5)
    figure = Figure((1.8 * _COLUMNS, 2 * rows), layout="constrained")
    grid = weights.reshape(len(output), side if side**2 == weights.shape[1] else 1, -1)
    for place, (token, looks) in enumerate(zip(output, grid, strict=True), 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        axes.imshow(picture, extent=(0, 1, 0, 1))
        axes.imshow(looks, extent=(0, 1, 0, 1), cmap="gray", alpha=0.65, vmin=0, interpolation="bicubic")
        axes.set_title(token)
        axes.set_axis_off()
    figure.savefig(path)


@_as_text
def plot_curves(logs: Mapping[str, Path], path: Path) -> None:
    """One panel for each measure in some stages' `metrics.jsonl`, and one line for each stage."""
    rows = {
        name: list(map(json.loads, log.read_text(encoding="utf-8").splitlines()))
        for name, log in logs.items()
    }
    measures = list(dict.fromkeys(key for own in rows.values() for key in own[0] if key != "step"))
    figure = Figure((4.5 * len(measures), 3.5), layout="constrained")
    for axes, measure in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        for name, own in rows.items():
            if measure in own[0]:
                axes.plot([row["step"] for row in own], [row[measure] for row in own], ".-", label=name)
        axes.set(xlabel="update", ylabel=measure)
        axes.legend()
    figure.savefig(path)


def plot_probe(accuracy: Mapping[str, float], path: Path) -> None:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    axes.bar(list(accuracy), list(accuracy.values()), color=[f"C{name[3]}" for name in accuracy])
    axes.tick_params("x", rotation=90)
    axes.set(ylabel="scenes told apart (%)")
    figure.savefig(path)
