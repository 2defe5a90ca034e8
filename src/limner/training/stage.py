"""What every stage of a recipe is: typed settings, the inputs they name, and work done in a folder."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from limner.data import CORPUS
from limner.nets.settings import Base as Base
from limner.nets.settings import Settings as Settings
from limner.runtime.files import write_lines, write_text
from limner.training.team import Team


def find(data: Path, name: str) -> Path:
    """A file that a recipe names: under `--data`, or in the project's own corpus for `limner:NAME`."""
    return CORPUS / name.removeprefix("limner:") if name.startswith("limner:") else data / name


def in_words(statistics: Mapping[str, float]) -> str:
    """For the log."""
    return ", ".join(f"{value:,} {name.replace('_', ' ')}" for name, value in statistics.items())


@dataclass(frozen=True)
class Workspace:
    data: Path
    folder: Path
    earlier: Mapping[str, Path]  # the folders of the stages that this one needs
    team: Team = field(default_factory=Team)

    def write_json(self, name: str, value: object) -> None:
        """Indented, for a person to read as well."""
        write_text(self.folder / name, json.dumps(value, indent=2) + "\n")

    def write_validation(self, outputs: Iterable[str]) -> None:
        """What the stage's system makes of the validation split, one text a line."""
        write_lines(self.folder / "validation.txt", (f"{text}\n" for text in outputs))


class Stage(Settings):
    kind: str
    products: ClassVar[tuple[str, ...]] = ()  # its files that `--model RUN` uses
    teamwork: ClassVar[bool] = False  # under torchrun every process runs it, and not only the first

    def inputs(self, data: Path) -> list[str | Path]:
        """Every file, folder and base model that the result depends on."""
        return []

    def needs(self) -> list[str]:
        """The earlier stages whose files it reads."""
        return []

    @abstractmethod
    def run(self, workspace: Workspace) -> None:
        """Do the work. After an interruption this is called again on the same folder."""
