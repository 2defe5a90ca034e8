"""Runs a recipe's stages in order, skipping those whose settings and inputs have not changed."""

import json
import logging
import time
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from limner.errors import InputError, UsageError
from limner.runtime import runs
from limner.runtime.files import fingerprint, write_text
from limner.training.recipe import Recipe
from limner.training.stage import Workspace

log = logging.getLogger(__name__)
_DONE = "done.json"
_LOCK = ".lock"


def train(recipe: Recipe, data: Path, out: Path) -> dict[str, Path]:
    """Bring the run in `out` up to date, and return each stage's folder."""
    if not data.is_dir():
        raise UsageError(f"no such data folder: {data}")
    if out.exists() and not (out / _LOCK).exists() and not runs.is_run(out) and any(out.iterdir()):
        raise UsageError(f"{out} holds other files; give --out a new or empty folder, or a run")
    folders = _plan(recipe, data, out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise UsageError(f"another process is training in {out}") from error
    with lock:
        resolved = tomli_w.dumps(
            {name: stage.model_dump(mode="json", exclude_none=True) for name, stage in recipe.items()}
        )
        # A finished run keeps its recipe and stays usable until the new settings have finished too.
        if not (out / runs.MANIFEST).exists():
            write_text(out / runs.RECIPE, resolved)
        for name in recipe:
            _run_stage(name, recipe, data, folders)
        products = {
            product: (folders[name] / product).relative_to(out).as_posix()
            for name, stage in recipe.items()
            for product in stage.products
        }
        write_text(out / runs.RECIPE, resolved)
        write_text(out / runs.MANIFEST, json.dumps({"format": runs.FORMAT, "products": products}, indent=2))
    return folders


def _plan(recipe: Recipe, data: Path, out: Path) -> dict[str, Path]:
    """Each stage's folder is named by its key, so new settings never overwrite old results."""
    folders: dict[str, Path] = {}
    for name, stage in recipe.items():
        inputs = stage.inputs(data)
        for path in inputs:
            if isinstance(path, Path) and not path.exists():
                raise InputError(f"stage {name} needs {path}, which does not exist")
        earlier = [folders[needed].name for needed in stage.needs()]
        folders[name] = (
            out / "stages" / f"{name}-{fingerprint(stage.model_dump(mode='json'), inputs, earlier)}"
        )
    return folders


def _run_stage(name: str, recipe: Recipe, data: Path, folders: dict[str, Path]) -> None:
    stage, folder = recipe[name], folders[name]
    if all((folder / file).exists() for file in (_DONE, *stage.products)):
        log.info("%s: up to date", name)
        return
    log.info("%s: running", name)
    folder.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    stage.run(Workspace(data, folder, {needed: folders[needed] for needed in stage.needs()}))
    record = {"settings": stage.model_dump(mode="json"), "seconds": round(time.monotonic() - started)}
    write_text(folder / _DONE, json.dumps(record, indent=2))
