"""One split of a translation corpus: Multi30k in its upstream layout, or plain files that line up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from limner.data.parallel import read_aligned, side
from limner.errors import InputError, suggestion
from limner.photos.walking import walk


@dataclass(frozen=True)
class Split:
    """Each item has one or more sources, one or more references, and perhaps a picture's name."""

    sources: list[tuple[str, ...]]
    references: list[tuple[str, ...]]
    pictures: list[str]  # "" where there is none

    def only(self, items: Sequence[int]) -> Split:
        return Split(*([column[item] for item in items] for column in vars(self).values()))


@dataclass(frozen=True)
class Layout:
    texts: Path
    lists: Path
    root: Path

    @classmethod
    def find(cls, data: Path, task: int = 1) -> Layout:
        """`data` holds the files themselves, or is Multi30k's folder, its `data`, or the folder above."""
        for tasks in (data / "data", data / "multi30k" / "data", data.absolute()):
            if any(tasks.glob("task[12]/raw")):
                return cls(
                    tasks / f"task{task}" / "raw", tasks / f"task{task}" / "image_splits", tasks.parent
                )
        return cls(data, data, data)

    def text_files(self, split: str, lang: str) -> list[Path]:
        """`SPLIT.LANG`, or `SPLIT.1.LANG`, `SPLIT.2.LANG` and so on where an item has several texts."""
        form = re.compile(rf"(.+?)(?:\.(\d+))?\.{re.escape(lang)}(?:\.gz)?")
        found = {match.groups("") for path in self.texts.glob("*") if (match := form.fullmatch(path.name))}
        names = {name for name, _ in found}
        meant = [split] if split in names else sorted(name for name in names if _plain(name) == _plain(split))
        if not meant:
            layout = f"it needs a file SPLIT.LANG for each split and language, such as val.{lang}"
            hint = suggestion(split, names) if names else f"{layout}, with one text a line"
            raise InputError(f"{self.texts} has no {split}.{lang}; {hint}")
        numbers = sorted((number for name, number in found if name == meant[0]), key=lambda n: int(n or 0))
        return [side(self.texts / ".".join(filter(None, (meant[0], number))), lang) for number in numbers]

    def picture_list(self, split: str) -> Path | None:
        lists = (path for path in sorted(self.lists.glob("*")) if path.suffix in (".txt", ".images"))
        return next((path for path in lists if _plain(path.stem) == _plain(split)), None)

    def files(self, split: str, *languages: str) -> list[Path]:
        listed = self.picture_list(split)
        texts = [path for lang in dict.fromkeys(languages) for path in self.text_files(split, lang)]
        return [*texts, *([listed] if listed else [])]

    def read(self, split: str, source: str | None, target: str) -> Split:
        """With no source language, the pictures are all there is to go by."""
        sources, targets = self.text_files(split, source) if source else [], self.text_files(split, target)
        listed = self.picture_list(split)
        columns = read_aligned([*sources, *targets, *([listed] if listed else [])])
        rows = list(zip(*columns, strict=True))
        if not rows:
            raise InputError(f"{targets[0]} is empty")
        return Split(
            [row[: len(sources)] or ("",) for row in rows],
            [row[len(sources) : len(sources) + len(targets)] for row in rows],
            columns[-1] if listed else [""] * len(rows),
        )


def _plain(split: str) -> str:
    """test2016, test_2016_flickr and test_2016_images are one split."""
    return re.sub(r"[_-]|flickr$|images$", "", split.lower())


def picture_key(name: str) -> str:
    """A listed name matches a file by its stem, whatever the format."""
    return re.sub(
        r"\.(jpe?g|png|webp|gif|bmp|tiff?|hei[cf]|avif|dng)$", "", name.replace("\\", "/"), flags=re.I
    )


def find_pictures(names: list[str], folder: Path) -> list[Path | None]:
    """Each name's file in or below the folder. A name with folders in it tells namesakes apart."""
    by_name: dict[str, list[Path]] = {}
    for path in map(Path, walk(str(folder)) if folder.is_dir() else ()):
        by_name.setdefault(path.stem, []).append(path)

    def find(name: str) -> Path | None:
        wanted = Path(picture_key(name))
        found = by_name.get(wanted.name, [])
        for likely in (
            lambda path: path.with_suffix("").parts[-len(wanted.parts) :] == wanted.parts,
            lambda path: path.name == Path(name).name,
        ):
            found = list(filter(likely, found)) or found
        if len(found) > 1:
            raise InputError(f"the picture {name} could be {found[0]} or {found[1]}")
        return found[0] if found else None

    return [find(name) if name else None for name in names]
