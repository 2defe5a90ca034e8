"""A row of a results file as bytes: JSON Lines, or CSV in the layout that a spreadsheet last gave it."""

import csv
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, BinaryIO, get_args

from limner.data.spreadsheet import BOM, as_written, csv_line
from limner.data.tables import DELIMITERS, cells_of
from limner.photos.entries import Field

COLUMNS = ("image", "field", "lang", "text", "origin", "model", "source", "hash")
Record = dict[str, Any]  # COLUMNS, and whatever a person has added
_ENCODING = "utf-8", "surrogateescape"  # a file's name may be in no encoding at all


class Rows(ABC):
    header = b""  # what the file still lacks at its top
    line_end = b"\n"

    def next(self, file: BinaryIO) -> bytes:
        return file.readline()

    def parse(self, row: bytes) -> Record | None:
        """None for a header or an empty row. A ValueError says what is wrong with any other."""
        text = row.decode(*_ENCODING).removeprefix(BOM)
        if not text.strip("".join(DELIMITERS) + " \r\n") or (record := self._parse(text)) is None:
            return None
        for name in COLUMNS:
            if not isinstance(record.get(name), str):
                raise ValueError(f"it has no {name}")
        if not row.endswith(b"\n") and len(record["hash"]) != 16:
            raise ValueError("it is cut short")
        if record["field"] not in get_args(Field):
            raise ValueError(f"there is no field {record['field']!r}")
        if "\0" in record["image"]:
            raise ValueError("its image is not a path")
        record["text"].encode()  # or a caption with its accents lost would be copied into sidecars
        return record

    def format(self, record: Record) -> bytes:
        return self._format(record).encode(*_ENCODING)

    @abstractmethod
    def is_torn(self, last: bytes, previous: bytes) -> bool:
        """Whether a file's unreadable last row is the start of one that a kill or a full disk cut short."""

    @abstractmethod
    def _parse(self, text: str) -> Record | None: ...

    @abstractmethod
    def _format(self, record: Record) -> str: ...


class JsonRows(Rows):
    def is_torn(self, last: bytes, previous: bytes) -> bool:
        is_open = not (last.endswith(b"\n") or last.rstrip().endswith(b"}"))
        return is_open and b'{"image": '.startswith(last[:10])

    def _parse(self, text: str) -> Record:
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError("it is not JSON") from error
        return record if isinstance(record, dict) else {}

    def _format(self, record: Record) -> str:
        return json.dumps(record, ensure_ascii=False) + "\n"


class CsvRows(Rows):
    line_end = b"\r\n"

    def __init__(self) -> None:
        self.header = (BOM + csv_line(COLUMNS)).encode()
        self._columns: Sequence[str] = COLUMNS
        self._delimiter = ","

    def next(self, file: BinaryIO) -> bytes:
        lines = [file.readline()]
        quoted = lines[0].count(b'"') % 2  # an open quotation mark means a line break inside a cell
        while quoted and (more := file.readline()):
            lines.append(more)
            quoted ^= more.count(b'"') % 2
        return b"".join(lines)

    def is_torn(self, last: bytes, previous: bytes) -> bool:
        if self.header:
            return self.header.startswith(last)
        if b"\r\n" in last or not previous.endswith(b"\r\n"):
            return False
        start = last.decode(*_ENCODING).replace("\r", " ").replace("\n", " ")
        return len(cells_of(start, self._delimiter)) <= len(self._columns)

    def _parse(self, text: str) -> Record | None:
        try:
            if self.header:
                self._take_header(text)
                return None
            cells = next(csv.reader([text], delimiter=self._delimiter, strict=True))
        except csv.Error as error:
            raise ValueError("check its quotation marks and line ends") from error
        if len(cells) > len(self._columns):
            raise ValueError("it has more cells than the header")
        return dict(zip(self._columns, map(as_written, cells), strict=False))

    def _take_header(self, text: str) -> None:
        readings = {delimiter: cells_of(text.lower(), delimiter) for delimiter in DELIMITERS}
        delimiter = max(readings, key=lambda each: len(set(COLUMNS) & set(readings[each])))
        names = readings[delimiter]
        for name in COLUMNS:
            if names.count(name) != 1:
                raise ValueError(f"it needs one column named {name}")
        # A person's columns go by their place, since they may share a name or have none.
        self._columns = [name if name in COLUMNS else str(place) for place, name in enumerate(names)]
        self._delimiter, self.header = delimiter, b""

    def _format(self, record: Record) -> str:
        return csv_line((record.get(name, "") for name in self._columns), self._delimiter)
