"""The run folder, as training writes it and `--model` reads it."""

import json
from pathlib import Path

from limner.errors import ModelError, UsageError, require_utf8

FORMAT = 1
RECIPE = "recipe.toml"
MANIFEST = "run.json"
DONE = "done.json"  # in a finished stage's folder

ADAPTER = "adapter.safetensors"
CLUES = "clues.safetensors"
PHRASES = "phrases.safetensors"
COUPLING = "coupling.safetensors"
CRITICS = "critics.safetensors"
SENSES = "senses.safetensors"
SEGMENTER = "segmenter.json"
NETWORK = "network.safetensors"
SEARCH = "search.json"
WEIGHTS = "weights.json"
RERANKING = "reranking.json"
SPACE = "space.json"
EXTENDED = "extended.json"
GENERATOR = "generator.safetensors"
SAMPLING = "sampling.json"


def is_run(folder: str | Path) -> bool:
    return (Path(folder).expanduser() / RECIPE).is_file()


def products(run: str | Path) -> dict[str, Path]:
    """The model files of a finished run, by name."""
    return _listed(run, "products")


def stages(run: str | Path) -> dict[str, Path]:
    """The folders of a finished run's stages, by name."""
    return _listed(run, "stages")


def _listed(run: str | Path, what: str) -> dict[str, Path]:
    folder = Path(run).expanduser().absolute()
    if not is_run(folder):
        raise UsageError(f"{run} is not a run: it holds no {RECIPE}")
    require_utf8(folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format"] <= FORMAT:
            return {name: folder / place for name, place in manifest.get(what, {}).items()}
    except FileNotFoundError as error:
        raise UsageError(f"{run} has not finished training: repeat its `limner train` command") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(
            f"{folder / MANIFEST} is damaged: repeat the run's `limner train` command"
        ) from error
    raise UsageError(f"{run} has run format {manifest['format']}, which needs a newer Limner")
