"""Which files and prepared models each task uses: the built-in ones, or a run's in their place."""

from collections.abc import Iterable
from pathlib import Path

from limner import weights
from limner.errors import UsageError
from limner.runtime import runs
from limner.runtime.bases import SMOLVLM, locate
from limner.runtime.store import Build
from limner.runtime.tensors import read_notes

Model = str | Path | None
TARGETS = ("de", "fr")


def _files(recipes: Iterable[str]) -> dict[str, Path]:
    return {path.name: path for recipe in recipes for path in (weights.FOLDER / recipe).glob("*.safetensors")}


def poet_files(run: Model = None) -> dict[str, Path]:
    """A run may bring its own clues, its own writer, or both."""
    own = runs.products(run) if run else {}
    if run and not (
        read_notes(own[runs.ADAPTER])["task"] == "poem" if runs.ADAPTER in own else runs.CLUES in own
    ):
        raise UsageError(f"{run} is not a run that writes poems")
    return _files(["clues", "poet"]) | own


def clue_finder(files: dict[str, Path]) -> Build:
    return Build("clues", "siglip", read_notes(files[runs.CLUES])["base"])


def poem_writer(files: dict[str, Path]) -> Build:
    return Build("poet", "causal", read_notes(files[runs.ADAPTER])["base"], files[runs.ADAPTER])


def captioner(model: Model = None) -> Build:
    if model and runs.is_run(model):
        raise UsageError(f"{model} is not a run that describes pictures")
    return Build("describer", "captioner", str(locate(str(model))) if model else SMOLVLM)


def translator(to: str | None, run: Model = None) -> tuple[Build, str]:
    """The model and its target language, which a run knows by itself."""
    if not run and to not in TARGETS:
        raise UsageError(f"cannot translate into {to!r}; the languages are {', '.join(TARGETS)}")
    adapter = (runs.products(run) if run else _files([f"translate-{to}"])).get(runs.ADAPTER)
    notes = read_notes(adapter) if adapter else {}
    if notes.get("task") != "translate":
        raise UsageError(f"{run} is not a run that translates")
    if to not in (None, notes["target"]):
        raise UsageError(f"{run} translates into {notes['target']}, not {to}")
    return Build(f"translate-{notes['target']}", "t5", notes["base"], adapter), notes["target"]


def built_in() -> dict[str, list[Build]]:
    """What each everyday command loads."""
    files = poet_files()
    return {
        "poem": [clue_finder(files), poem_writer(files)],
        "describe": [captioner()],
        "translate": [translator(to)[0] for to in TARGETS],
    }
