"""The folders that `evaluate --save` writes, and the recipe that says what made a system's outputs."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from limner.errors import InputError, UsageError, one_line
from limner.runtime import runs
from limner.runtime.files import write_text


def read_recipe(system: Path) -> dict[str, Any]:
    """The resolved recipe of a run, or the one beside a file of outputs, if there is one."""
    folder = system if system.is_dir() else system.parent
    if not runs.is_run(folder):
        return {}
    try:
        recipe = tomllib.loads((folder / runs.RECIPE).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{folder / runs.RECIPE} is damaged: {one_line(error)}") from error
    # One that a researcher wrote may have the same name, and says nothing of the files beside it.
    return recipe if all(isinstance(stage, dict) for stage in recipe.values()) else {}


def settings_of(recipe: dict[str, Any], kind: str) -> dict[str, Any]:
    """Those of its first stage of this kind, if any."""
    return next((stage for stage in recipe.values() if stage.get("kind") == kind), {})


def results_folders(folder: Path, systems: Sequence[Path]) -> list[Path]:
    """A folder of its own name for each."""
    places = [folder / path.resolve().name for path in systems]
    if len(set(places)) < len(places):
        raise UsageError("--save needs runs whose folders have different names")
    for place in places:
        place.mkdir(parents=True, exist_ok=True)
    return places


def save_record(place: Path, stem: str, record: dict[str, Any], recipe: dict[str, Any]) -> None:
    """Without the paths of this machine. A run's own recipe is never replaced."""
    own = {key: each for key, each in record.items() if key not in ("system", "baseline")}
    write_text(place / f"{stem}.scores.json", json.dumps(own, indent=2) + "\n")
    if recipe and not (place / "stages").exists():
        write_text(place / runs.RECIPE, tomli_w.dumps(recipe))
