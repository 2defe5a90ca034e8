"""What a study shows: for each picture, texts and the system that wrote each."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from limner.data.tables import read_records
from limner.errors import InputError

HUMAN, SOURCE, REFERENCE = "human", "source", "reference"
MAX_TEXT = 10_000  # characters
Texts = dict[str, list[str]]  # by system


def read_items(path: Path) -> dict[Path, Texts]:
    items: defaultdict[Path, Texts] = defaultdict(dict)
    for row in read_records(path, ["system"]):
        image, system, text = (row.cells.get(name, "") for name in ("image", "system", "text"))
        if row.error or not (image and system and text):
            raise InputError(row.error or f"{row.place}: an item needs an image, a system and a text")
        if "\0" in image:
            raise InputError(f"{row.place}: {image} is not a path")
        if len(text) > MAX_TEXT:
            raise InputError(f"{row.place}: the text is longer than the limit of {MAX_TEXT:,} characters")
        system = unicodedata.normalize("NFC", system)
        system = system.lower() if system.lower() in (HUMAN, SOURCE, REFERENCE) else system
        earlier = items[(path.parent / image).resolve()].setdefault(system, [])
        if earlier and system not in (SOURCE, REFERENCE):
            raise InputError(f"{row.place}: {system} already has a text for {image}")
        earlier.append(text)
    if not items:
        raise InputError(f"{path} has no items")
    systems = {system for texts in items.values() for system in texts}
    for picture, texts in items.items():
        for missing in sorted(systems - texts.keys()):
            raise InputError(
                f"{path}: {missing} has no text for {picture.name}, which would unbalance the study; "
                f"that picture has texts of {', '.join(texts)}"
            )
    return items
