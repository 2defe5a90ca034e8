"""A small adversarial task with every source of randomness. As a script, it trains until killed."""

import os
import sys
from pathlib import Path

import torch

from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser

LOOP = Loop(epochs=6, batch_tokens=40, validate_every=7, average=3, save_seconds=0)


def train(folder, before_batch=lambda: None):
    torch.manual_seed(0)
    actor = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Dropout(0.3), torch.nn.Linear(8, 2))
    critic = torch.nn.Sequential(torch.nn.BatchNorm1d(2), torch.nn.Linear(2, 1))
    points = torch.randn(40, 2)

    def collate(indices, rng):
        before_batch()
        return (points[indices] + float(rng.normal()) / 10).repeat(2, 1)

    def policy_gradient(batch):
        policy = torch.distributions.Categorical(logits=actor(batch).float())
        actions = policy.sample()
        reward = (actions == (batch[:, 0] > 0)).float()
        return -(policy.log_prob(actions) * (reward - critic(batch)[:, 0].detach())).mean()

    def baseline(batch):
        return (critic(batch).float() - 0.5).pow(2).mean()

    task = Task(
        models={"actor": actor, "critic": critic},
        updates=[
            Update("critic", baseline, Optimiser(rate=0.01), times=2),
            Update("actor", policy_gradient, Optimiser(rate=0.05, warmup=3)),
        ],
        lengths=[2 + index % 7 for index in range(40)],
        collate=collate,
        validate=lambda: {"right": (actor(points).argmax(1) == (points[:, 0] > 0)).float().mean().item()},
        metric="right",
    )
    scores = fit(task, LOOP, folder, seed=3)
    return scores, torch.nn.ModuleDict(task.models).state_dict()


if __name__ == "__main__":
    batches = iter(range(int(sys.argv[2]), -1, -1))
    train(Path(sys.argv[1]), lambda: next(batches) or os._exit(9))
