"""A system's poems for a split, as JSON Lines with `id` and `text`."""

import json
from collections.abc import Sequence
from pathlib import Path

from limner.data.poems import read_poems
from limner.errors import InputError
from limner.runtime.files import write_lines


def read_poem_outputs(path: Path, split: str, ids: Sequence[str]) -> list[str]:
    """In the order of `ids`, whatever the file's."""
    entries = read_poems(path, "text")
    texts = {each.cells.get("id"): each.text for each in entries}
    if len(entries) != len(ids):
        raise InputError(f"{path} has {len(entries)} poems but the split {split} has {len(ids)}")
    for missing in set(ids) - texts.keys():
        raise InputError(f"{path} has no poem with the id {missing}")
    return [texts[each] for each in ids]


def save_poem_outputs(path: Path, ids: Sequence[str], texts: Sequence[str]) -> None:
    """An id is written as a number, as MultiM-Poem has it, unless that would lose a leading zero."""
    names = (int(each) if each.isdecimal() and each[0] != "0" else each for each in ids)
    rows = ({"id": name, "text": text} for name, text in zip(names, texts, strict=True))
    write_lines(path, (json.dumps(row) + "\n" for row in rows))
