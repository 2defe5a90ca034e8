"""CSV and TSV as spreadsheets and scripts save them."""

import csv
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from limner.data.json_files import as_cells, require_objects
from limner.data.text import read_lines
from limner.errors import InputError

_HEADER_WITHIN = 50  # lines
DELIMITERS = (",", ";", "\t", "|")


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str] = field(default_factory=dict)  # by the header's names, in lower case
    error: str | None = None


def is_json_lines(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in (".jsonl", ".ndjson", ".json")


def read_records(path: Path, key: Collection[str]) -> Iterator[Row]:
    """A table's rows, or the objects of a JSON file with their values as text."""
    if is_json_lines(path):
        return (Row(place, as_cells(record)) for place, record in require_objects(path, next(iter(key))))
    return read_table(read_lines(path), path, key)


def read_table(lines: Iterator[str], path: Path, key: Collection[str]) -> Iterator[Row]:
    """The rows below the header, which is the first line with a cell that `key` names."""
    above, delimiter, header = _find_header(lines, path, key)
    yield from read_rows(lines, path, delimiter, header, above)


def read_rows(
    lines: Iterator[str], path: Path, delimiter: str, header: list[str], above: int
) -> Iterator[Row]:
    rows: Iterator[list[str]] = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    if delimiter == "\t":
        rows = _tab_rows(lines)
    number = above
    try:
        for number, row in enumerate(rows, above + 1):
            place, cells = f"{path}, row {number}", [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                yield Row(place, error=f"{place}: more cells than the header has; put the text in quotes")
            elif any(cells):
                yield Row(place, dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        too_long = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
        cause = too_long if "field limit" in str(error) else error
        raise InputError(f"{path}, row {number + 1}: {cause}; check its quotation marks") from error


def cells_of(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip() for cell in next(csv.reader([line[:9999]], delimiter=delimiter, skipinitialspace=True))
    ]


def _tab_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    """Spreadsheets quote TSV cells and scripts do not, so a quotation mark may be either syntax or text."""
    for line in lines:
        while _opens_quoted_cell(line) and (more := next(lines, None)) is not None:
            line += more
        try:
            yield next(csv.reader([line], delimiter="\t", strict=True))
        except csv.Error:
            if "\n" in line.rstrip("\n"):
                raise
            yield line.rstrip("\n").split("\t")


def _opens_quoted_cell(line: str) -> bool:
    cell = line.rpartition("\t")[2]
    return (
        cell.startswith('"') and '"' not in cell[1:].replace('""', "") and len(cell) < csv.field_size_limit()
    )


def _find_header(lines: Iterator[str], path: Path, key: Collection[str]) -> tuple[int, str, list[str]]:
    """The separator is the one that parts the header into the most cells."""
    usual = "," if ".csv" in path.name.lower() else "\t"
    for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN), 1):
        readings = {delimiter: cells_of(line.lower(), delimiter) for delimiter in (usual, *DELIMITERS)}
        if fitting := [delimiter for delimiter, cells in readings.items() if set(key) & set(cells)]:
            delimiter = max(fitting, key=lambda each: len(readings[each]))
            for name in key:
                if readings[delimiter].count(name) > 1:
                    raise InputError(f"{path} has more than one column named {name}")
            # With one column there is no separator, and a comma is just part of the text.
            return number, delimiter if len(readings[delimiter]) > 1 else "\t", readings[delimiter]
    raise InputError(f"{path} has no column named {next(iter(key))}")
