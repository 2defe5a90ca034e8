"""What every stage of a recipe is: typed settings, the inputs they name, and work done in a folder."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict

from limner.data import CORPUS
from limner.runtime.bases import locate

# A hub name, or a folder made absolute so that the run works from anywhere.
Base = Annotated[str, AfterValidator(lambda base: str(locate(base)))]


def find(data: Path, name: str) -> Path:
    """A file that a recipe names: under `--data`, or in the project's own corpus for `limner:NAME`."""
    return CORPUS / name.removeprefix("limner:") if name.startswith("limner:") else data / name


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Workspace:
    data: Path
    folder: Path
    earlier: Mapping[str, Path]  # the folders of the stages that this one needs


class Stage(Settings):
    kind: str
    products: ClassVar[tuple[str, ...]] = ()  # its files that `--model RUN` uses

    def inputs(self, data: Path) -> list[str | Path]:
        """Every file, folder and base model that the result depends on."""
        return []

    def needs(self) -> list[str]:
        """The earlier stages whose files it reads."""
        return []

    @abstractmethod
    def run(self, workspace: Workspace) -> None:
        """Do the work. After an interruption this is called again on the same folder."""
