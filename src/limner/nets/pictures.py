"""Where a recipe's image features come from, and the features of one split's lines."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from PIL import Image
from pydantic import PositiveInt, model_validator
from torch.nn.functional import adaptive_avg_pool2d, layer_norm

from limner.data.parallel import read_aligned
from limner.data.splits import find_pictures, picture_key
from limner.errors import InputError, UsageError, one_line
from limner.nets.feature_cache import Features, cached_features
from limner.nets.settings import Base, Settings
from limner.runtime.bases import RESNET, locate

if TYPE_CHECKING:
    from limner.nets.backbones import Backbone

log = logging.getLogger(__name__)
NO_PICTURE = -1
_NOTHING = np.empty((0, 0, 0), np.float16)


@dataclass(frozen=True)
class Bank:
    regions: Features  # [pictures, regions, width]
    pooled: Features  # [pictures, width]
    rows: list[int]  # for each line its picture, or NO_PICTURE

    def take(self, kind: str, rows: Sequence[int], device: torch.device) -> torch.Tensor:
        """Each vector standardised, since backbones' scales differ by orders of magnitude."""
        features = torch.from_numpy(getattr(self, kind)[list(rows)]).to(device, non_blocking=True)
        autocast = torch.is_autocast_enabled(device.type)
        features = features.to(torch.get_autocast_dtype(device.type) if autocast else torch.float32)
        return layer_norm(features, features.shape[-1:]).to(features.dtype)

    def of(self, lines: Sequence[int | None]) -> Bank:
        """The pictures of these lines, in their order. None is a line without."""
        return replace(self, rows=[NO_PICTURE if line is None else self.rows[line] for line in lines])

    def coarser(self, grid: int | None) -> Bank:
        side = round(self.regions.shape[1] ** 0.5)
        if grid is None or grid >= side or not len(self.regions):
            return self
        if side**2 != self.regions.shape[1]:
            raise UsageError(
                f"{self.regions.shape[1]} regions are not a square, so pictures.grid cannot apply"
            )
        regions = np.empty((len(self.regions), grid**2, self.regions.shape[2]), np.float16)
        for start in range(0, len(regions), 64):
            maps = torch.tensor(self.regions[start : start + 64]).float().unflatten(1, (side, side))
            regions[start : start + 64] = (
                adaptive_avg_pool2d(maps.permute(0, 3, 1, 2), grid).flatten(2).mT.half()
            )
        return replace(self, regions=regions)


class Pictures(Settings):
    folder: str = "images"  # beside Multi30k's `data`, or beside the text files
    backbone: Base = RESNET
    features: str | None = None  # instead: a .npy file, where {split} stands for the split's name
    ids: str | None = None  # the picture of each of its rows
    grid: PositiveInt | None = None  # average the regions down to this many a side
    at_most: PositiveInt | None = None  # training pictures

    @model_validator(mode="after")
    def _features_have_ids(self) -> Pictures:
        if (self.features is None) != (self.ids is None):
            raise ValueError("features and ids go together")
        return self

    def inputs(self, root: Path, split: str = "*") -> list[str | Path]:
        if self.features is None or self.ids is None:
            if not (root / self.folder).is_dir():
                raise InputError(
                    f"this recipe needs pictures, but there is no folder {root / self.folder}; "
                    "name theirs with --set STAGE.pictures.folder=FOLDER"
                )
            return [locate(self.backbone), root / self.folder]
        patterns = [root / name.replace("{split}", split) for name in (self.features, self.ids)]
        return [file for each in patterns for file in sorted(each.parent.glob(each.name)) or [each]]

    def open(self, root: Path, split: str, names: Sequence[str], *, training: bool = False) -> Bank:
        """The features for lines whose pictures have these names."""
        distinct = sorted(set(names) - {""}, key=picture_key)
        limit = self.at_most if training else None
        if self.features is None:
            files = zip(distinct, find_pictures(distinct, root / self.folder), strict=True)
            found = [(name, file) for name, file in files if file][:limit]
            places = {name: row for row, (name, _) in enumerate(found)}
            arrays = (
                cached_features(self.backbone, [file for _, file in found]) if found else (_NOTHING, _NOTHING)
            )
        else:
            features, ids = map(Path, self.inputs(root, split))
            (lines,) = read_aligned([ids])
            listed = {picture_key(name): row for row, name in enumerate(lines)}
            arrays = _read_features(features, ids, len(lines))
            known = [name for name in distinct if picture_key(name) in listed][:limit]
            places = {name: listed[picture_key(name)] for name in known}
        rows = [places.get(name, NO_PICTURE) for name in names]
        have = len(rows) - rows.count(NO_PICTURE)
        log.info("%s: %d of %d lines have a picture (%.0f%%)", split, have, len(rows), 100 * have / len(rows))
        return Bank(arrays[0], arrays[1], rows).coarser(self.grid)


def _read_features(path: Path, ids: Path, count: int) -> tuple[Features, Features]:
    """[pictures, width], [pictures, regions, width], or Multi30k's [pictures, width, rows, columns]."""
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a .npy file of numbers: {one_line(error)}") from error
    if not isinstance(array, np.ndarray) or array.ndim not in (2, 3, 4) or array.dtype.kind != "f":
        raise InputError(f"{path} must hold one array of floats with 2, 3 or 4 dimensions")
    if len(array) != count:
        raise InputError(f"{path} has {len(array)} rows but {ids} has {count} lines")
    regions = array.reshape(*array.shape[:2], -1).swapaxes(1, 2) if array.ndim != 3 else array
    return regions, regions.mean(1, dtype=np.float32)


class Eye:
    """Features for pictures as they come, from the backbone that a system was trained with."""

    def __init__(self, settings: Pictures) -> None:
        self._settings = settings

    @cached_property
    def _backbone(self) -> Backbone:
        from limner.nets.backbones import Backbone  # transformers takes seconds to import

        if self._settings.features:
            raise UsageError("this run learnt from given features, so it cannot read a picture itself")
        return Backbone(self._settings.backbone)

    def __call__(self, pictures: Sequence[Image.Image | None]) -> Bank:
        distinct = {id(picture): picture for picture in pictures if picture}
        found = [self._backbone([picture]) for picture in distinct.values()]
        arrays = [torch.cat(each).half().cpu().numpy() for each in zip(*found, strict=True)] or [_NOTHING] * 2
        rows = {key: row for row, key in enumerate(distinct)}
        lines = [rows.get(id(picture), NO_PICTURE) for picture in pictures]
        return Bank(arrays[0], arrays[1], lines).coarser(self._settings.grid)


@dataclass(frozen=True)
class Sights:
    """What each of several systems saw: `limner.runtime.trained.Seen`."""

    banks: Sequence[Bank | None]

    @property
    def pictured(self) -> list[bool]:
        rows = zip(*(bank.rows for bank in self.banks if bank), strict=True)
        return [max(each) != NO_PICTURE for each in rows]

    def of(self, items: Sequence[int | None]) -> Sights:
        return Sights([bank and bank.of(items) for bank in self.banks])
