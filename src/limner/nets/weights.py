"""A torch module's weights in a safetensors file, with notes on how to build it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from limner.errors import ModelError, one_line
from limner.nets.hardware import best_device
from limner.runtime.tensors import load_tensors, save_tensors


def _own_state(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """A weight that two layers share counts once."""
    repeats = (
        dict(model.named_parameters(remove_duplicate=False)).keys() - dict(model.named_parameters()).keys()
    )
    return {name: each for name, each in model.state_dict().items() if name not in repeats}


def save_weights(model: torch.nn.Module, path: Path, notes: Mapping[str, Any]) -> None:
    save_tensors(path, {name: each.cpu().numpy() for name, each in _own_state(model).items()}, notes)


def load_weights[Model: torch.nn.Module](model: Model, path: Path, *, partly: bool = False) -> Model:
    """The model, ready to use. With `partly`, it may have layers that the file lacks."""
    tensors = {name: torch.from_numpy(each) for name, each in load_tensors(path)[0].items()}
    if not partly and (missing := _own_state(model).keys() - tensors.keys()):
        raise ModelError(f"{path} has no weights for {min(missing)}")
    try:
        model.load_state_dict(tensors, strict=False)
    except RuntimeError as error:
        raise ModelError(f"{path} has other sizes than this network: {one_line(error)}") from error
    return model.to(best_device()).eval()
