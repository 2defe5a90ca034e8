"""A study in its SQLite file, pictures and all. Every answer is committed as it is given."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from limner.errors import InputError, UsageError, one_line
from limner.evaluation.studies.design import (
    CRITERIA,
    EXPERTS,
    OTHERS,
    SENTENCES_SHOWN,
    Design,
    lay_out,
    shows_picture,
)
from limner.evaluation.studies.items import SOURCE, Texts, read_items
from limner.photos.reading import read_picture, small_jpeg
from limner.runtime.files import replacing

FORMAT = 1
MAX_SENTENCE = 1000  # characters
_PICTURE = 1024  # pixels
_LEASE = 3600  # seconds after which an unanswered seat may go to someone else
_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    CREATE TABLE design (settings TEXT NOT NULL);
    CREATE TABLE pictures (id INTEGER PRIMARY KEY, name TEXT, texts TEXT, jpeg BLOB);
    CREATE TABLE raters (code TEXT PRIMARY KEY, kind TEXT NOT NULL);
    CREATE TABLE seen (rater TEXT, picture INTEGER, PRIMARY KEY (rater, picture));
    CREATE TABLE seats (
        id INTEGER PRIMARY KEY, picture INTEGER, turn INTEGER, systems TEXT, condition TEXT, kind TEXT,
        rater TEXT, given_at REAL, answer TEXT, answered_at REAL
    );
    CREATE INDEX seats_of_rater ON seats (rater, condition);
"""
_FREE_SEAT = """
    WITH taken AS (SELECT condition, count(*) AS times FROM seats WHERE rater = :rater GROUP BY 1)
    SELECT seats.* FROM seats LEFT JOIN taken USING (condition)
    WHERE answer IS NULL AND (rater IS NULL OR given_at < :stale) AND kind IN ('', :kind)
        AND picture NOT IN (SELECT picture FROM seen WHERE rater = :rater)
    ORDER BY rater IS NOT NULL, coalesce(times, 0), turn, id LIMIT 1
"""
Given = list[dict[str, int]] | int | str  # ratings for each poem, the chosen poem's place, or a sentence


@dataclass(frozen=True)
class Screen:
    """All that a rater is told. It names no system and no file."""

    seat: int
    answered: int
    condition: str
    has_picture: bool
    texts: list[str]


@dataclass(frozen=True)
class Answer:
    rater: str
    group: str
    picture: str
    texts: Texts
    systems: list[str]
    condition: str
    given: Any
    seconds: float


def create(path: Path, items: Path, design: Design) -> int:
    """Returns the number of seats."""
    if path.exists():
        raise UsageError(f"{path} exists, and may hold answers; name a new file")
    if not path.parent.is_dir():
        raise UsageError(f"no such folder: {path.parent}")
    pictures = read_items(items)
    seats = lay_out(design, len(pictures), sorted(next(iter(pictures.values()))))
    with _explained(path, "write"), replacing(path) as partial:
        partial.write_bytes(b"")
        with closing(sqlite3.connect(partial)) as database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO design VALUES (?)", [json.dumps(asdict(design))])
            for number, (picture, texts) in enumerate(pictures.items()):
                jpeg = small_jpeg(read_picture(picture, _PICTURE), _PICTURE)
                name = os.path.relpath(picture, items.parent.resolve()).encode(errors="replace").decode()
                database.execute(
                    "INSERT INTO pictures VALUES (?, ?, ?, ?)", [number, name, json.dumps(texts), jpeg]
                )
            database.executemany(
                "INSERT INTO seats (picture, turn, systems, condition, kind) VALUES (?, ?, ?, ?, ?)",
                [
                    (seat.picture, seat.turn, json.dumps(seat.systems), seat.condition, seat.group)
                    for seat in seats
                ],
            )
            database.commit()
    return len(seats)


