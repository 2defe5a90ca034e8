"""Low-rank adapters (Hu et al. 2021): W + B A, with B [out, rank] and A [rank, in]."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer

from limner.runtime.tensors import Floats, load_tensors, save_tensors


def add_adapter(model: torch.nn.Module, rank: int) -> None:
    """Freeze the model and give each linear layer but the output head a float32 adapter."""
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear"), model)
    for module in model.modules():
        if isinstance(module, LoraLayer):
            for matrix in _matrices(module):
                matrix.data = matrix.data.float()
            module.cast_input_dtype_enabled = False  # autocast would only cast it back


def save_adapter(model: torch.nn.Module, path: Path, notes: Mapping[str, Any], strength: float = 1) -> None:
    """A strength below 1 leaves the model that far along the way from its base (Wortsman et al. 2022)."""
    tensors: dict[str, Floats] = {}
    for name, module in model.named_modules():
        if isinstance(module, LoraLayer):
            # Both are stored with a row for each rank, which keeps the int8 scales few.
            a, b = (matrix.detach().cpu().numpy() for matrix in _matrices(module))
            tensors |= {f"{name}.A": a, f"{name}.B": strength * b.T}
    save_tensors(path, tensors, notes, int8=True)


def adapter_rank(path: Path) -> int:
    return len(next(iter(load_tensors(path)[0].values())))


@torch.no_grad()
def load_adapter(model: torch.nn.Module, path: Path) -> None:
    """Start the adapter that `add_adapter` gave a model from a saved one, which may have a lower rank."""
    tensors, _ = load_tensors(path)
    for name, module in model.named_modules():
        if isinstance(module, LoraLayer):
            a, b = _matrices(module)
            rank = len(tensors[f"{name}.A"])
            a[:rank] = torch.from_numpy(tensors[f"{name}.A"])
            b[:, :rank] = torch.from_numpy(tensors[f"{name}.B"]).T


@torch.no_grad()
def merge_adapter(model: torch.nn.Module, path: Path) -> None:
    tensors, _ = load_tensors(path)
    for name in [name.removesuffix(".A") for name in tensors if name.endswith(".A")]:
        change = torch.from_numpy(tensors[f"{name}.B"]).T @ torch.from_numpy(tensors[f"{name}.A"])
        model.get_parameter(f"{name}.weight").add_(change)


def _matrices(layer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    return layer.lora_A["default"].weight, layer.lora_B["default"].weight
