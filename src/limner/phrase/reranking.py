"""Reordering the decoder's own hypotheses by its features and some networks' scores."""

from pathlib import Path

import numpy as np

from limner.data.segmenter import Segmenter
from limner.nets.pictures import Sights
from limner.nets.seq2seq.scorers import Scorers
from limner.phrase.arrays import Reals
from limner.phrase.decoder import Nbest
from limner.runtime.files import read_json


def with_scores(
    scorers: Scorers, source: str, segmenter: Segmenter, nbest: Nbest, seen: Sights | None
) -> Nbest:
    kept, scores = scorers(source, list(map(segmenter.words, nbest.tokens)), seen)
    return Nbest([nbest.tokens[place] for place in kept], np.hstack([nbest.features[kept], scores]))


class Reranker:
    def __init__(self, path: Path, trust_code: bool) -> None:
        tuned, stages = read_json(path), path.parent.parent
        self.size: int = tuned["size"]
        self.names: list[str] = list(tuned["features"])
        self.weights: Reals = np.concatenate(list(tuned["weights"].values()))
        folders = [stages / each for each in tuned["features"].values()]
        self.scorers = Scorers(stages / tuned["corpus"], folders, tuned["margin"], trust_code)

    def rerank(self, source: str, segmenter: Segmenter, nbest: Nbest, seen: Sights | None) -> Nbest:
        scored = with_scores(self.scorers, source, segmenter, nbest, seen)
        order = np.argsort(-scored.features @ self.weights, kind="stable")
        return Nbest([scored.tokens[place] for place in order], scored.features[order])
