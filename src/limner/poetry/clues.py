"""Poetic clues: the object, scene and sentiment of a picture (Liu et al. 2018, section 3.1).

Each word's score is its SigLIP similarity to the picture, less the word's bias: what it scores on
just any picture, and how rare it is.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from limner.runtime.tensors import Floats, load_tensors

SHARPNESS = 90.0  # from cosines to logits; a little flatter than SigLIP's own scale
# A specific word needs this share of its group and this chance overall, or its general word is used.
_SURE_OF_KIND, _SURE_AT_ALL = 0.55, 0.3
_SURE_OF_SCENE = 0.4
# Below this chance a person's trade is a guess ("performer"), and one of the plain words is used.
_SURE_OF_ROLE, _PLAIN_PEOPLE = 0.2, ("person", "man", "woman", "child", "children", "people")
_SECOND_OBJECT = 0.5  # its chance, relative to the subject's
_SYNONYMS = 0.8  # cosine above which two words would name one thing twice


@dataclass(frozen=True)
class Clues:
    objects: tuple[str, ...] = ()  # the subject first
    scene: str | None = None
    mood: str | None = None

    def __post_init__(self) -> None:
        given: str | Iterable[str] = self.objects
        object.__setattr__(self, "objects", (given,) if isinstance(given, str) else tuple(given))


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._tensors, notes = load_tensors(path)
        self._scenes, self._moods = notes["scenes"], notes["moods"]
        self._words, generals, self._realms = zip(*notes["objects"], strict=True)
        place = {word: index for index, word in enumerate(self._words)}
        self._general = np.array([place[general] for general in generals])
        self._plain = [place[word] for word in _PLAIN_PEOPLE if word in place]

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
        scores = SHARPNESS * (self._tensors[kind] @ picture - self._tensors[f"{kind}.bias"])
        chances: Floats = np.exp(scores - scores.max())
        chances /= chances.sum()
        return chances

    def _objects(self, chances: Floats) -> tuple[str, ...]:
        groups = np.bincount(self._general, chances, len(chances))
        first, *others = (self._name(group, chances) for group in np.argsort(-groups)[:4])
        if groups.max() < _SURE_OF_ROLE and self._realms[first] in (
            self._realms[each] for each in self._plain
        ):
            first = max(self._plain, key=groups.__getitem__)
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
        return int(
            members.argmax() if members.max() > max(_SURE_OF_KIND * members.sum(), _SURE_AT_ALL) else group
        )
