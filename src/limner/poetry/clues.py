"""Poetic clues: the object, scene and sentiment of a picture (Liu et al. 2018, section 3.1).

Each word's score is its SigLIP similarity to the picture, less its mean similarity to any picture.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from limner.runtime.tensors import Floats, load_tensors

_SHARPNESS = 110.0  # about SigLIP's own logit scale
_BIAS_SHARE = 0.7
_SURE_OF_KIND = 0.55  # a specific word's share of its group, below which the general word is used
_SURE_OF_SCENE = 0.3
_SECOND_OBJECT = 0.15  # its chance, relative to the subject's
_SYNONYMS = 0.8  # cosine above which two words would name one thing twice


@dataclass(frozen=True)
class Clues:
    objects: tuple[str, ...] = ()  # the subject first
    scene: str | None = None
    mood: str | None = None


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._tensors, notes = load_tensors(path)
        self._scenes, self._moods = notes["scenes"], notes["moods"]
        self._words, generals, self._realms = zip(*notes["objects"], strict=True)
        place = {word: index for index, word in enumerate(self._words)}
        self._general = np.array([place[general] for general in generals])

    def clues(self, picture: Floats) -> Clues:
        """From a picture's unit vector."""
        objects = self._objects(self._chances("objects", picture))
        scenes = self._chances("scenes", picture)
        scene = self._scenes[scenes.argmax()] if scenes.max() >= _SURE_OF_SCENE else None
        mood = self._moods[self._chances("moods", picture).argmax()]
        return Clues(
            objects, None if any(scene in (each, each.split()[-1]) for each in objects) else scene, mood
        )

    def _chances(self, kind: str, picture: Floats) -> Floats:
        scores = _SHARPNESS * (self._tensors[kind] @ picture - _BIAS_SHARE * self._tensors[f"{kind}.bias"])
        chances: Floats = np.exp(scores - scores.max())
        return chances / chances.sum()

    def _objects(self, chances: Floats) -> tuple[str, ...]:
        groups = np.bincount(self._general, chances, len(chances))
        first, *others = (self._name(group, chances) for group in np.argsort(-groups)[:4])
        for other in others:
            if (
                groups[self._general[other]] >= _SECOND_OBJECT * groups.max()
                and self._realms[other] != self._realms[first]
                and self._tensors["objects"][other] @ self._tensors["objects"][first] < _SYNONYMS
            ):
                return self._words[first], self._words[other]
        return (self._words[first],)

    def _name(self, group: int, chances: Floats) -> int:
        members = np.where(self._general == group, chances, 0)
        return int(members.argmax() if members.max() > _SURE_OF_KIND * members.sum() else group)
