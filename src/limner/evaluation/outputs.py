"""A system's outputs for a split, from a run or from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from limner.data.splits import Layout, Split
from limner.data.text import read_lines
from limner.errors import InputError
from limner.runtime.files import write_text
from limner.runtime.trained import Seen, TrainedTranslator

WRONG, NONE = "wrong-picture", "no-picture"


@dataclass(frozen=True)
class Outputs:
    name: str
    texts: list[str]  # one for each item of the split
    # With a wrong picture and with none, for the items that have one; blank for the others.
    controls: dict[str, list[str]] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        files = {path: self.texts} | {_beside(path, name): texts for name, texts in self.controls.items()}
        for file, texts in files.items():
            write_text(file, "".join(f"{text}\n" for text in texts))


def _beside(path: Path, control: str) -> Path:
    return path.with_suffix(f".{control}{path.suffix}")


def read_outputs(path: Path, split: str, count: int) -> Outputs:
    def read(file: Path) -> list[str]:
        lines = [" ".join(line.split()) for line in read_lines(file)]
        if len(lines) < count or any(lines[count:]):
            raise InputError(f"{file} has {len(lines)} lines but the split {split} has {count}")
        return lines[:count]

    controls = {each: read(_beside(path, each)) for each in (WRONG, NONE) if _beside(path, each).exists()}
    controls = controls if WRONG in controls else {}
    return Outputs(str(path), read(path), controls)


def wrong_pictures(names: Sequence[str], pictured: Sequence[int]) -> list[int]:
    """For each of these items, one whose picture is another: the one half the list away."""
    owners = {names[item]: item for item in pictured}
    ring = list(owners.values())
    swap = dict(zip(owners, ring[len(ring) // 2 :] + ring[: len(ring) // 2], strict=True))
    return [swap[names[item]] for item in pictured]


def decode(system: TrainedTranslator, name: str, data: Path, split_name: str, beam: int | None) -> Outputs:
    split = Layout.find(data, system.task).read(split_name, system.source, system.target)
    everything = range(len(split.sources))

    def write(items: Sequence[int], seen: Seen | None) -> list[str]:
        found = system.write(_spoken(split.only(items)), seen, beam)
        texts = {item: candidates[0].text for item, candidates in zip(items, found, strict=True)}
        return [texts.get(item, "") for item in everything]

    if not system.looks:
        return Outputs(name, write(everything, None))
    seen = system.see_split(data, split_name, split.pictures)
    pictured = [item for item, has in enumerate(seen.pictured) if has]
    if not (pictured or system.source):
        raise InputError(f"no line of the split {split_name} has a picture")
    controls = {}
    if len({split.pictures[item] for item in pictured}) > 1:
        controls[WRONG] = write(pictured, seen.of(wrong_pictures(split.pictures, pictured)))
        if system.source:
            controls[NONE] = write(pictured, None)
    items = everything if system.source else pictured
    return Outputs(name, write(items, seen.of(items)), controls)


def _spoken(split: Split) -> list[list[str]]:
    return [list(filter(None, texts)) or [""] for texts in split.sources]
