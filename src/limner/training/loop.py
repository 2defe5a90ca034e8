"""The one training loop.

All randomness of a step (batch, augmentation, dropout, sampling) is seeded by the step's number.
So a checkpoint needs no generator states, and a resumed run ends with the same weights.
"""

import json
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from accelerate.utils import send_to_device, set_seed
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from tqdm import tqdm

from limner.data.batches import bucket
from limner.errors import InputError, ModelError
from limner.nets.hardware import autocast, best_device, keep_freed_memory
from limner.runtime.files import write_text
from limner.training.checkpoints import Checkpoints, Progress
from limner.training.optimiser import Optimiser
from limner.training.stage import Settings
from limner.training.team import Team

log = logging.getLogger(__name__)


class Loop(Settings):
    epochs: PositiveFloat = 1
    batch_tokens: PositiveInt = 2048
    validate_every: PositiveInt = 200  # steps
    patience: PositiveInt | None = None  # validations without a new best before stopping
    average: PositiveInt = 1  # how many validated checkpoints make the final weights
    choose: Literal["best", "last"] = "best"
    save_seconds: NonNegativeFloat = 120
    # Left out of a stage's key when unset, so that stages finished without them stay finished.
    steps: PositiveInt | None = Field(
        default=None, exclude_if=lambda steps: steps is None
    )  # instead of epochs
    batch_size: PositiveInt | None = Field(
        default=None, exclude_if=lambda size: size is None
    )  # most examples


@dataclass(frozen=True)
class Update[Batch]:
    """One turn in each step: the named model learns from an objective, which may sample."""

    model: str
    objective: Callable[[Batch], torch.Tensor]
    optimiser: Optimiser
    times: int = 1
    rate_shares: Mapping[str, float] = field(default_factory=dict)  # for parts of the model that learn slower


@dataclass(frozen=True)
class Task[Batch]:
    models: Mapping[str, torch.nn.Module]
    updates: Sequence[Update[Batch]]
    lengths: Sequence[int]  # of each training example, in tokens
    collate: Callable[[list[int], np.random.Generator], Batch]
    validate: Callable[[], dict[str, float]]  # may decode; runs without gradients or dropout
    metric: str
    higher_is_better: bool = True
    ties: Sequence[int] | None = None  # orders examples of equal length, to spare padding elsewhere


def fit[Batch](
    task: Task[Batch], settings: Loop, folder: Path, seed: int, team: Team | None = None
) -> dict[str, float]:
    """Train, leave the chosen weights in the task's models, and return their validation scores."""
    if not task.lengths:
        raise InputError("there are no training examples")
    keep_freed_memory()
    team, device = team or Team(), best_device()
    for model in task.models.values():
        model.to(device).train()
    optimisers = [
        update.optimiser.build(_groups(task.models[update.model], update.rate_shares))
        for update in task.updates
    ]
    checkpoints = Checkpoints(folder, task.models, optimisers)
    progress = checkpoints.resume()
    group = partial(bucket, task.lengths, settings.batch_tokens, ties=task.ties, at_most=settings.batch_size)
    per_epoch = len(group())
    total = settings.steps or math.ceil(per_epoch * settings.epochs)
    if team.leads and total <= (warmup := max(update.optimiser.warmup for update in task.updates)):
        log.warning(
            "limner: training ends after %d steps, within its warm-up of %d, so it will learn little; "
            "for a small corpus, raise loop.steps and lower optimiser.warmup",
            total,
            warmup,
        )
    batches: list[list[int]] = []
    saved_at = time.monotonic()

    bar = tqdm(total=total, initial=progress.step, unit="step", mininterval=2, disable=not team.leads)
    with bar:
        while progress.step < total and not _out_of_patience(task, settings, progress):
            epoch, place = divmod(progress.step, per_epoch)
            if place == 0 or not batches:
                batches = group(np.random.default_rng([seed, 0, epoch]))
            progress.step += 1
            rng = np.random.default_rng([seed, 1, progress.step])
            set_seed((int(rng.integers(2**32)) + team.rank) % 2**32)
            own, share = team.divide(batches[place], task.lengths)
            batch = send_to_device(task.collate(own, rng), device)
            for update, optimiser in zip(task.updates, optimisers, strict=True):
                for parameters in optimiser.param_groups:
                    parameters["lr"] = parameters["share"] * update.optimiser.rate_at(progress.step, total)
                loss = _take_turn(update, optimiser, batch, team, share)
                name = f"{update.model}_loss"
                progress.losses[name] = progress.losses.get(name, 0.0) + loss
            bar.update()

            validating = progress.step % settings.validate_every == 0 or progress.step == total
            if validating:
                _record(progress, team.from_leader(lambda: _validate(task)))
                bar.set_postfix({key: value for key, value in progress.log[-1].items() if key != "step"})
            if team.leads and (validating or time.monotonic() - saved_at >= settings.save_seconds):
                if validating:
                    checkpoints.snapshot(progress.step)
                checkpoints.save(progress, keep=_chosen(task, settings, progress))
                saved_at = time.monotonic()

    def finish() -> dict[str, float]:
        checkpoints.load_average(_chosen(task, settings, progress))
        scores = _validate(task)
        write_text(folder / "scores.json", json.dumps(scores, indent=2) + "\n")
        log.info("validation: %s", ", ".join(f"{name} {value:.4g}" for name, value in scores.items()))
        return scores

    return team.from_leader(finish)


