"""Scoring poems for pictures: runs, files and controls side by side, on one split."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from limner.data.poems import Illustrated, find_pairs, read_illustrated
from limner.data.verse import Verse, flat, text_of, verse_of
from limner.errors import UsageError
from limner.evaluation.poem_metrics import OVERALL_OF, Training, bleu_scores, estimate, overall, shuffle_test
from limner.evaluation.poem_outputs import read_poem_outputs, save_poem_outputs
from limner.evaluation.results import read_recipe, results_folders, save_record, settings_of
from limner.evaluation.retrieval import recall
from limner.evaluation.seeds import seed_groups
from limner.evaluation.tables import Record
from limner.nets.i2p.trained import I2p, Sight
from limner.nets.siglip import embed_pictures, text_embedder
from limner.runtime import runs
from limner.runtime.bases import SIGLIP, fetch
from limner.runtime.files import read_json
from limner.runtime.tensors import Floats

log = logging.getLogger(__name__)
_SEED = 1


@dataclass(frozen=True)
class PoemEvaluation:
    """Relevance and Novelty are judged by the first run, or by `reference`."""

    systems: Sequence[Path]
    data: Path
    split: str
    reference: Path | None = None
    judge: str = SIGLIP  # an encoder that gave no reward
    controls: bool = False

    @cached_property
    def _products(self) -> dict[str, Path]:
        run = self.reference or next(filter(Path.is_dir, self.systems), None)
        products = runs.products(run) if run else {}
        if run and runs.SPACE not in products:
            raise UsageError(f"{run} has no visual-poetic embedding")
        return products

    @cached_property
    def _pairs(self) -> list[Illustrated]:
        return read_illustrated(self._source, self.split)

    @property
    def _ids(self) -> list[str]:
        return [pair.id for pair in self._pairs]

    @cached_property
    def _source(self) -> Path:
        """The pairs that a run was trained on; else those that a saved file's recipe names."""
        paths = sorted(filter(None, (self.reference, *self.systems)), key=Path.is_file)
        corpora = (settings_of(read_recipe(path), "poem-corpus") for path in paths)
        return find_pairs(self.data, *[corpus["pairs"] for corpus in corpora if "pairs" in corpus][:1])

    def _look(self, products: dict[str, Path]) -> tuple[I2p, Sight]:
        system = I2p(products)
        return system, system.see_files([pair.picture for pair in self._pairs])

    @cached_property
    def _space(self) -> tuple[I2p, Sight] | None:
        """The embedding that gives Relevance, and the split's pictures in it."""
        return self._look(self._products) if self._products else None

    @cached_property
    def _training(self) -> list[Verse]:
        """MultiM-Poem (Ex) if a run has it, or else the training split."""
        if runs.EXTENDED in self._products:
            return [verse_of(text) for _, text in read_json(self._products[runs.EXTENDED])]
        return [verse_of(pair.text) for pair in read_illustrated(self._source, "train")]

    def _run(self, path: Path) -> tuple[list[str] | None, Record]:
        """Its poems, if it has a generator, and how well its own embedding finds the human ones."""
        if runs.SPACE not in (products := runs.products(path)):
            raise UsageError(
                f"{path} is no run of the I2P-GAN family; to score its poems, give them as a file"
            )
        log.info("running %s", path)
        system, sight = self._space if products == self._products and self._space else self._look(products)
        poems = system.embed_poems([verse_of(pair.text) for pair in self._pairs])
        retrieval = {"retrieval": recall((sight.embedded @ poems.T).cpu().numpy())}
        return system.write(sight, _SEED) if runs.GENERATOR in products else None, retrieval

    def _control_poems(self) -> dict[str, list[str]]:
        count, training = len(self._pairs), self._training
        common = [
            word for word, _ in Counter(word for verse in training for word in flat(verse)).most_common(36)
        ]
        poems = {
            "constant poem": [text_of([common[start : start + 6] for start in range(0, len(common), 6)])]
            * count,
            "random training poems": [
                text_of(training[each])
                for each in np.random.default_rng(_SEED).integers(len(training), size=count)
            ],
        }
        if self._space:
            system, sight = self._space
            nearest = (sight.embedded @ system.embed_poems(training).T).argmax(1)
            poems["nearest retrieved poem"] = [text_of(training[each]) for each in nearest.tolist()]
        return poems | {"human poems": [pair.text for pair in self._pairs]}

    @cached_property
    def _judge(self) -> Callable[[Sequence[str]], Floats]:
        """Cosines [pictures, poems]."""
        folder = fetch(self.judge)
        pictures, embed = (
            embed_pictures(folder, [pair.picture for pair in self._pairs]),
            text_embedder(folder),
        )

        def cosines(texts: Sequence[str]) -> Floats:
            distinct, places = np.unique(texts, return_inverse=True)
            return np.asarray((pictures @ embed(distinct.tolist(), ["{}"]).T)[:, places])

        return cosines

    def _score(self, texts: Sequence[str], training: Training) -> Record:
        poems = list(map(verse_of, texts))
        found = training.measure(poems) | bleu_scores(poems, [verse_of(pair.text) for pair in self._pairs])
        if self._space:
            system, sight = self._space
            cosines = (sight.embedded * system.embed_poems(poems)).sum(1).cpu().numpy()
            found = {"relevance": estimate(50 * (cosines + 1))} | found
        judged = 100 * self._judge(list(map(text_of, poems)))
        found["judged"], (shuffled, p) = estimate(judged.diagonal()), shuffle_test(judged)
        scores = {name: each.value for name, each in found.items()} | {"shuffled": shuffled} | recall(judged)
        scores["distinct"] = 100 * len(set(map(text_of, poems))) / len(poems)
        return {"scores": scores, "intervals": {name: each.interval for name, each in found.items()}, "p": p}

    @cached_property
    def _outputs(self) -> dict[Path, tuple[list[str] | None, Record]]:
        """Files first, so that a bad one is refused before any run has written."""
        files = {
            path: read_poem_outputs(path, self.split, self._ids) for path in self.systems if path.is_file()
        }
        return {path: (files[path], {}) if path in files else self._run(path) for path in self.systems}

    @cached_property
    def records(self) -> list[Record]:
        training, shared = Training(self._training), {"split": self.split, "poems": len(self._pairs)}
        rows = [
            {"system": str(path), **shared, **more, **(self._score(texts, training) if texts else {})}
            for path, (texts, more) in self._outputs.items()
        ]
        scored = {path: row for path, row in zip(self._outputs, rows, strict=True) if "scores" in row}
        if len(scored) > 1:
            columns = OVERALL_OF if self._space else ("judged", *OVERALL_OF[1:])
            for row, value in zip(
                scored.values(), overall([row["scores"] for row in scored.values()], columns), strict=True
            ):
                row["scores"]["overall"] = value
        controls = self._control_poems() if self.controls else {}
        rows += [
            {"system": name, "control": True, **shared, **self._score(texts, training)}
            for name, texts in controls.items()
        ]
        return rows + seed_groups(list(scored.values()), list(map(read_recipe, scored)))

    def save(self, folder: Path) -> None:
        """Each run's poems, recipe and scores, in a folder of its name."""
        records = dict(zip(self._outputs, self.records, strict=False))
        kept, stem = [path for path in records if path.is_dir()], f"multim_{self.split}"
        for path, place in zip(kept, results_folders(folder, kept), strict=True):
            if texts := self._outputs[path][0]:
                save_poem_outputs(place / f"{stem}.jsonl", self._ids, texts)
            save_record(place, stem, records[path], read_recipe(path))
