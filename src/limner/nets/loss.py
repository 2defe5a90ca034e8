"""Cross-entropy through a frozen output layer, without keeping the logits."""

import torch

from limner.nets.padding import IGNORED

_ROWS = 256


def frozen_head_loss(hidden: torch.Tensor, head: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Mean loss for hidden [..., width], head [vocabulary, width] and labels [...].

    The gradient for `hidden` is (softmax - one-hot) @ head. Taken at once, a few rows at a time and
    only where there is a label, it spares the largest tensors of an adapter's training step.
    """
    hidden, labels = hidden[labels != IGNORED].float(), labels[labels != IGNORED]
    losses, gradients = [], []
    with torch.no_grad():
        for rows, wanted in zip(hidden.split(_ROWS), labels.split(_ROWS), strict=True):
            log_chances = (rows.to(head.dtype) @ head.T).float().log_softmax(-1)
            losses.append(-log_chances.gather(1, wanted[:, None]))
            gradients.append((log_chances.exp_().to(head.dtype) @ head).float() - head[wanted])
    carrier = (hidden * torch.cat(gradients)).sum() / len(labels)
    return torch.cat(losses).mean() + (carrier - carrier.detach())