def _groups(model: torch.nn.Module, shares: Mapping[str, float]) -> list[dict[str, Any]]:
    """What can learn, by its share of the rate."""
    groups: dict[float, list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(shares.get(name.partition(".")[0], 1), []).append(parameter)
    return [{"params": parameters, "share": share} for share, parameters in groups.items()]


def _take_turn[Batch](
    update: Update[Batch], optimiser: torch.optim.Optimizer, batch: Batch, team: Team, share: float
) -> float:
    mean, parameters = 0.0, [each for group in optimiser.param_groups for each in group["params"]]
    for _ in range(update.times):
        optimiser.zero_grad()  # another model's objective may have left gradients here
        with autocast(best_device()):
            loss = update.objective(batch)
        loss.backward()
        if not math.isfinite(value := team.combine(loss, parameters, share)):
            raise ModelError(f"the loss of {update.model} is no longer finite; lower its learning rate")
        torch.nn.utils.clip_grad_norm_(parameters, update.optimiser.clip)
        optimiser.step()
        mean += value / update.times
    return mean


def _validate[Batch](task: Task[Batch]) -> dict[str, float]:
    torch.nn.ModuleDict(task.models).eval()
    set_seed(0)  # a validation that samples compares models, not luck
    with torch.no_grad(), autocast(best_device()):
        scores = task.validate()
    torch.nn.ModuleDict(task.models).train()
    return scores


def _record(progress: Progress, scores: dict[str, float]) -> None:
    steps = progress.step - (progress.log[-1]["step"] if progress.log else 0)
    means = {name: total / steps for name, total in progress.losses.items()}
    progress.log.append({"step": progress.step, **means, **scores})
    progress.losses.clear()


def _best_first[Batch](task: Task[Batch], progress: Progress) -> list[dict[str, float]]:
    return sorted(progress.log, key=lambda row: row[task.metric], reverse=task.higher_is_better)


def _chosen[Batch](task: Task[Batch], settings: Loop, progress: Progress) -> list[int]:
    rows = _best_first(task, progress) if settings.choose == "best" else progress.log[::-1]
    return [int(row["step"]) for row in rows[: settings.average]]


def _out_of_patience[Batch](task: Task[Batch], settings: Loop, progress: Progress) -> bool:
    if settings.patience is None or not progress.log:
        return False
    best = _best_first(task, progress)[0]
    return sum(row["step"] > best["step"] for row in progress.log) >= settings.patience
