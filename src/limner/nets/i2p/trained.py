"""A finished run of the paper's system: its embedding, and if it has one its generator."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from limner.data.segmenter import UNKNOWN
from limner.data.verse import Verse
from limner.nets.feature_cache import Features, cached_features
from limner.nets.hardware import autocast, best_device
from limner.nets.i2p.embedding import Embedding
from limner.nets.i2p.generator import Generator
from limner.nets.i2p.sentences import PoemEncoder
from limner.nets.i2p.symbols import SymbolNetworks
from limner.nets.i2p.writing import write
from limner.nets.pictures import Bank
from limner.runtime import runs
from limner.runtime.decency import blocked_word
from limner.runtime.files import read_json
from limner.runtime.tensors import Floats

_GRID = 3  # regions a side, for the hierarchical generator
_BATCH = 128


class Sight:
    """Some pictures, in each of the forms that a generator may see."""

    def __init__(self, regions: Features, vectors: Tensor, embedding: Embedding) -> None:
        self._regions, self.vectors = regions, vectors
        with torch.no_grad():
            self.embedded = embedding.pictures(vectors)

    def seen(self, sight: str) -> Floats:
        if sight == "regions":
            return np.asarray(Bank(self._regions, self._regions, []).coarser(_GRID).regions, np.float32)
        flat = {"embedding": self.embedded, "object": self.vectors[:, 0], "symbols": self.vectors.flatten(1)}
        return flat[sight][:, None].cpu().numpy()


class I2p:
    """Implements `limner.runtime.trained.TrainedPoet`."""

    def __init__(self, products: Mapping[str, Path]) -> None:
        self._products = products
        self._stages = products[runs.SPACE].parent.parent
        self._parts = read_json(products[runs.SPACE])

    def folder(self, part: str) -> Path:
        return Path(self._stages / self._parts[part])

    @cached_property
    def _networks(self) -> SymbolNetworks:
        return SymbolNetworks.load(self.folder("networks"))

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.load(self._products[runs.SPACE].parent)

    @cached_property
    def _encoder(self) -> PoemEncoder:
        return PoemEncoder(self.folder("sentences"))

    @cached_property
    def _generator(self) -> Generator:
        return Generator.load(self._products[runs.GENERATOR].parent)

    def _sight(self, regions: Features) -> Sight:
        return Sight(regions, self._networks.vectors(self._networks.inputs(regions)), self.embedding)

    def see_files(self, paths: Sequence[Path]) -> Sight:
        return self._sight(cached_features(self._networks.base, paths)[0])

    def see(self, picture: Image.Image) -> Sight:
        return self._sight(self._networks.backbone([picture])[0].half().cpu().numpy())

    @torch.no_grad()
    def embed_poems(self, poems: Sequence[Verse]) -> Tensor:
        return self.embedding.poems(self._encoder(poems))

    def symbols(self, sight: Sight) -> list[str | None]:
        return self._networks.strongest(sight.vectors)

    def write(self, sight: Sight, seed: int, lines: int | None = None) -> list[str]:
        """One poem for each picture."""
        generator, poems = self._generator, []
        seen, tokens = sight.seen(generator.shape.sight), generator.vocabulary.tokens
        temperature = read_json(self._products[runs.SAMPLING])["temperature"]
        banned = [UNKNOWN, *(token for token, word in enumerate(tokens) if blocked_word(word))]
        with autocast(best_device()):
            for start in range(0, len(seen), _BATCH):
                batch = seen[start : start + _BATCH]
                written = write(
                    generator, batch, [seed, start], temperature=temperature, lines=lines, banned=banned
                )
                poems += [generator.vocabulary.decode(each.tokens) for each in written]
        return poems
