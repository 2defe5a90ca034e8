"""The loop's state on disk: one file to resume from, and the weights kept for averaging."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from limner.errors import ModelError, one_line
from limner.runtime.files import checksum, replacing, write_text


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
        _write(self._snapshot(step), self._weights(), {})

    def save(self, progress: Progress, keep: Sequence[int]) -> None:
        tensors = self._weights()
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{index}/{name}": value for name, value in state.items()}
        _write(self._latest, tensors, asdict(progress))
        write_text(self._folder / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in progress.log))
        # Only now: until the line above, the previous checkpoint still counted on them.
        for path in set(self._folder.glob("weights-*.safetensors")) - set(map(self._snapshot, keep)):
            path.unlink()

    def resume(self) -> Progress:
        if not self._latest.exists():
            return Progress()
        tensors, notes = self._read(self._latest)
        states: list[dict[int, dict[str, Any]]] = [{} for _ in self._optimisers]
        for key in [key for key in tensors if key.startswith("optimiser/")]:
            _, number, index, name = key.split("/")
            states[int(number)].setdefault(int(index), {})[name] = tensors.pop(key).clone()
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        self._models.load_state_dict(tensors, strict=False)
        return Progress(**notes)

    def load_average(self, steps: Sequence[int]) -> None:
        total: dict[str, torch.Tensor] = {}
        for step in steps:
            for name, tensor in self._read(self._snapshot(step))[0].items():
                total[name] = total.get(name, 0) + tensor.double()
        self._models.load_state_dict({name: each / len(steps) for name, each in total.items()}, strict=False)

    def _read(self, path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
        try:
            with safe_open(path, "pt") as file:
                notes = json.loads((file.metadata() or {}).get("limner", "{}"))
            tensors = load_file(path)
            if "checksum" in notes and notes.pop("checksum") != _checksum(tensors):  # older ones have none
                raise ValueError("its checksum is wrong")
        except (OSError, SafetensorError, ValueError) as error:
            raise ModelError(
                f"{path} is damaged or missing: {one_line(error)}; "
                f"delete {self._latest.name} in that folder to train this stage from its start"
            ) from error
        return tensors, notes


def _write(path: Path, tensors: dict[str, torch.Tensor], notes: dict[str, Any]) -> None:
    with replacing(path) as partial:
        try:
            save_file(tensors, partial, {"limner": json.dumps(notes | {"checksum": _checksum(tensors)})})
        except SafetensorError as error:  # as it reports a full disk
            raise ModelError(f"cannot write {path}: {one_line(error)}") from error


def _checksum(tensors: Mapping[str, torch.Tensor]) -> int:
    return checksum(tensors[name].cpu().flatten().view(torch.uint8).numpy().data for name in sorted(tensors))
