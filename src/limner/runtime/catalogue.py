"""Which files and prepared models each task uses: the built-in ones, or a run's in their place."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from limner import weights
from limner.errors import UsageError
from limner.runtime import runs
from limner.runtime.bases import locate
from limner.runtime.store import Build
from limner.runtime.tensors import read_notes

Model = str | Path | None
TARGETS = ("de", "fr")
OTHER_TRANSLATORS = "translate-other"


def _files(recipes: Iterable[str]) -> dict[str, Path]:
    return {path.name: path for recipe in recipes for path in (weights.FOLDER / recipe).glob("*.safetensors")}


def poet_files(run: Model = None, built_in: str = "poet") -> dict[str, Path]:
    """A run may bring its own clues, writer, embedding and critics, or some of them."""
    own = runs.products(run) if run else {}
    if run and not (
        read_notes(own[runs.ADAPTER])["task"] == "poem"
        if runs.ADAPTER in own
        else own.keys() & {runs.CLUES, runs.COUPLING}
    ):
        raise UsageError(f"{run} is not a run that writes poems")
    files = _files(["clues", built_in]) | own
    same_siglip = read_notes(files[runs.COUPLING])["base"] == read_notes(files[runs.CLUES])["base"]
    if runs.COUPLING in own and not same_siglip:
        raise UsageError(f"{run} has its embedding on another SigLIP than its clues")
    if runs.COUPLING in own or not same_siglip:  # the built-in critics read the built-in embedding alone
        files = {
            name: path for name, path in files.items() if name not in (runs.COUPLING, runs.CRITICS)
        } | own
    return files


def poem_critics(files: dict[str, Path]) -> Build | None:
    return (
        Build("critics", "critics", clue_finder(files).base, files[runs.CRITICS])
        if runs.CRITICS in files
        else None
    )


def siglip(vectors: Path) -> Build:
    """The encoders that a file of clue or sense vectors was made with."""
    return Build("clues", "siglip", read_notes(vectors)["base"])


def clue_finder(files: dict[str, Path]) -> Build:
    return siglip(files[runs.CLUES])


def sense_vectors() -> Path:
    return weights.FOLDER / "senses" / runs.SENSES


def poem_writer(files: dict[str, Path]) -> Build:
    return Build("poet", "causal", read_notes(files[runs.ADAPTER])["base"], files[runs.ADAPTER])


def _adapter(run: Model, recipe: str, task: str, doing: str) -> tuple[Path, dict[str, Any]]:
    adapter = (runs.products(run) if run else _files([recipe])).get(runs.ADAPTER)
    if not adapter or (notes := read_notes(adapter)).get("task") != task:
        raise UsageError(f"{run} is not a run that {doing}")
    return adapter, notes


def captioner(model: Model = None) -> Build:
    if model and not runs.is_run(model):
        return Build("describer", "captioner", str(locate(str(model))))
    adapter, notes = _adapter(model, "describer", "describe", "describes pictures")
    return Build("describer", "captioner", notes["base"], adapter)


def translator(to: str | None, model: Model = None) -> tuple[Build, str | None]:
    """The model and, unless it is a bare checkpoint, its target language."""
    if model and not runs.is_run(model):
        return Build(OTHER_TRANSLATORS, "translator", str(locate(str(model)))), None
    if not model and to not in TARGETS:
        raise UsageError(
            f"cannot translate into {to!r}; the languages are {', '.join(TARGETS)}, or others with --model"
        )
    adapter, notes = _adapter(model, f"translate-{to}", "translate", "translates")
    if to not in (None, notes["target"]):
        raise UsageError(f"{model} translates into {notes['target']}, not {to}")
    return Build(f"translate-{notes['target']}", "translator", notes["base"], adapter), notes["target"]


def built_in() -> dict[str, list[Build]]:
    """What each everyday command loads."""
    files = poet_files()
    return {
        "poem": [clue_finder(files), poem_writer(files), *filter(None, [poem_critics(files)])],
        "describe": [captioner()],
        "translate": [*(translator(to)[0] for to in TARGETS), siglip(sense_vectors())],
    }
