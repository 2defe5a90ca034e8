"""A text that belongs to a photo, and who wrote it."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

Field = Literal["caption", "alt", "poem"]
Origin = Literal["person", "translated", "generated"]
DEFAULT = "x-default"  # XMP's name for the text to show when no language is asked for, or known


class Slot(NamedTuple):
    field: Field
    lang: str


@dataclass(frozen=True)
class Entry:
    text: str
    origin: Origin = "person"
    model: str = ""  # empty unless Limner put it there, and nobody has edited it since
    source: str = ""  # the digest of the person's text that it copies, translates or was told to replace

    def stamp(self) -> str:
        return " ".join([digest(self.text), self.origin, self.source or "-", self.model])


Entries = dict[Slot, Entry]


def digest(text: str) -> str:
    """Programs change line ends and outer spaces without anyone having edited anything."""
    plain = "\n".join(line.strip() for line in text.strip().splitlines())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def recognise(text: str, stamps: list[str]) -> Entry:
    """Limner's own text if one of the stamps was made for it, and a person's otherwise."""
    for stamp in stamps:
        match stamp.split(" ", 3):
            case [made_for, "person" | "translated" | "generated" as origin, source, model]:
                if made_for == digest(text):
                    return Entry(text, origin, model, source.strip("-"))
    return Entry(text)
