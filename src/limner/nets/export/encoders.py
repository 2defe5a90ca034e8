"""A transformer encoder as ONNX, with fused attention and whole-number matrix products."""

import math
from pathlib import Path
from typing import Any

import torch
from scipy.linalg import hadamard
from transformers import AttentionInterface

FUSED = "onnxruntime"
_MIXED = 64  # channels
_REACH = 63  # of a weight; with more, sums overflow on processors without VNNI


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


class _WholeNumbers(torch.nn.Module):
    """A linear layer on bytes, with one scale for all of its input.

    A few huge rows and channels would set that scale, and round the rest away. So each row is first brought
    to length one, and a rotation spreads each channel over its neighbours (Ashkboos et al. 2024).
    """

    def __init__(self, layer: torch.nn.Linear, rotation: torch.Tensor) -> None:
        super().__init__()
        self.rotation, self.bias = rotation, layer.bias
        weight = self._rotate(layer.weight.detach())
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / _REACH
        self.steps = (weight.T / self.scales).round().to(torch.int8).contiguous()

    def _rotate(self, rows: torch.Tensor) -> torch.Tensor:
        return (rows.reshape(-1, len(self.rotation)) @ self.rotation).view(rows.shape)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        lengths = torch.linalg.vector_norm(rows, dim=-1, keepdim=True).clamp(min=1e-12)
        product = lengths * torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            [self._rotate(rows / lengths), self.steps, self.scales],
            dtype=rows.dtype,
            shape=(*rows.shape[:-1], len(self.scales)),
            version=1,
        )
        return product if self.bias is None else product + self.bias


def export_encoder(module: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    """`module` must have been loaded with `attn_implementation=FUSED`. It is used up."""
    layers = {name: each for name, each in module.named_modules() if type(each) is torch.nn.Linear}
    size = math.gcd(_MIXED, *(each.in_features for each in layers.values()))
    rotation = torch.tensor(hadamard(size) / size**0.5, dtype=torch.float32)
    for name in list(layers):
        module.set_submodule(name, _WholeNumbers(layers.pop(name), rotation))
    torch.onnx.export(module.eval(), (example,), path, input_names=["input"], opset_version=21, verbose=False)
