"""T5 with its adapter merged, for CTranslate2 at int8."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from ctranslate2.converters import TransformersConverter

from limner.nets.adapters import merge_adapter
from limner.nets.t5 import load_t5


def export(base: Path, adapter: Path | None, out: Path) -> None:
    model = load_t5(base, torch.float32)
    if adapter:
        merge_adapter(model, adapter)
    with TemporaryDirectory(dir=out) as scratch:
        model.save_pretrained(scratch)
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(base / name, Path(scratch) / name)
        TransformersConverter(scratch).convert(str(out / "model"), quantization="int8")
    shutil.copyfile(base / "tokenizer.json", out / "tokenizer.json")
