"""A user's glossary: English terms and what to call them, as CSV, TSV or JSON Lines."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from limner.data.tables import DELIMITERS, Row, cells_of, is_json_lines, read_records, read_rows, read_table
from limner.data.text import read_lines
from limner.errors import InputError

MAX_ENTRIES = 200_000
_SOURCE = ("source", "en", "english", "term", "englisch", "anglais")
_TARGET = ("target", "translation")
_LANGUAGES = {"de": ("de", "german", "deutsch"), "fr": ("fr", "french", "français")}


def read_glossary(path: Path, language: str) -> dict[str, str]:
    targets = (*_LANGUAGES.get(language, (language,)), *_TARGET)
    entries: dict[str, str] = {}
    for row in _rows(path):
        if row.error:
            raise InputError(row.error)
        source, target = (
            next((row.cells[n] for n in names if n in row.cells), "") for names in (_SOURCE, targets)
        )
        if not target and row.cells.keys() & set(itertools.chain(*_LANGUAGES.values())):
            continue  # a term that only another language has
        if not (source and target):
            raise InputError(
                f"{row.place}: a glossary row needs a term and its translation, "
                "alone or in columns named source and target"
            )
        if entries.setdefault(source, target) != target:
            raise InputError(f"{row.place}: {source} is already translated as {entries[source]}")
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"{path} has more than the limit of {MAX_ENTRIES:,} terms")
    if not entries:
        raise InputError(f"{path} has no terms for {language}: it needs the columns source and target")
    return entries


def _rows(path: Path) -> Iterator[Row]:
    if is_json_lines(path):
        return read_records(path, _SOURCE)
    lines, ahead = itertools.tee(read_lines(path))  # a pipe can be read only once
    top = [line for line in itertools.islice(ahead, 50) if line.strip()]
    # One known name is not enough for a header: "source" and "term" are also words to translate.
    targets = {*_TARGET, *itertools.chain(*_LANGUAGES.values())}
    for line, delimiter in itertools.product(top, DELIMITERS):
        cells = set(cells_of(line.lower(), delimiter))
        if (key := cells & set(_SOURCE)) and cells & targets:
            return read_table(lines, path, sorted(key))
    pairs = {each: sum(_is_pair(line, each) for line in top) for each in ("\t", ";", "|", "=", ",")}
    return read_rows(lines, path, max(pairs, key=pairs.__getitem__), ["source", "target"], 0)


def _is_pair(line: str, delimiter: str) -> bool:
    cells = cells_of(line, delimiter)
    return len(cells) > 1 and not any(cells[2:])
