"""The weights of the decoder's features and the networks' together, by MERT on the scored lists."""

import logging

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from limner.errors import UsageError, suggestion
from limner.phrase.decoder import read_moses_lists
from limner.phrase.features import FEATURES, UNKNOWN_WORDS, by_name
from limner.phrase.mert import Lists, optimise
from limner.runtime.files import read_json
from limner.runtime.runs import RERANKING, WEIGHTS
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.stages.scored_lists import NBEST, PARTS
from limner.training.tuning import Judge, Metric

log = logging.getLogger(__name__)
_FIRST_WEIGHT = 0.05  # of a network's score, beside decoder's weights that sum to 1


class RerankTuning(Stage):
    corpus: str = "words"
    tuning: str = "tuning"
    lists: str = "lists"
    without: tuple[str, ...] = ()  # features of the lists to leave out
    metric: Metric = "bleu"
    restarts: PositiveInt = 8
    seed: NonNegativeInt = 1

    products = (RERANKING,)

    def needs(self) -> list[str]:
        return [self.corpus, self.tuning, self.lists]

    def run(self, workspace: Workspace) -> None:
        corpus, parts = (
            Prepared.load(workspace.earlier[self.corpus]),
            read_json(workspace.earlier[self.lists] / PARTS),
        )
        for name in set(self.without) - parts["features"].keys():
            raise UsageError(f"the lists have no feature {name}; {suggestion(name, parts['features'])}")
        kept = {name: folder for name, folder in parts["features"].items() if name not in self.without}
        if not kept:
            raise UsageError("without leaves no feature to rerank by")
        columns = [
            *range(FEATURES),
            *(place for place, name in enumerate(parts["features"], FEATURES) if name in kept),
        ]
        lists = read_moses_lists(workspace.earlier[self.lists] / NBEST)
        features = [own.features[:, columns] for own in lists]
        judge = Judge(corpus.segmenter, corpus.validation.references, self.metric)
        pooled = Lists.of(features, judge.statistics([own.tokens for own in lists]), judge.objective)
        tuned = read_json(workspace.earlier[self.tuning] / WEIGHTS)["weights"].values()
        weights = np.concatenate([*tuned, np.full(len(kept), _FIRST_WEIGHT)])
        weights = optimise(
            pooled, weights, 1.0 * (np.arange(len(weights)) != UNKNOWN_WORDS), self.restarts, [self.seed]
        )
        log.info("validation: %s %.2f", self.metric, pooled.value(weights))

        best = (own.tokens[(each @ weights).argmax()] for own, each in zip(lists, features, strict=True))
        outputs = map(
            corpus.segmenter.join, best, (texts[0] for texts in corpus.validation.sources), strict=True
        )
        workspace.write_validation(outputs)
        chosen = {**parts, "features": kept, "weights": by_name(weights, list(kept))}
        workspace.write_json(RERANKING, chosen)
