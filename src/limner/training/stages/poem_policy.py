"""The poet's adapter, rewarded by its critics and its starting verdicts, and held near where it started."""

from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from limner.nets.adapters import save_adapter
from limner.nets.padding import IGNORED, pad
from limner.nets.poem_critics import PoemCritics
from limner.poetry.soundness import Verdicts
from limner.runtime import runs
from limner.runtime.tensors import read_notes
from limner.training.drafting import Attempt, load_writer
from limner.training.loop import Task, Update, fit
from limner.training.policy_gradient import policy_loss, token_log_chances
from limner.training.stage import Workspace
from limner.training.stages.poem_critics import Judged


class PoemPolicy(Judged):
    critics: str = "critics"
    samples: int = Field(default=4, ge=2)  # for each picture
    restraint: NonNegativeFloat = 0.5
    held_out: PositiveInt = 64  # pictures

    products = (runs.ADAPTER,)

    def needs(self) -> list[str]:
        return [*super().needs(), self.critics]

    def run(self, workspace: Workspace) -> None:
        drafter, read, pictures, _ = self.equip(workspace)
        adapter = workspace.earlier[self.writer] / runs.ADAPTER
        start, critics = (
            load_writer(adapter),
            PoemCritics.load(workspace.earlier[self.critics] / runs.CRITICS),
        )
        verdicts = Verdicts(drafter.pieces, start.config.eos_token_id)
        first = min(self.held_out, len(pictures) // 2)

        @torch.no_grad()
        def judge(drafts: list[Attempt]) -> tuple[Tensor, Tensor]:
            """The rewards, and the starting model's log chances."""
            rewards = critics(
                pictures[[each.picture for each in drafts]], *read([each.text for each in drafts])
            )
            outputs, tokens = _read(start, drafts)
            head = start.get_output_embeddings().weight
            watched = (outputs @ head[verdicts.watched].T).float().cpu()
            lengths = [sum(each.chosen) for each in drafts]
            soundness = [
                verdicts.soundness(chosen.tolist(), logits.tolist())
                for chosen, logits in zip(tokens.split(lengths), watched.split(lengths), strict=True)
            ]
            return rewards + rewards.new_tensor(soundness).exp(), token_log_chances(outputs, head, tokens)

        def objective(drafts: list[Attempt]) -> Tensor:
            if not drafts:  # none came to its end
                return torch.zeros((), requires_grad=True)
            (rewards, at_start), lengths = judge(drafts), [sum(each.chosen) for each in drafts]
            prompts = [each.picture for each in drafts]
            return policy_loss(
                _log_chances(drafter.model, drafts), lengths, rewards, prompts, at_start, self.restraint
            )

        def validate() -> dict[str, float]:
            if not (drafts := drafter.draft(range(first), self.samples, np.random.default_rng(0))):
                return {"reward": 0, "divergence": 0}
            rewards, at_start = judge(drafts)
            return {
                "reward": rewards.mean().item(),
                "divergence": (_log_chances(drafter.model, drafts) - at_start).mean().item(),
            }

        task = Task(
            models={"writer": drafter.model},
            updates=[Update("writer", objective, self.optimiser)],
            lengths=drafter.lengths[first:],
            collate=lambda rows, rng: drafter.draft([first + row for row in rows], self.samples, rng),
            validate=validate,
            metric="reward",
        )
        fit(task, self.loop, workspace.folder, self.seed)
        save_adapter(drafter.model, workspace.folder / runs.ADAPTER, read_notes(adapter))


def _log_chances(model: Any, drafts: list[Attempt]) -> Tensor:
    outputs, tokens = _read(model, drafts)
    return token_log_chances(outputs, model.get_output_embeddings().weight, tokens)


def _read(model: Any, drafts: list[Attempt]) -> tuple[Tensor, Tensor]:
    """The tokens that the writer chose, end to end, after the outputs that predict them."""
    tokens = pad([each.prompt + each.tokens for each in drafts], 0).to(model.device)
    rows = (
        [IGNORED] * len(each.prompt)
        + [t if own else IGNORED for t, own in zip(each.tokens, each.chosen, strict=True)]
        for each in drafts
    )
    labels = pad(list(rows), IGNORED)[:, 1:].to(model.device)
    hidden = model.base_model(tokens[:, :-1], use_cache=False).last_hidden_state
    return hidden[labels != IGNORED], labels[labels != IGNORED]
