"""Pretrained image networks as sources of features: a grid of regions, and one pooled vector."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import torch
from PIL import Image
from torch.nn.utils.fusion import fuse_conv_bn_eval
from tqdm import tqdm
from transformers import AutoConfig, AutoModel

from limner.errors import UsageError
from limner.nets.hardware import best_device, compute_dtype
from limner.nets.quiet import load_quietly
from limner.photos.reading import read_picture
from limner.runtime.bases import fetch

SIDE = 224
_RES4F = 3  # Caglayan et al. 2016, section 3.1


class Backbone:
    """A ResNet or another convolutional network, or a vision transformer such as SigLIP or DINOv2."""

    def __init__(self, base: str) -> None:
        folder, self._device = fetch(base), best_device()
        config = AutoConfig.from_pretrained(folder)
        if not (folder / "preprocessor_config.json").is_file():
            raise UsageError(f"{base} is not an image network: it has no preprocessor_config.json")
        model = load_quietly(AutoModel, folder, config=config).eval()
        self.model = getattr(model, "vision_model", model)
        _fold_norms(self.model)
        self._dtype = compute_dtype(self._device)
        self.model.to(self._device, self._dtype, memory_format=torch.channels_last)
        self._mean, self._deviation = (each.to(self._device) for each in _colour_statistics(folder))

    def pixels(self, images: Sequence[Image.Image]) -> torch.Tensor:
        """Squashed, not cropped, so that the regions cover the whole picture."""
        squares = np.stack(
            [np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)) for image in images]
        )
        scaled = (torch.from_numpy(squares).to(self._device) / 255 - self._mean) / self._deviation
        return scaled.permute(0, 3, 1, 2).to(self._device, self._dtype)

    def read(self, paths: Sequence[Path]) -> Iterator[list[Image.Image]]:
        """In batches that suit the device."""
        size = 4 if self._device.type == "cpu" else 64
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in tqdm(range(0, len(paths), size), unit="batch", mininterval=2):
                yield list(pool.map(partial(read_picture, side=SIDE), paths[start : start + size]))

    @torch.inference_mode()
    def __call__(self, images: Sequence[Image.Image]) -> tuple[torch.Tensor, torch.Tensor]:
        """Regions [pictures, regions, width] row by row, and pooled vectors [pictures, width]."""
        output = self.model(self.pixels(images), output_hidden_states=True)
        last = output.last_hidden_state
        if last.dim() == 4:
            return output.hidden_states[_RES4F].flatten(2).mT, last.mean((2, 3))
        patches = last[:, -(int(last.shape[1] ** 0.5) ** 2) :]  # without class and register tokens
        return patches, output.pooler_output if hasattr(self.model, "head") else patches.mean(1)

    def top(self) -> tuple[torch.nn.Module, torch.nn.Module]:
        """What lies between the regions and the pooled vector: all but the last block, and that block."""
        if hasattr(self.model, "head"):
            return torch.nn.Identity(), self.model.head
        if self.model.config.model_type != "resnet":
            raise UsageError("fine-tuning needs a ResNet or SigLIP")
        *before, last = self.model.encoder.stages[-1].layers
        pooling = torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()
        return torch.nn.Sequential(_AsMap(), *before), torch.nn.Sequential(last, *pooling)

    @torch.inference_mode()
    def blocks(self, images: Sequence[Image.Image]) -> dict[str, torch.Tensor]:
        """Each residual block's output, averaged over the picture, under He et al.'s names such as res4f."""
        if self.model.config.model_type != "resnet":
            raise UsageError("the layer probe needs a ResNet")
        maps, pooled = self.model.embedder(self.pixels(images)), {}
        for number, stage in enumerate(self.model.encoder.stages, 2):
            for place, block in enumerate(stage.layers):
                maps = block(maps)
                letter = ascii_lowercase[place] if len(stage.layers) <= 26 else f"b{place}"
                pooled[f"res{number}{letter}"] = maps.mean((2, 3))
        return pooled


class _AsMap(torch.nn.Module):
    def forward(self, regions: torch.Tensor) -> torch.Tensor:
        return regions.mT.unflatten(2, (-1, round(regions.shape[1] ** 0.5)))


def _colour_statistics(folder: Path) -> tuple[torch.Tensor, torch.Tensor]:
    settings = json.loads((folder / "preprocessor_config.json").read_text(encoding="utf-8"))
    return torch.tensor(settings["image_mean"]), torch.tensor(settings["image_std"])


def _fold_norms(model: torch.nn.Module) -> None:
    """A frozen batch norm is part of the convolution before it."""
    for layer in list(model.modules()):
        if isinstance(getattr(layer, "normalization", None), torch.nn.BatchNorm2d):
            layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)  # type: ignore
            layer.normalization = torch.nn.Identity()
