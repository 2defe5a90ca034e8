"""A Llama whose adapter was trained on rounded weights. It stays apart: merging would round it off."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from onnxruntime_genai.models import builder

from limner.errors import ModelError
from limner.nets.adapters import add_adapter, load_adapter
from limner.nets.causal import load_causal
from limner.nets.rounding import BLOCK, packed, rounded
from limner.runtime.onnx_decoder import EMBEDDINGS
from limner.runtime.tensors import read_notes

_HEAD_BITS = 8
_ROWS = 512  # rounded at once, to keep the float32 copies small


class _Graph(builder.LlamaModel):  # type: ignore[misc]
    """GenAI's builder, given layers that are rounded already. By itself it holds them all in float32."""

    prepared: torch.nn.Module

    def load_weights(self, input_path: str) -> torch.nn.Module:
        return self.prepared

    def is_packed_matmul_supported(self) -> bool:
        return False  # queries, keys and values have an adapter each

    def to_nbits(self) -> ir.Model:
        return self.model


def export_rounded(base: Path, adapter: Path, out: Path, options: list[str]) -> None:
    notes = read_notes(adapter)
    model: Any = load_causal(base, "auto")  # as stored, so that it rounds as it did in training
    if model.config.model_type != "llama":
        raise ModelError(f"only a Llama runs at {notes['bits']} bits, not a {model.config.model_type}")
    np.save(out / EMBEDDINGS, model.get_input_embeddings().weight.detach().half().numpy())
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            _round(layer, _HEAD_BITS if layer is model.get_output_embeddings() else notes["bits"])
    add_adapter(model, notes["rank"])
    load_adapter(model, adapter)
    scratch = str(out / "scratch")
    settings = builder.parse_extra_options(None, str(base), str(out), "int4", "cpu", scratch, options)
    details = settings.pop("hf_details")
    graph = _Graph(details["hf_config"], ir.DataType.FLOAT, ir.DataType.INT4, "cpu", scratch, settings)
    graph.prepared = model
    graph.make_model(str(base))
    graph.save_model(str(out))
    graph.make_genai_config(details["hf_config"], details["extra_kwargs"], str(out))
    shutil.copyfile(base / "tokenizer.json", out / "tokenizer.json")


def _round(layer: Any, bits: int) -> None:
    parts = (rounded(rows, bits) for rows in layer.weight.split(_ROWS))
    codes, scales = zip(*((packed(steps, bits), scales) for steps, scales in parts), strict=True)
    layer.qweight, layer.scales = torch.cat(codes), torch.cat(scales).flatten()
    layer.bits, layer.group_size = bits, BLOCK
