"""Pretrained base models, by hub name or folder. This is the only module that uses the network."""

import os
import re
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from limner.errors import ModelError, UsageError, one_line

# Pinned to a commit, because an adapter fits only the weights it was trained on.
SIGLIP = "google/siglip-base-patch16-224@7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
SMOLVLM = "HuggingFaceTB/SmolVLM-500M-Instruct@753c1752602b5e739af7a7fa6947a635051897a3"
SMOLLM = "HuggingFaceTB/SmolLM2-360M@f8027fd0eaeea54caa13c31d31b9fdc459c38b49"
SMOLLM_LARGE = "HuggingFaceTB/SmolLM2-1.7B@effd688a12921b4cc83e3312b6feb579f70f9c71"
T5_SMALL = "google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4"
RESNET = "microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19"
DOWNLOAD_MB = {SIGLIP: 816, SMOLLM: 727, SMOLLM_LARGE: 3426, SMOLVLM: 1020, T5_SMALL: 245}

_WHOLE = ".whole"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?")


def cache_folder() -> Path:
    return Path(os.environ.get("LIMNER_CACHE") or user_cache_path("limner")).expanduser().absolute()


def downloads_folder() -> Path:
    return cache_folder() / "downloads"


def locate(base: str) -> str | Path:
    """A checkpoint folder as a path, or a hub name as it is. A mistyped path is neither."""
    path = Path(base).expanduser()
    if (path / "config.json").is_file():
        return path.absolute()
    if path.exists():
        raise UsageError(f"{base} is not a model: it holds neither recipe.toml nor config.json")
    owner = base.partition("/")[0]
    if not _HUB_NAME.fullmatch(base) or Path(owner).exists() or owner in {"run", "runs"}:
        raise UsageError(f"no such model folder: {base}")
    return base


def _snapshot(base: str) -> Path:
    name, _, revision = base.partition("@")
    return downloads_folder() / f"models--{name.replace('/', '--')}" / "snapshots" / revision


def is_downloaded(base: str) -> bool:
    return (_snapshot(base) / "model.safetensors").exists()


def fetch(base: str) -> Path:
    """The folder of a base model, downloaded if need be."""
    place = locate(base)
    if isinstance(place, Path):
        return place
    if (_snapshot(base) / _WHOLE).exists():  # a commit never changes
        return _snapshot(base)
    os.environ.setdefault("HF_XET_CACHE", str(downloads_folder() / "xet"))  # its logs would go to the home
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    name, _, revision = base.partition("@")
    # A branch may move, so the hub is asked at each use, but there is seldom anything new to fetch.
    had = not re.fullmatch("[0-9a-f]{40}", revision) and any(_snapshot(name).glob(f"*/{_WHOLE}"))

    def download(*patterns: str) -> Path:
        options: dict[str, Any] = {"allow_patterns": list(patterns), "ignore_patterns": ["*/*"]}
        with disable_progress_bars() if had else nullcontext():
            return Path(
                snapshot_download(name, revision=revision or None, cache_dir=downloads_folder(), **options)
            )

    try:
        folder = download("*.json", "*.jinja", "*.safetensors", "*.model", "*.spm")
        # Most Marian and NLLB checkpoints have only these, which transformers loads as bare tensors.
        folder = folder if any(folder.glob("*.safetensors")) else download("pytorch_model*.bin")
    except Exception as error:  # the hub client passes on its transport's own errors
        cause = re.sub(r"^Got: \w+: ", "", one_line(error))
        raise ModelError(f"cannot download {name} from huggingface.co: {cause}") from error
    if os.access(folder, os.W_OK):
        (folder / _WHOLE).touch()
    return folder
