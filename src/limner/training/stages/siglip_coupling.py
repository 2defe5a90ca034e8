"""The visual-poetic embedding on SigLIP: a linear change of each side, from none or from whitening."""

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout, normalize

from limner.evaluation.retrieval import recall
from limner.nets.hardware import best_device
from limner.nets.seq2seq.architecture import Rate
from limner.runtime.runs import COUPLING
from limner.runtime.tensors import load_tensors, save_tensors
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.pair_vectors import PAIR_VECTORS

_SIDES = ("pictures", "poems")


class SiglipCoupling(Stage):
    vectors: str = "vectors"
    sharpness: PositiveFloat = 20
    dropout: Rate = 0.2
    # Damp the directions whose variance is more than so many times the mean, before anything is learnt.
    whitening: PositiveFloat | None = Field(default=None, exclude_if=lambda whitening: whitening is None)
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (COUPLING,)

    def needs(self) -> list[str]:
        return [self.vectors]

    def run(self, workspace: Workspace) -> None:
        stored, notes = load_tensors(workspace.earlier[self.vectors] / PAIR_VECTORS)
        vectors = {name: torch.from_numpy(each).to(best_device()) for name, each in stored.items()}
        means = {side: vectors[f"train.{side}"].mean(0) for side in _SIDES}
        whitened = {side: self._whitener(vectors[f"train.{side}"]) for side in _SIDES}
        changes = torch.nn.ParameterDict(
            {side: torch.zeros(len(mean), len(mean)) for side, mean in means.items()}
        )

        def cosines(split: str, rows: list[int] | slice) -> Tensor:
            centred = (
                dropout(
                    (vectors[f"{split}.{side}"][rows] - means[side]) @ whitened[side],
                    self.dropout,
                    changes.training,
                )
                for side in _SIDES
            )
            pictures, poems = (
                normalize(own + own @ changes[side]) for own, side in zip(centred, _SIDES, strict=True)
            )
            return (pictures @ poems.T).float()

        def objective(rows: list[int]) -> Tensor:
            logits = self.sharpness * cosines("train", rows)
            own = torch.arange(len(rows), device=logits.device)
            return cross_entropy(logits, own) + cross_entropy(logits.T, own)

        def validate() -> dict[str, float]:
            found = recall(cosines("val", slice(None)).cpu().numpy())
            return found | {"recall": sum(found.values())}

        updates, lengths = [Update("changes", objective, self.optimiser)], [1] * len(vectors["train.poems"])
        fit(
            Task({"changes": changes}, updates, lengths, lambda rows, _: rows, validate, "recall"),
            self.loop,
            workspace.folder,
            self.seed,
        )
        both = {
            side: own + own @ changes[side] - torch.eye(len(own)).to(own) for side, own in whitened.items()
        }
        parts = {"mean": means, "change": both}
        tensors = {
            f"{side}.{name}": own[side].detach().cpu().numpy()
            for name, own in parts.items()
            for side in _SIDES
        }
        save_tensors(workspace.folder / COUPLING, tensors, notes, int8=True)

    def _whitener(self, rows: Tensor) -> Tensor:
        if not self.whitening:
            return torch.eye(rows.shape[1]).to(rows)
        variances, directions = torch.linalg.eigh(rows.T.cov())
        damping: Tensor = (1 + variances / variances.mean() / self.whitening).rsqrt()
        return damping * directions @ directions.T  # type: ignore[no-any-return]
