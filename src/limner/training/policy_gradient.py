"""Policy gradient with a baseline (Liu et al. 2018, Eq. 6-8), for any writer of tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor


def advantages(rewards: Tensor, prompts: Sequence[int]) -> Tensor:
    """Each reward less its baseline b: the mean reward of the other samples for the same prompt."""
    groups = torch.tensor(prompts, device=rewards.device)
    others = (groups[:, None] == groups).fill_diagonal_(False).float()
    return torch.where(others.any(1), rewards - (others * rewards).sum(1) / others.sum(1).clamp(min=1), 0)


def policy_loss(
    log_chances: Tensor,
    lengths: Sequence[int],
    rewards: Tensor,
    prompts: Sequence[int],
    at_start: Tensor | None = None,
    restraint: float = 0.0,
) -> Tensor:
    """`log_chances` are those of the samples' tokens, end to end; `at_start`, the starting model's.

    `restraint` weighs an estimate of the divergence from that model, so that the critics cannot be gamed.
    """
    counts = torch.tensor(lengths, device=rewards.device)
    loss = -advantages(rewards.detach(), prompts).repeat_interleave(counts) * log_chances
    if at_start is not None:
        gap = at_start - log_chances
        loss = loss + restraint * (gap.exp() - gap - 1)
    return loss.mean()


def token_log_chances(outputs: Tensor, head: Tensor, tokens: Tensor) -> Tensor:
    return -torch.nn.functional.cross_entropy((outputs @ head.T).float(), tokens, reduction="none")
