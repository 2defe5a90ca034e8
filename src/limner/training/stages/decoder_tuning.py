"""The decoder's weights, by MERT on the validation split: decode, pool the lists, optimise, repeat."""

import json
import logging

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from limner.phrase.arrays import Reals
from limner.phrase.decoder import TABLES, Decoder, Limits, Nbest
from limner.phrase.features import FEATURES, UNKNOWN_WORDS, by_name, starting_weights
from limner.phrase.mert import Lists, optimise
from limner.runtime.files import write_lines
from limner.runtime.runs import WEIGHTS
from limner.runtime.tensors import load_tensors, save_tensors
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.tuning import Judge, Metric

log = logging.getLogger(__name__)
_POOL = "pool.safetensors"


class DecoderTuning(Stage):
    corpus: str = "words"
    tables: str = "tables"
    limits: Limits = Limits()
    metric: Metric = "bleu"
    iterations: PositiveInt = 8
    nbest: PositiveInt = 100
    restarts: PositiveInt = 6
    seed: NonNegativeInt = 1

    products = (WEIGHTS,)

    def needs(self) -> list[str]:
        return [self.corpus, self.tables]

    def run(self, workspace: Workspace) -> None:
        corpus, pool_file = Prepared.load(workspace.earlier[self.corpus]), workspace.folder / _POOL
        segmenter, validation = corpus.segmenter, corpus.validation
        decoder = Decoder(workspace.earlier[self.tables] / TABLES, self.limits)
        sources = [
            segmenter.cut(segmenter.source_words(texts[0]), segmenter.source) for texts in validation.sources
        ]
        judge = Judge(segmenter, validation.references, self.metric)
        free = (np.arange(FEATURES) != UNKNOWN_WORDS).astype(float)
        weights = starting_weights()
        pool: list[Reals] = []  # for each sentence, features beside statistics
        history: list[dict[str, float]] = []
        if pool_file.exists():
            stored, notes = load_tensors(pool_file)
            pool, weights, history = (
                np.split(stored["pool"], stored["cuts"]),
                stored["weights"],
                notes["history"],
            )

        for iteration in range(len(history), self.iterations):
            lists = decoder.decode(sources, weights, self.nbest)
            rows = self._rows(judge, lists)
            value = float(judge.objective(np.sum([own[0, FEATURES:] for own in rows], axis=0)))
            log.info("iteration %d: %s %.2f", iteration + 1, self.metric, value)
            history.append({"step": iteration + 1, self.metric: value})
            pool = (
                [np.unique(np.vstack(each), axis=0) for each in zip(pool, rows, strict=True)]
                if pool
                else rows
            )
            pooled = Lists.of(
                [own[:, :FEATURES] for own in pool], [own[:, FEATURES:] for own in pool], judge.objective
            )
            weights = optimise(pooled, weights, free, self.restarts, [self.seed, iteration])
            stored = {"pool": np.vstack(pool), "cuts": pooled.starts[1:-1], "weights": weights}
            save_tensors(pool_file, stored, {"history": history})

        best = decoder.decode(sources, weights, 1)
        outputs = (
            segmenter.join(own.tokens[0], texts[0])
            for own, texts in zip(best, validation.sources, strict=True)
        )
        workspace.write_validation(outputs)
        write_lines(workspace.folder / "metrics.jsonl", (json.dumps(row) + "\n" for row in history))
        parts = {name: workspace.earlier[getattr(self, name)].name for name in ("corpus", "tables")}
        tuned = {**parts, "limits": self.limits.model_dump(), "weights": by_name(weights)}
        workspace.write_json(WEIGHTS, tuned)
        pool_file.unlink()

    @staticmethod
    def _rows(judge: Judge, lists: list[Nbest]) -> list[Reals]:
        statistics = judge.statistics([own.tokens for own in lists])
        return [
            np.hstack([own.features, each], dtype=np.float32)
            for own, each in zip(lists, statistics, strict=True)
        ]
