"""The decoder's lists for the validation split, with each network's score of every hypothesis."""

import shutil

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from tqdm import tqdm

from limner.nets.seq2seq.scorers import Scorers
from limner.phrase.reranking import with_scores
from limner.phrase.trained import PhraseSystem
from limner.runtime.files import write_lines
from limner.runtime.runs import WEIGHTS
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared

NBEST, PARTS = "validation.nbest.gz", "parts.json"
_CHUNK = 50  # sentences between saves


class ScoredLists(Stage):
    corpus: str = "corpus"  # the one that the networks learnt from
    tuning: str = "tuning"
    features: list[str] = Field(min_length=1)  # stages that trained a network
    size: PositiveInt = 1000
    margin: PositiveFloat = 10  # nats behind the best prefix, at which the translation model gives one up

    def needs(self) -> list[str]:
        return [self.corpus, self.tuning, *self.features]

    def run(self, workspace: Workspace) -> None:
        earlier, chunks = workspace.earlier, workspace.folder / "chunks"
        corpus, system = (
            Prepared.load(earlier[self.corpus]),
            PhraseSystem([{WEIGHTS: earlier[self.tuning] / WEIGHTS}], True),
        )
        folders = [earlier[name] for name in self.features]
        scorers = Scorers(earlier[self.corpus], folders, self.margin, trust_code=True)
        seen = scorers.see_split(workspace.data, corpus.validation_name, corpus.validation.pictures)
        sources = [texts[0] for texts in corpus.validation.sources]
        weights = np.concatenate([system.weights, np.zeros(len(self.features))])
        chunks.mkdir(exist_ok=True)
        paths = {start: chunks / f"{start}.nbest" for start in range(0, len(sources), _CHUNK)}
        for start, path in tqdm(paths.items(), unit="chunk", mininterval=2):
            if not path.exists():
                lines = []
                for item, nbest in enumerate(system.lists(sources[start : start + _CHUNK], self.size), start):
                    scored = with_scores(scorers, sources[item], system.segmenter, nbest, seen.of([item]))
                    lines += scored.moses_lines(item, weights, self.features)
                write_lines(path, lines)
        write_lines(workspace.folder / NBEST, (path.read_text(encoding="utf-8") for path in paths.values()))
        parts = {
            "corpus": earlier[self.corpus].name,
            "features": {name: earlier[name].name for name in self.features},
        }
        workspace.write_json(PARTS, {**parts, "size": self.size, "margin": self.margin})
        shutil.rmtree(chunks)
