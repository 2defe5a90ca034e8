"""One JSON Lines or CSV file for a whole library, with a row for each photo, field and language."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path

from filelock import Timeout

from limner.errors import UsageError
from limner.library.locks import lock_for
from limner.library.result_rows import COLUMNS, CsvRows, JsonRows, Record, Rows
from limner.library.stores import Store
from limner.photos.entries import Entries, Entry, Slot, digest, recognise
from limner.photos.walking import located
from limner.runtime.files import replacing

log = logging.getLogger(__name__)


class ResultsFile(Store):
    """Rows are appended. Where a new one supersedes an old one, the old is taken out at the end."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".json"):
            raise UsageError(f"{path} must end in .jsonl or .csv")
        self._path, self._folder = path, path.absolute().parent.resolve()
        self._layout: Rows = CsvRows() if path.suffix.lower() == ".csv" else JsonRows()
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
        with self._turn:
            replaced = {offset: row for offset, row in self._records(photo).items() if _slot(row) in entries}
            earlier = {_slot(row): row for row in replaced.values()}  # for what a person has added to them
            rows = [
                self._layout.format(earlier.get(slot, {}) | _record(name, slot, entry))
                for slot, entry in entries.items()
            ]
            if (end := self._path.stat().st_size) != self._end:
                raise self._changed()
            try:
                with self._path.open("ab") as file:
                    file.write(b"".join(rows))
            except OSError:
                os.truncate(self._path, end)  # or the next rows would follow half of one
                raise
            self._end += sum(map(len, rows))
            self._superseded |= replaced.keys()
            self._rows.setdefault(_key(photo), []).extend(accumulate(map(len, rows[:-1]), initial=end))

    def _records(self, photo: Path) -> dict[int, Record]:
        found = {}
        for offset in self._rows.get(_key(photo), ()):
            try:
                with self._path.open("rb") as file:
                    file.seek(offset)
                    record = self._layout.parse(self._layout.next(file))
            except ValueError:
                record = None
            if not record or _key(self._folder / record["image"]) != _key(photo):
                raise self._changed()
            found[offset] = record
        return found

    def _changed(self) -> UsageError:
        return UsageError(f"{self._path} was changed by another program; run the command again")

    def _index(self) -> None:
        previous, line = b"", 1
        latest: dict[tuple[bytes, Slot], int] = {}
        with self._path.open("rb") as file:
            while row := self._layout.next(file):
                try:
                    record = self._layout.parse(row)
                except ValueError as error:
                    miscoded = isinstance(error, UnicodeError)
                    if not (miscoded or file.read(1)) and self._layout.is_torn(row, previous):
                        log.warning(
                            "limner: %s ends in an unfinished row, which is dropped: %r", self._path, row
                        )
                        return
                    cause = "it is not UTF-8" if miscoded else error
                    raise UsageError(
                        f"{self._path}, line {line}, is not as Limner writes it: {cause}; "
                        "mend it, or name a new file"
                    ) from error
                if record:
                    key = _key(self._folder / record["image"])
                    self._rows.setdefault(key, []).append(self._end)
                    if (earlier := latest.get((key, _slot(record)))) is not None:
                        self._superseded.add(earlier)
                    latest[key, _slot(record)] = self._end
                self._end, previous, line = file.tell(), row, line + row.count(b"\n")

    def _mend(self) -> None:
        with self._path.open("a+b") as file:
            file.truncate(0 if self._layout.header else self._end)
            file.seek(max(self._end - 1, 0))
            if header := self._layout.header:
                file.write(header)
                self._layout.parse(header)
            elif self._end and (last := file.read(1)) != b"\n":
                file.write(self._layout.line_end.removeprefix(last))
        self._end = self._path.stat().st_size

    def _compact(self) -> None:
        # After someone's edit, other rows stand at these offsets.
        if self._superseded and self._path.stat().st_size == self._end:
            with (
                self._turn,
                replacing(self._path) as partial,
                self._path.open("rb") as old,
                partial.open("wb") as new,
            ):
                while row := self._layout.next(old):
                    new.write(b"" if old.tell() - len(row) in self._superseded else row)


def _record(name: str, slot: Slot, entry: Entry) -> Record:
    cells = name, *slot, entry.text, entry.origin, entry.model, entry.source, digest(entry.text)
    return dict(zip(COLUMNS, cells, strict=True))


def _slot(record: Record) -> Slot:
    return Slot(record["field"], record["lang"])


def _key(photo: Path) -> bytes:
    return hashlib.blake2b(os.fsencode(located(photo)), digest_size=12).digest()
