"""Runs a recipe's stages in order, skipping those whose settings and inputs have not changed."""

import json
import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from limner.errors import InputError, ModelError, UsageError, one_line, require_utf8
from limner.runtime import runs
from limner.runtime.files import fingerprint, write_text
from limner.training.recipe import Recipe
from limner.training.stage import Stage, Workspace
from limner.training.team import Team

log = logging.getLogger(__name__)
_LOCK = ".lock"


def train(recipe: Recipe, data: Path, out: Path, reuse: Sequence[Path] = ()) -> dict[str, Path]:
    """Bring the run in `out` up to date, and return each stage's folder.

    A stage that one of the runs in `reuse` has finished, with the same settings and inputs, is copied.
    """
    if not data.is_dir():
        raise UsageError(f"no such data folder: {data}")
    require_utf8(out.absolute())
    for run in reuse:
        if not runs.is_run(run):
            raise UsageError(f"{run} is not a run: it holds no {runs.RECIPE}")
    folders = _plan(recipe, data, out)
    resolved = tomli_w.dumps(
        {name: stage.model_dump(mode="json", exclude_none=True) for name, stage in recipe.items()}
    )
    with Team.assemble() as team, _claim(out) if team.leads else nullcontext():
        # A finished run keeps its recipe and stays usable until the new settings have finished too.
        if team.leads and not (out / runs.MANIFEST).exists():
            write_text(out / runs.RECIPE, resolved)
        for name, stage in recipe.items():
            if not team.from_leader(partial(_is_finished, name, stage, folders[name], reuse)):
                earlier = {needed: folders[needed] for needed in stage.needs()}
                _run_stage(
                    stage, Workspace(data, folders[name], earlier, team if stage.teamwork else Team()), team
                )
        if team.leads:
            products = {
                product: (folders[name] / product).relative_to(out).as_posix()
                for name, stage in recipe.items()
                for product in stage.products
            }
            manifest = {"format": runs.FORMAT, "products": products}
            manifest["stages"] = {
                name: folder.relative_to(out).as_posix() for name, folder in folders.items()
            }
            write_text(out / runs.RECIPE, resolved)
            write_text(out / runs.MANIFEST, json.dumps(manifest, indent=2))
    return folders


def _claim(out: Path) -> AbstractContextManager[object]:
    if out.exists() and not (out / _LOCK).exists() and not runs.is_run(out) and any(out.iterdir()):
        raise UsageError(f"{out} holds other files; give --out a new or empty folder, or a run")
    out.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(out / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise UsageError(f"another process is training in {out}") from error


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


def _is_finished(name: str, stage: Stage, folder: Path, reuse: Sequence[Path]) -> bool:
    def whole(place: Path) -> bool:
        return all((place / file).exists() for file in (runs.DONE, *stage.products))

    if whole(folder):
        log.info("%s: up to date", name)
        return True
    folder.mkdir(parents=True, exist_ok=True)
    for other in filter(whole, (place for run in reuse for place in run.glob(f"stages/*-{_key(folder)}"))):
        log.info("%s: copied from %s", name, other)
        shutil.copytree(other, folder, ignore=shutil.ignore_patterns(runs.DONE), dirs_exist_ok=True)
        write_text(folder / runs.DONE, (other / runs.DONE).read_text(encoding="utf-8"))
        return True
    log.info("%s: running", name)
    return False


def _key(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


def _run_stage(stage: Stage, workspace: Workspace, team: Team) -> None:
    started = time.monotonic()
    if team.leads or stage.teamwork:
        try:
            stage.run(workspace)
        except SafetensorError as error:  # from transformers, which names no file
            raise ModelError(
                f"cannot read a base model's weights ({one_line(error)}); "
                "`limner models prepare downloads` finds and clears a damaged download"
            ) from error
    if team.leads:
        record = {"settings": stage.model_dump(mode="json"), "seconds": round(time.monotonic() - started)}
        write_text(workspace.folder / runs.DONE, json.dumps(record, indent=2))
