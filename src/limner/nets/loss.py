"""Cross-entropy through an output layer, without keeping the logits."""

import torch
from torch import Tensor

from limner.nets.padding import IGNORED

_ROWS = 256  # whose logits fit in a processor's cache


def head_loss(hidden: Tensor, head: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """Mean loss for hidden [..., width], head [vocabulary, width] and labels [...].

    Labels with more than one axis may be padded.

    The logits' gradient is softmax - target. Taken at once, a few rows at a time and only where there
    is a label, it spares the largest tensors of a training step.
    """
    if labels.dim() > 1:
        hidden, labels = hidden[labels != IGNORED], labels[labels != IGNORED]
    for_hidden = torch.is_grad_enabled() and hidden.requires_grad
    for_head = torch.is_grad_enabled() and head.requires_grad
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else head.dtype
    with torch.no_grad():
        table, loss = head.to(dtype), hidden.new_zeros((), dtype=torch.float32)
        # Smoothing's even share of the target acts through the mean row alone.
        mean_row = smoothing * head.mean(0) if smoothing else torch.zeros_like(head[0])
        total = hidden.sum(0, dtype=torch.float32)
        head_slope = (-smoothing / len(head) * total).expand_as(head).clone() if for_head else None
        slopes, size = [], _ROWS if device == "cpu" else 32 * _ROWS
        for rows, wanted in zip(hidden.to(dtype).split(size), labels[:, None].split(size), strict=True):
            logits = rows @ table.T
            chances = logits.softmax(-1)
            right = chances.gather(1, wanted).float()
            loss += (smoothing * logits.gather(1, wanted).float() - right.clamp(min=1e-37).log()).sum()
            chances.scatter_(1, wanted, (right - (1 - smoothing)).to(chances.dtype))
            if for_hidden:
                slopes.append(chances.to(dtype) @ table)
            if head_slope is not None:
                head_slope += chances.to(dtype).T @ rows
        loss -= (total * mean_row).sum()
    carrier = (
        (hidden.float() * (torch.cat(slopes).float() - mean_row)).sum() if for_hidden else loss.new_zeros(())
    )
    if head_slope is not None:
        carrier = carrier + (head * head_slope).sum()
    return (loss + (carrier - carrier.detach())) / len(labels)
