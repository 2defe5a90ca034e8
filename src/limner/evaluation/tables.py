"""Markdown tables that also line up in a terminal."""

from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]  # what `evaluate --json` prints on a line


def table(header: Sequence[str], rows: Sequence[Sequence[object]], notes: Sequence[str]) -> str:
    cells = [[" ".join(str(cell).split()).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths, strict=True)) for row in cells)
    return "\n".join([*(f"| {line} |" for line in lines), "", *notes])
