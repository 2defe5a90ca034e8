"""A transformer encoder as ONNX, with fused attention and 8-bit weights in blocks."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import AttentionInterface

FUSED = "onnxruntime"


def _fused_attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: Any, **__: Any
) -> tuple[torch.Tensor, None]:
    """Unmasked attention over [batch, heads, length, head width], as ONNX Runtime's own operator."""
    batch, heads, length, width = query.shape
    flat = [each.transpose(1, 2).reshape(batch, length, heads * width) for each in (query, key, value)]
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        flat,
        {"num_heads": heads},
        dtype=query.dtype,
        shape=flat[0].shape,
        version=1,
    )
    return attended.view(batch, length, heads, width), None


AttentionInterface.register(FUSED, _fused_attention)


def export_encoder(module: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    """`module` must have been loaded with `attn_implementation=FUSED`."""
    program = torch.onnx.export(
        module.eval(), (example,), input_names=["input"], opset_version=21, verbose=False
    )
    assert program is not None
    quantiser = MatMulNBitsQuantizer(
        program.model_proto, bits=8, block_size=128, is_symmetric=True, accuracy_level=4
    )
    quantiser.process()
    onnx.save(quantiser.model.model, path, save_as_external_data=True, location=f"{path.name}.data")
