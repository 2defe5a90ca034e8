"""A finished phrase-based run as a translator: `limner.runtime.trained.TrainedTranslator`."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from limner.data.segmenter import Segmenter
from limner.errors import UsageError
from limner.phrase.arrays import Reals
from limner.phrase.decoder import TABLES, Decoder, Limits, Nbest
from limner.runtime import runs
from limner.runtime.files import read_json
from limner.runtime.trained import Candidate, Seen, Sources

if TYPE_CHECKING:
    from limner.phrase.reranking import Reranker

_BATCH = 256  # sentences whose lists are held at once


class PhraseSystem:
    def __init__(self, members: Sequence[Mapping[str, Path]], trust_code: bool) -> None:
        path = members[0][runs.WEIGHTS]
        tuned, stages = read_json(path), path.parent.parent
        self.segmenter = Segmenter.load(stages / tuned["corpus"] / runs.SEGMENTER)
        self.source, self.target, self.task = (
            self.segmenter.source,
            self.segmenter.target,
            self.segmenter.task,
        )
        self._decoder = Decoder(stages / tuned["tables"] / TABLES, Limits(**tuned["limits"]))
        self.weights: Reals = np.concatenate(list(tuned["weights"].values()))
        self._reranker: Reranker | None = None
        if runs.RERANKING in members[0]:
            from limner.phrase import reranking  # it needs torch

            self._reranker = reranking.Reranker(members[0][runs.RERANKING], trust_code)
        self.looks = bool(self._reranker and self._reranker.scorers.looks)

    def see(self, pictures: Sequence[Image.Image | None]) -> Seen:
        assert self._reranker
        return self._reranker.scorers.see(pictures)

    def see_split(self, data: Path, split: str, names: Sequence[str]) -> Seen:
        assert self._reranker
        return self._reranker.scorers.see_split(data, split, names)

    def lists(self, sentences: Sequence[str], count: int, stack: int | None = None) -> list[Nbest]:
        tokens = [self.segmenter.cut(self.segmenter.source_words(text), self.source) for text in sentences]
        return self._decoder.decode(tokens, self.weights, count, stack)

    def write(
        self, sources: Sources, seen: Any = None, beam: int | None = None, count: int = 1
    ) -> list[list[Candidate]]:
        """`beam` is the size of a stack. Of several sources, the one whose best scores most a word wins."""
        lines = [(item, text) for item, texts in enumerate(sources) for text in texts]
        reranker, found = self._reranker, []
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            lists = self.lists([text for _, text in batch], reranker.size if reranker else count, beam)
            for (item, text), nbest in zip(batch, lists, strict=True):
                if reranker:
                    nbest = reranker.rerank(text, self.segmenter, nbest, seen and seen.of([item]))
                found.append(self._candidates(text, nbest, count))
        by_line = iter(found)
        return [max(islice(by_line, len(texts)), key=_score_a_word) for texts in sources]

    def _candidates(self, source: str, nbest: Nbest, count: int) -> list[Candidate]:
        weights, extra = (
            (self._reranker.weights, self._reranker.names) if self._reranker else (self.weights, [])
        )
        best = Nbest(nbest.tokens[:count], nbest.features[:count])
        rows = zip(best.tokens, best.features @ weights, best.feature_lines(extra), strict=True)
        return [
            Candidate(self.segmenter.join(tokens, source), float(score), line) for tokens, score, line in rows
        ]

    def score(self, sources: Sequence[str], targets: Sequence[str], seen: Any = None) -> list[float]:
        raise UsageError("a phrase-based system has no chances to give; score with a neural run")


def _score_a_word(candidates: list[Candidate]) -> float:
    return candidates[0].score / (len(candidates[0].text.split()) or 1)
