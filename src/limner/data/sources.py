"""The texts to translate, from plain text, JSON Lines, CSV or TSV."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from limner.data.text import parse_record, read_lines
from limner.errors import InputError

_HEADER_WITHIN = 50  # lines


@dataclass(frozen=True)
class Source:
    place: str
    text: str = ""
    image: str | None = None
    error: str | None = None


def plain_sources(lines: Iterable[str], name: str) -> Iterator[Source]:
    for number, line in enumerate(lines, 1):
        yield Source(f"{name}, line {number}", line.removesuffix("\n"))


def read_sources(path: Path) -> Iterator[Source]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_sources(path)
    if suffix in (".csv", ".tsv", ".tab"):
        return _table_sources(path)
    return plain_sources(read_lines(path), str(path))


def _json_sources(path: Path) -> Iterator[Source]:
    for line in plain_sources(read_lines(path), str(path)):
        if not line.text.strip():
            continue
        try:
            record = parse_record(line.text, line.place)
            if not isinstance(record.get("source"), str):
                raise InputError(f'{line.place}: no text under "source"')
        except InputError as error:
            yield Source(line.place, error=str(error))
        else:
            yield Source(line.place, record["source"], record.get("image"))


def _table_sources(path: Path) -> Iterator[Source]:
    lines = read_lines(path)
    above, delimiter, header = _find_header(lines, path)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    if delimiter == "\t":
        rows = _tab_rows(lines)  # type: ignore[assignment]
    number = above
    try:
        for number, row in enumerate(rows, above + 1):
            place, cells = f"{path}, row {number}", dict(zip(header, row, strict=False))
            if any(cell.strip() for cell in row[len(header) :]):
                yield Source(place, error=f"{place}: more cells than the header has; put the text in quotes")
            elif any(cell.strip() for cell in row):
                yield Source(place, cells.get("source", "").strip(), cells.get("image", "").strip() or None)
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}; check its quotation marks") from error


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


def _find_header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line with a `source` cell. The separator is the one that parts it into the most cells."""
    usual = "," if ".csv" in path.name.lower() else "\t"
    for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN), 1):
        readings = {
            delimiter: [
                cell.strip().lower()
                for cell in next(csv.reader([line[:9999]], delimiter=delimiter, skipinitialspace=True))
            ]
            for delimiter in (usual, ",", ";", "\t", "|")
        }
        if fitting := [delimiter for delimiter, cells in readings.items() if "source" in cells]:
            delimiter = max(fitting, key=lambda each: len(readings[each]))
            if readings[delimiter].count("source") > 1:
                raise InputError(f"{path} has more than one column named source")
            # With one column there is no separator, and a comma is just part of the text.
            return number, delimiter if len(readings[delimiter]) > 1 else "\t", readings[delimiter]
    raise InputError(f"{path} has no column named source")
