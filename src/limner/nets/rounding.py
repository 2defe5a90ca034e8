"""Weights rounded to a few bits, in blocks that each have a scale, as ONNX Runtime's MatMulNBits takes them.

Four bits halve a large writer's time and memory. They also change it, so its adapter is trained on the
rounded weights and makes up for that (Dettmers et al. 2023).
"""

import torch
from torch import Tensor

BLOCK = 32


def rounded(weight: Tensor, bits: int) -> tuple[Tensor, Tensor]:
    """Signed steps [out, blocks, BLOCK] and scales [out, blocks, 1], for a weight [out, in]."""
    blocks, reach = weight.detach().float().unflatten(1, (-1, BLOCK)), 2 ** (bits - 1)
    # There is one more step below zero than above, so the largest value is put there.
    low, high = blocks.amin(2, keepdim=True), blocks.amax(2, keepdim=True)
    scales = torch.where(high > -low, high, low) / -reach
    return (blocks / scales).nan_to_num_().round_().clamp_(max=reach - 1), scales


def packed(steps: Tensor, bits: int) -> Tensor:
    """Bytes [out, blocks, BLOCK x bits / 8], with the earlier of two steps in the low half."""
    codes = (steps + 2 ** (bits - 1)).to(torch.uint8)
    return codes if bits == 8 else codes[..., ::2] | codes[..., 1::2] << 4


@torch.no_grad()
def round_layers(model: torch.nn.Module, bits: int) -> None:
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            steps, scales = rounded(layer.weight, bits)
            layer.weight.copy_((steps * scales).flatten(1))
