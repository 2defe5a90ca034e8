"""CSV rows whose cells a spreadsheet shows as text, and does not run."""

import csv
import io
import re
from collections.abc import Iterable

BOM = "\ufeff"  # without it, Excel misreads accents
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def csv_line(cells: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()


def as_written(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