class Study:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UsageError(f"no such study: {path}")
        self._path = path
        with self._open() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UsageError(f"{path} has study format {version}, which needs a newer Limner")
            self.design = Design(**json.loads(database.execute("SELECT settings FROM design").fetchone()[0]))

    def next_screen(self, rater: str, expert: bool) -> Screen | None:
        """The screen that a rater left open, or a new one. A rater's group is fixed by their first visit."""
        with self._open(writing=True) as database:
            database.execute(
                "INSERT OR IGNORE INTO raters VALUES (?, ?)", [rater, EXPERTS if expert else OTHERS]
            )
            kind = database.execute("SELECT kind FROM raters WHERE code = ?", [rater]).fetchone()[0]
            answered = database.execute(
                "SELECT count(answer) FROM seats WHERE rater = ?", [rater]
            ).fetchone()[0]
            seat = database.execute(
                "SELECT * FROM seats WHERE rater = ? AND answer IS NULL", [rater]
            ).fetchone()
            if not seat and answered != self.design.per_rater:
                seat = database.execute(
                    _FREE_SEAT, {"rater": rater, "kind": kind, "stale": time.time() - _LEASE}
                ).fetchone()
            if not seat:
                return None
            database.execute(
                "UPDATE seats SET rater = ?, given_at = ? WHERE id = ?", [rater, time.time(), seat["id"]]
            )
            database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", [rater, seat["picture"]])
            texts = json.loads(
                database.execute("SELECT texts FROM pictures WHERE id = ?", [seat["picture"]]).fetchone()[0]
            )
        shown = [texts[system][0] for system in json.loads(seat["systems"])]
        shown += texts.get(SOURCE, [])[: SENTENCES_SHOWN.get(seat["condition"], 0)]
        return Screen(seat["id"], answered, seat["condition"], shows_picture(seat["condition"]), shown)

    def picture(self, rater: str, seat: int) -> bytes:
        with self._open() as database:
            row = self._seat(database, rater, seat)
            if not shows_picture(row["condition"]):
                raise InputError("this item is judged without its picture")
            return bytes(
                database.execute("SELECT jpeg FROM pictures WHERE id = ?", [row["picture"]]).fetchone()[0]
            )

    def answer(self, rater: str, seat: int, given: Given) -> None:
        """The first answer stands, so that sending one twice does no harm."""
        with self._open(writing=True) as database:
            self._check(given, len(json.loads(self._seat(database, rater, seat)["systems"])))
            update = "UPDATE seats SET answer = ?, answered_at = ? WHERE id = ? AND answer IS NULL"
            database.execute(update, [json.dumps(given), time.time(), seat])

    def progress(self) -> tuple[int, int]:
        """Seats answered, and seats in all."""
        with self._open() as database:
            return tuple(database.execute("SELECT count(answer), count(*) FROM seats").fetchone())

    def answers(self) -> list[Answer]:
        query = """SELECT rater, raters.kind, name, texts, systems, condition, answer, answered_at - given_at
            FROM seats JOIN raters ON code = rater JOIN pictures ON pictures.id = picture
            WHERE answer IS NOT NULL ORDER BY answered_at"""
        with self._open() as database:
            return [
                Answer(
                    rater,
                    kind,
                    name,
                    json.loads(texts),
                    json.loads(systems),
                    condition,
                    json.loads(given),
                    seconds,
                )
                for rater, kind, name, texts, systems, condition, given, seconds in database.execute(query)
            ]

    def _check(self, given: Given, poems: int) -> None:
        if criteria := CRITERIA.get(self.design.task):
            complete = isinstance(given, list) and [set(each) for each in given] == [set(criteria)] * poems
            if not (
                isinstance(given, list)
                and complete
                and all(0 <= n <= 10 for each in given for n in each.values())
            ):
                raise InputError(f"give each poem 0 to 10 for {', '.join(criteria)}")
        elif self.design.task == "turing":
            if given not in (0, 1):
                raise InputError("choose one of the two poems")
        elif not (isinstance(given, str) and 0 < len(given.strip()) <= MAX_SENTENCE):
            raise InputError(f"write a sentence of up to {MAX_SENTENCE:,} characters")

    def _seat(self, database: sqlite3.Connection, rater: str, seat: int) -> Any:
        if not (
            row := database.execute(
                "SELECT * FROM seats WHERE id = ? AND rater = ?", [seat, rater]
            ).fetchone()
        ):
            raise InputError(
                "this item waited over an hour and has gone to someone else; reload for the next"
            )
        return row

    @contextmanager
    def _open(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        with (
            _explained(self._path, "use"),
            closing(sqlite3.connect(self._path, timeout=30)) as database,
            database,
        ):
            database.row_factory = sqlite3.Row
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield database


@contextmanager
def _explained(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:  # SQLite does not check what its cells hold
        raise InputError(f"cannot {verb} the study {path.name}: {one_line(error)}") from error
