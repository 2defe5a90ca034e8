"""A causal language model, through ONNX Runtime GenAI's graph builder, with 8-bit weights in blocks.

Four bits, or one scale for a whole activation tensor, would be a little faster, but both move the
next-word distribution of a model this small by ten times as much or more.
"""

import gc
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from onnxruntime_genai.models import builder

from limner.nets.adapters import merge_adapter
from limner.nets.causal import load_causal
from limner.nets.export.rounded import export_rounded
from limner.runtime.onnx_decoder import EMBEDDINGS
from limner.runtime.tensors import read_notes

_OPTIONS = ["block_size=64", "exclude_embeds=true", "prune_lm_head=true", "hf_token=false"]


def export(base: Path, adapter: Path | None, out: Path) -> None:
    if adapter and "bits" in read_notes(adapter):
        export_rounded(base, adapter, out, _OPTIONS)
        return
    with TemporaryDirectory(dir=out, ignore_cleanup_errors=True) as scratch:
        model: Any = load_causal(base, torch.float16)
        if adapter:
            merge_adapter(model, adapter)
        model.save_pretrained(scratch)
        np.save(out / EMBEDDINGS, model.get_input_embeddings().weight.detach().numpy())
        del model
        build_graph(Path(scratch), base, out)


def build_graph(checkpoint: Path, base: Path, out: Path) -> None:
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(base / name, checkpoint / name)
    arguments = None, str(checkpoint), str(out), "int8", "cpu", str(checkpoint / "cache")
    builder.create_model(*arguments, **builder.parse_extra_options(*arguments, _OPTIONS))
    gc.collect()  # the builder's tensors map the checkpoint, and Windows cannot delete a mapped file
    shutil.copyfile(base / "tokenizer.json", out / "tokenizer.json")
