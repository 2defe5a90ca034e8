"""The loop's state on disk: one file to resume from, and the weights kept for averaging."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from limner.errors import ModelError
from limner.runtime.files import replacing, write_text
from limner.runtime.tensors import read_notes


@dataclass
class Progress:
    step: int = 0
    log: list[dict[str, float]] = field(default_factory=list)  # one entry a validation
    losses: dict[str, float] = field(default_factory=dict)  # summed since the last validation


class Checkpoints:
    def __init__(
        self, folder: Path, models: Mapping[str, torch.nn.Module], optimisers: Sequence[torch.optim.Optimizer]
    ) -> None:
        self._folder = folder
        self._latest = folder / "checkpoint.safetensors"
        self._models = torch.nn.ModuleDict(models)
        self._optimisers = optimisers

    def _weights(self) -> dict[str, torch.Tensor]:
        """What training can change. Frozen parameters come from the base model again."""
        learned = {name: each for name, each in self._models.named_parameters() if each.requires_grad}
        stored = self._models.state_dict().keys()
        buffers = {name: each for name, each in self._models.named_buffers() if name in stored}
        return {name: each.detach().contiguous() for name, each in {**learned, **buffers}.items()}

    def _snapshot(self, step: int) -> Path:
        return self._folder / f"weights-{step}.safetensors"

    def snapshot(self, step: int) -> None:
        with replacing(self._snapshot(step)) as partial:
            save_file(self._weights(), partial)

    def save(self, progress: Progress, keep: Sequence[int]) -> None:
        tensors = self._weights()
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{index}/{name}": value for name, value in state.items()}
        with replacing(self._latest) as partial:
            save_file(tensors, partial, metadata={"limner": json.dumps(asdict(progress))})
        write_text(self._folder / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in progress.log))
        # Only now: until the line above, the previous checkpoint still counted on them.
        for path in set(self._folder.glob("weights-*.safetensors")) - set(map(self._snapshot, keep)):
            path.unlink()

    def resume(self) -> Progress:
        if not self._latest.exists():
            return Progress()
        try:
            progress = Progress(**read_notes(self._latest))
        except ModelError as error:
            raise ModelError(f"{error}; delete it to train this stage from its start") from error
        tensors = load_file(self._latest)
        states: list[dict[int, dict[str, Any]]] = [{} for _ in self._optimisers]
        for key in [key for key in tensors if key.startswith("optimiser/")]:
            _, number, index, name = key.split("/")
            states[int(number)].setdefault(int(index), {})[name] = tensors.pop(key).clone()
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        self._models.load_state_dict(tensors, strict=False)
        return progress

    def load_average(self, steps: Sequence[int]) -> None:
        total: dict[str, torch.Tensor] = {}
        for step in steps:
            for name, tensor in load_file(self._snapshot(step)).items():
                total[name] = total.get(name, 0) + tensor.double()
        self._models.load_state_dict({name: each / len(steps) for name, each in total.items()}, strict=False)
