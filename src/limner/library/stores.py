"""The places in and beside a photo where its texts are kept."""

import json
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from limner.data.text import read_lines
from limner.errors import InputError
from limner.photos.cards import make_card
from limner.photos.embedded import Embedded, read_embedded
from limner.photos.entries import DEFAULT, Entries, Entry, Slot, recognise
from limner.photos.exiftool import WRITABLE, embed
from limner.photos.filler import is_filler
from limner.photos.sidecars import Neighbours
from limner.photos.walking import CARD, is_raw
from limner.photos.xmp import Packet, clean
from limner.runtime.files import replacing, write_text

MAX_SIDECAR = 64_000_000  # bytes; develop settings with masks run to several megabytes
MAX_TEXT = 100_000
_LONGEST_CAPTION = 4000


class Store(ABC):
    is_xmp = False  # then it has room for alt text, any language, and a default text

    @abstractmethod
    def read(self, photo: Path) -> Entries: ...

    @abstractmethod
    def write(self, photo: Path, entries: Entries) -> None:
        """Add these, whole or not at all, and keep the rest."""


def _without_filler(entries: Entries, photo: Path, camera: tuple[str, ...] = ()) -> Entries:
    return {
        slot: each for slot, each in entries.items() if each.model or not is_filler(each.text, photo, camera)
    }


def _checked(path: Path, limit: int) -> Path:
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    return path


class XmpSidecars(Store):
    is_xmp = True

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours

    def read(self, photo: Path) -> Entries:
        return _without_filler(_packet(self._path(photo)).entries(), photo)

    def write(self, photo: Path, entries: Entries) -> None:
        path = self._path(photo)
        packet = _packet(path)
        packet.put(entries)
        with replacing(path) as partial:
            partial.write_bytes(packet.to_bytes())

    def _path(self, photo: Path) -> Path:
        near = self._neighbours
        if long := near.existing(photo.parent, photo.name, ".xmp"):
            return long
        short, others = near.existing(photo.parent, photo.stem, ".xmp"), near.namesakes(photo)
        if short and others and (owner := _packet(short).value("photoshop:SidecarForExtension")):
            return short if photo.suffix[1:].lower() == owner.lower() else Path(f"{photo}.xmp")
        if near.owns_stem(photo) and (short or is_raw(photo)):
            return short or photo.with_suffix(".xmp")
        unowned = short and (is_raw(photo) or sum(map(is_raw, others)) != 1)
        if (
            short
            and unowned
            and any(not each.model for each in _without_filler(_packet(short).entries(), photo).values())
        ):
            raise InputError(
                f"{short} has a caption for it or for {others[0]}; rename it, to {photo.name}.xmp or the like"
            )
        return Path(f"{photo}.xmp")


def _packet(path: Path) -> Packet:
    return Packet(_checked(path, MAX_SIDECAR).read_bytes(), path) if path.exists() else Packet()


class Originals(Store):
    """A RAW file, or a format that holds no XMP, has its sidecar instead."""

    is_xmp = True

    def __init__(self, sidecars: XmpSidecars) -> None:
        self._sidecars = sidecars

    def read(self, photo: Path) -> Entries:
        inside = read_embedded(photo)
        entries = self._entries(inside, photo)
        return entries if inside.format in WRITABLE else entries | self._sidecars.read(photo)

    def older(self, photo: Path) -> Entries:
        """A caption in IPTC or EXIF, or any text in a file that Limner does not write to."""
        inside = read_embedded(photo)
        caption = {Slot("caption", DEFAULT): Entry(inside.older_caption)} if inside.older_caption else {}
        return caption | ({} if inside.format in WRITABLE else self._entries(inside, photo))

    def write(self, photo: Path, entries: Entries) -> None:
        inside = read_embedded(photo)
        if inside.format in WRITABLE:
            embed(photo, inside.packet, entries)
        else:
            self._sidecars.write(photo, entries)

    def _entries(self, inside: Embedded, photo: Path) -> Entries:
        return _without_filler(inside.packet.entries(), photo, inside.camera)


class TextFiles(Store):
    """Plain text has no room to say who wrote it, so a hidden list in each folder does."""

    _LEDGER = ".limner.jsonl"
    _ENDINGS = {Slot("caption", "en"): "", Slot("poem", "en"): ".poem"} | {
        Slot("caption", lang): f".{lang}" for lang in ("de", "fr")
    }

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._stamps = lru_cache(maxsize=32)(self._read_ledger)

    def read(self, photo: Path) -> Entries:
        paths = {slot: path for slot in self._ENDINGS if (path := self._path(photo, slot)).exists()}
        texts = {slot: clean("".join(read_lines(_checked(path, MAX_TEXT)))) for slot, path in paths.items()}
        stamps = self._stamps(photo.parent)
        return {
            slot: recognise(text, stamps.get(paths[slot].name, [])) for slot, text in texts.items() if text
        }

    def write(self, photo: Path, entries: Entries) -> None:
        for slot, entry in entries.items():
            path = self._path(photo, slot)
            # The stamp first: alone it does no harm, but a text without one passes for a person's.
            with (photo.parent / self._LEDGER).open("a", encoding="utf-8") as ledger:
                ledger.write("\n" + json.dumps([path.name, entry.stamp()]))
                ledger.flush()
                os.fsync(ledger.fileno())
            write_text(path, entry.text + "\n")

    def _path(self, photo: Path, slot: Slot) -> Path:
        near, ending = self._neighbours, self._ENDINGS[slot]
        found = near.existing(photo.parent, photo.name + ending, ".txt")
        if not found and not ending and near.owns_stem(photo):
            short = near.existing(photo.parent, photo.stem, ".txt")
            found = short if short and _could_be_caption(short) else None
        return found or Path(f"{photo}{ending}.txt")

    def _read_ledger(self, folder: Path) -> dict[str, list[str]]:
        stamps = defaultdict(list)
        ledger = folder / self._LEDGER
        for line in ledger.read_bytes().splitlines() if ledger.exists() else ():
            with suppress(ValueError, TypeError):  # a line that a kill cut short, or that was damaged
                name, stamp = json.loads(line)
                stamps[name].append(str(stamp))
        return stamps


def _could_be_caption(path: Path) -> bool:
    """A text of the same name may also be a scanned page's contents, or a detector's boxes."""
    return path.stat().st_size <= _LONGEST_CAPTION and any(map(str.isalpha, "".join(read_lines(path))))


class Cards(Store):
    """A card carries its poem in its own XMP."""

    def read(self, photo: Path) -> Entries:
        card = Path(f"{photo}{CARD}")
        if not card.exists():
            return {}
        if not (entries := read_embedded(card).packet.entries()):
            raise InputError(f"{card} is in the way: it is no card of Limner's, or has been edited")
        return entries

    def write(self, photo: Path, entries: Entries) -> None:
        packet = Packet()
        packet.put(entries)
        card = make_card(photo, entries[Slot("poem", "en")].text, xmp=packet.to_bytes())
        with replacing(Path(f"{photo}{CARD}")) as partial:
            partial.write_bytes(card)
