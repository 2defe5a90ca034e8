"""Trained networks as features of a translation: each gives its log chance, given what it conditions on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from limner.data.segmenter import END, Segmenter
from limner.data.splits import Layout
from limner.errors import UsageError
from limner.nets.paragraph_vectors import ParagraphVectors
from limner.nets.pictures import Bank, Eye, Pictures, Sights
from limner.nets.seq2seq.decoding import Ensemble
from limner.nets.seq2seq.inputs import Lines
from limner.nets.seq2seq.language_models import Shape, build_language_model
from limner.nets.seq2seq.network import Writer
from limner.nets.seq2seq.system import System
from limner.nets.weights import load_weights
from limner.runtime import runs
from limner.runtime.prefixes import Prefixes
from limner.runtime.tensors import read_notes

LANGUAGE_MODEL = "language-model.safetensors"
PARAGRAPH_VECTORS = "paragraph-vectors.safetensors"


def sentence_bank(vectors: ParagraphVectors, sentences: Sequence[Sequence[str]]) -> Bank:
    inferred = vectors.infer(sentences)
    return Bank(inferred[:, None], inferred, list(range(len(inferred))))


@dataclass(frozen=True)
class Scorer:
    network: Writer
    pictures: Pictures | None = None
    vectors: ParagraphVectors | None = None
    system: System | None = None  # if it reads the source word by word

    @classmethod
    def load(cls, folder: Path, segmenter: Segmenter, trust_code: bool) -> Scorer:
        if not (path := folder / LANGUAGE_MODEL).exists():
            system = System.load(folder / runs.NETWORK, segmenter, trust_code=trust_code)
            if system.network.sizes.target_tokens != len(segmenter.target_tokens):
                raise UsageError(f"the stage in {folder} learnt from another corpus than the other features")
            return cls(system.network, system.pictures, system=system)
        notes = read_notes(path)
        network = load_weights(build_language_model(Shape(**notes["shape"]), **notes["sizes"]), path)
        pictures = notes["pictures"] and Pictures.model_construct(**notes["pictures"])
        return cls(
            network, pictures, ParagraphVectors.load(folder / PARAGRAPH_VECTORS) if notes["source"] else None
        )

    def lines(self, words: Sequence[str], bank: Bank | None) -> Lines:
        tokens = self.system.encode(words) if self.system else [END]
        return Lines([tokens], sentence_bank(self.vectors, [words]) if self.vectors else bank)


class Scorers:
    """They share one vocabulary, and so one trie of prefixes."""

    def __init__(self, corpus: Path, folders: Sequence[Path], margin: float, trust_code: bool) -> None:
        self._margin = margin
        self._segmenter = Segmenter.load(corpus / runs.SEGMENTER)
        self._scorers = [Scorer.load(folder, self._segmenter, trust_code) for folder in folders]
        self._eyes = {each.pictures: Eye(each.pictures) for each in self._scorers if each.pictures}
        self.looks = bool(self._eyes)

    def see(self, pictures: Sequence[Image.Image | None]) -> Sights:
        banks = {settings: eye(pictures) for settings, eye in self._eyes.items()}
        return Sights([banks[each.pictures] if each.pictures else None for each in self._scorers])

    def see_split(self, data: Path, split: str, names: Sequence[str]) -> Sights:
        root = Layout.find(data).root
        return Sights(
            [each.pictures.open(root, split, names) if each.pictures else None for each in self._scorers]
        )

    def __call__(
        self, source: str, translations: Sequence[Sequence[str]], seen: Sights | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The places of the translations worth scoring, and their scores [those, scorers].

        They come as Moses' words. A translation model reads them first, and gives up the hopeless ones.
        """
        spell = cache(lambda word: self._segmenter.encode_target([word])[:-1])
        targets = [[*(token for word in words for token in spell(word)), END] for words in translations]
        words, banks = (
            self._segmenter.source_words(source),
            seen.banks if seen else [None] * len(self._scorers),
        )
        kept, prefixes = np.arange(len(targets)), Prefixes(targets)
        scores = np.empty((len(targets), len(self._scorers)))
        for column, scorer in sorted(enumerate(self._scorers), key=lambda each: not each[1].system):
            lines, margin = scorer.lines(words, banks[column]), self._margin if scorer.system else math.inf
            scores[kept, column] = found = Ensemble([scorer.network]).score_prefixes(
                [lines], prefixes, margin
            )
            if np.isinf(found).any():
                kept = kept[np.isfinite(found)]
                prefixes = Prefixes(targets[place] for place in kept)
        return kept, scores[kept]
