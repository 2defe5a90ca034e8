"""Poems by a run of I2P-GAN or of one of its baselines, which write from the picture alone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from limner.errors import UsageError
from limner.poetry.clues import Clues
from limner.runtime.trained import TrainedPoet, load_poet

_HONOURED = ("lines", "seed")
_NAMES = {"including": "with"}


class RunPoet:
    def __init__(self, run: str | Path) -> None:
        self._run = run

    def check(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if value and name not in _HONOURED and (name, value) not in (("form", "free"), ("candidates", 1)):
                raise UsageError(
                    f"{self._run} writes from the picture alone, and cannot honour {_NAMES.get(name, name)}"
                )

    @cached_property
    def _system(self) -> TrainedPoet:
        return load_poet(self._run)

    def write(self, photo: Image.Image, seeds: range, lines: int | None) -> tuple[Clues, list[str]]:
        sight = self._system.see(photo)
        subject, scene, mood = self._system.symbols(sight)
        return Clues(tuple(filter(None, [subject])), scene, mood), [
            self._system.write(sight, seed, lines)[0] for seed in seeds
        ]
