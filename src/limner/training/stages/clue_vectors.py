"""A SigLIP vector for each word of the clue vocabulary, and the bias to take off its score."""

import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
from pydantic import Field, NonNegativeFloat

from limner.data.lyrics import Lyric, read_lyrics
from limner.data.text import read_lines
from limner.errors import InputError, one_line
from limner.nets.siglip import text_embedder
from limner.poetry.clues import SHARPNESS
from limner.poetry.words import stems
from limner.runtime.bases import SIGLIP, fetch, locate
from limner.runtime.runs import CLUES
from limner.runtime.tensors import save_tensors
from limner.training.stage import Base, Settings, Stage, Workspace, find
from limner.training.stages.image_features import mean_picture


class Vocabulary(Settings):
    objects: dict[str, dict[str, list[str]]] = Field(min_length=1)  # realm -> general word -> specific words
    scenes: list[str] = Field(min_length=1)
    moods: list[str] = Field(min_length=1)


class Templates(Settings):
    objects: list[str] = Field(default=["a photo of a {}", "{}"], min_length=1)
    scenes: list[str] = Field(default=["a photo taken in the {}", "{}"], min_length=1)
    moods: list[str] = Field(default=["a {} mood", "a {} scene", "a photo that feels {}"], min_length=1)


class ClueVectors(Stage):
    base: Base = SIGLIP
    vocabulary: str = "limner:vocabulary.toml"
    background: str  # the image-features stage whose pictures measure each word's bias
    background_share: float = Field(default=0.5, ge=0, le=1)  # all of it would favour rare words too much
    poems: list[str] = Field(default_factory=list)  # an object or scene that they often name is preferred
    familiarity: NonNegativeFloat = 0.4  # logits for each e-fold of such poems
    templates: Templates = Templates()

    products = (CLUES,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), *(find(data, name) for name in (self.vocabulary, *self.poems))]

    def needs(self) -> list[str]:
        return [self.background]

    def run(self, workspace: Workspace) -> None:
        path = find(workspace.data, self.vocabulary)
        try:
            vocabulary = Vocabulary.model_validate(tomllib.loads("".join(read_lines(path))))
        except ValueError as error:
            raise InputError(
                f"{path} is not a vocabulary of objects, scenes and moods: {one_line(error)}"
            ) from error
        background = mean_picture(workspace, self.background, self.base)

        objects = [
            (word, general, realm)
            for realm, groups in vocabulary.objects.items()
            for general, specific in groups.items()
            for word in (general, *specific)
        ]
        words = {
            "objects": [word for word, _, _ in objects],
            "scenes": vocabulary.scenes,
            "moods": vocabulary.moods,
        }
        embed = text_embedder(fetch(self.base))
        named = _count_phrases(read_lyrics(find(workspace.data, name) for name in self.poems))
        tensors = {}
        for kind, names in words.items():
            tensors[kind] = embed(names, getattr(self.templates, kind))
            bias = self.background_share * tensors[kind] @ background
            if kind != "moods":
                bias -= self.familiarity / SHARPNESS * np.log1p([named[tuple(stems(name))] for name in names])
            tensors[f"{kind}.bias"] = bias
        save_tensors(
            workspace.folder / CLUES, tensors, {"base": self.base, **words, "objects": objects}, int8=True
        )


def _count_phrases(lyrics: list[Lyric]) -> Counter[tuple[str, ...]]:
    """In how many poems, or their clues, each run of up to three words occurs."""
    counts: Counter[tuple[str, ...]] = Counter()
    for lyric in lyrics:
        found = stems(" ".join([lyric.poem, *lyric.objects, lyric.scene or ""]))
        counts.update(
            {tuple(found[start : start + size]) for size in (1, 2, 3) for start in range(len(found))}
        )
    return counts
