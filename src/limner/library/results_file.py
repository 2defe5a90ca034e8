"""One JSON Lines or CSV file for a whole library, with a row for each photo, field and language."""

import csv
import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from filelock import Timeout

from limner.data.spreadsheet import BOM, as_written, csv_line
from limner.errors import UsageError
from limner.library.locks import lock_for
from limner.library.stores import Store
from limner.photos.entries import Entries, Entry, Slot, digest, recognise
from limner.photos.walking import located
from limner.runtime.files import replacing

COLUMNS = ("image", "field", "lang", "text", "origin", "model", "source", "hash")
_HEADER = (BOM + csv_line(COLUMNS)).encode()
Record = dict[str, str]
_ENCODING = "utf-8", "surrogateescape"  # a file's name may be in no encoding at all


class ResultsFile(Store):
    """Rows are appended. Where a new one supersedes an old one, the old is taken out at the end."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".json"):
            raise UsageError(f"{path} must end in .jsonl or .csv")
        self._path, self._folder = path, path.absolute().parent.resolve()
        self._is_csv = path.suffix.lower() == ".csv"
        self._rows: dict[bytes, list[int]] = {}  # each photo's offsets
        self._superseded: set[int] = set()
        self._end = 0
        self._turn = threading.Lock()

    @contextmanager
    def opened(self, *, for_writing: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if for_writing:
                if not self._folder.is_dir():
                    raise UsageError(f"no such folder: {self._path.parent}")
                try:
                    stack.enter_context(lock_for(self._path).acquire(timeout=0))
                except Timeout as error:
                    raise UsageError(f"another process is writing {self._path}") from error
            if self._path.exists():
                self._index()
            if for_writing:
                self._mend()
                stack.callback(self._compact)
            yield

    def read(self, photo: Path) -> Entries:
        with self._turn:
            records = self._records(photo)
        return {
            _slot(row): recognise(
                row["text"], [" ".join([row["hash"], row["origin"], row["source"] or "-", row["model"]])]
            )
            for row in records.values()
        }

    def write(self, photo: Path, entries: Entries) -> None:
        # Like the image column of `translate --input`, a relative path starts from the file's folder.
        name = str(photo) if photo.is_absolute() else os.path.relpath(located(photo), self._folder)
        rows = [self._format(name, slot, entry) for slot, entry in entries.items()]
        with self._turn:
            replaced = {offset for offset, row in self._records(photo).items() if _slot(row) in entries}
            end = self._path.stat().st_size
            try:
                with self._path.open("ab") as file:
                    file.write(b"".join(rows))
            except OSError:
                os.truncate(self._path, end)  # or the next rows would follow half of one
                raise
            self._superseded |= replaced
            self._rows.setdefault(_key(photo), []).extend(accumulate(map(len, rows[:-1]), initial=end))

    def _format(self, name: str, slot: Slot, entry: Entry) -> bytes:
        cells = name, *slot, entry.text, entry.origin, entry.model, entry.source, digest(entry.text)
        as_json = json.dumps(dict(zip(COLUMNS, cells, strict=True)), ensure_ascii=False) + "\n"
        return (csv_line(cells) if self._is_csv else as_json).encode(*_ENCODING)

    def _records(self, photo: Path) -> dict[int, Record]:
        found = {}
        for offset in self._rows.get(_key(photo), ()):
            with self._path.open("rb") as file:
                file.seek(offset)
                found[offset] = self._parse(self._next_row(file))
        return found

    def _next_row(self, file: BinaryIO) -> bytes:
        row = file.readline()
        # An open quotation mark means a line break inside a cell.
        while self._is_csv and row.count(b'"') % 2 and (more := file.readline()):
            row += more
        return row

    def _parse(self, row: bytes) -> Record:
        text = row.decode(*_ENCODING).removeprefix(BOM)
        if self._is_csv:
            record = dict(zip(COLUMNS, map(as_written, next(csv.reader([text], strict=True))), strict=True))
        else:
            record = json.loads(text)
        is_header = tuple(record.values()) == COLUMNS if self._is_csv else False
        if not (
            all(isinstance(record[name], str) for name in COLUMNS)
            and (is_header or len(record["hash"]) == 16)
        ):
            raise ValueError
        return record

    def _index(self) -> None:
        previous = b""
        latest: dict[tuple[bytes, Slot], int] = {}
        with self._path.open("rb") as file:
            while row := self._next_row(file):
                offset = file.tell() - len(row)
                if row.strip(b", \r\n"):
                    try:
                        record = self._parse(row)
                    except (ValueError, LookupError, TypeError, csv.Error) as error:
                        if self._is_torn(row, offset, previous):
                            return
                        raise UsageError(
                            f"{self._path} is not as Limner writes it (byte {offset:,}); name a new file"
                        ) from error
                    if offset or not self._is_csv:
                        key = _key(self._folder / record["image"])
                        self._rows.setdefault(key, []).append(offset)
                        if (earlier := latest.get((key, _slot(record)))) is not None:
                            self._superseded.add(earlier)
                        latest[key, _slot(record)] = offset
                self._end, previous = file.tell(), row

    def _is_torn(self, row: bytes, offset: int, previous: bytes) -> bool:
        """Whether it is the start of a row of ours that a kill or a full disk cut short."""
        if self._is_csv and not offset:
            return _HEADER.startswith(row)
        if self._is_csv:
            return (
                previous.endswith(b"\r\n")
                and b"\r\n" not in row
                and offset + len(row) == self._path.stat().st_size
            )
        return (
            not row.endswith(b"\n") and b'{"image": '.startswith(row[:10]) and not row.rstrip().endswith(b"}")
        )

    def _mend(self) -> None:
        with self._path.open("a+b") as file:
            file.truncate(self._end)
            file.seek(max(self._end - 1, 0))
            if self._end and (last := file.read(1)) != b"\n":
                file.write(b"\r\n" if self._is_csv and last != b"\r" else b"\n")
            elif not self._end and self._is_csv:
                file.write(_HEADER)

    def _compact(self) -> None:
        if self._superseded:
            with (
                self._turn,
                replacing(self._path) as partial,
                self._path.open("rb") as old,
                partial.open("wb") as new,
            ):
                while row := self._next_row(old):
                    new.write(b"" if old.tell() - len(row) in self._superseded else row)


def _slot(record: Record) -> Slot:
    return Slot(record["field"], record["lang"])  # type: ignore[arg-type]


def _key(photo: Path) -> bytes:
    return hashlib.blake2b(os.fsencode(located(photo)), digest_size=12).digest()
