"""Scoring poems for pictures: runs, files and controls side by side, on one split."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from limner.data.poems import Illustrated, find_pairs, read_illustrated, read_poems
from limner.data.verse import Verse, flat, text_of, verse_of
from limner.errors import InputError, UsageError
from limner.evaluation.outputs import read_recipe, results_folders, save_record
from limner.evaluation.poem_metrics import OVERALL_OF, Training, bleu_scores, estimate, overall, shuffle_test
from limner.evaluation.retrieval import recall
from limner.evaluation.seeds import seed_groups, seed_rows
from limner.evaluation.tables import table
from limner.nets.i2p.trained import I2p, Sight
from limner.nets.siglip import embed_pictures, text_embedder
from limner.runtime import runs
from limner.runtime.bases import SIGLIP, fetch
from limner.runtime.files import read_json, write_text
from limner.runtime.tensors import Floats

log = logging.getLogger(__name__)
Record = dict[str, Any]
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
    def _space(self) -> I2p | None:
        return I2p(self._products) if self._products else None

    @cached_property
    def _source(self) -> Path:
        recipes = [read_recipe(path) for path in (self.reference, *self.systems) if path and path.is_dir()]
        names = [
            stage["pairs"]
            for recipe in recipes
            for stage in recipe.values()
            if stage["kind"] == "poem-corpus"
        ]
        return find_pairs(self.data, *names[:1])

    @cached_property
    def _pairs(self) -> list[Illustrated]:
        return read_illustrated(self._source, self.split)

    @cached_property
    def _sight(self) -> Sight | None:
        return self._space.see_files([pair.picture for pair in self._pairs]) if self._space else None

    @cached_property
    def _training(self) -> list[Verse]:
        """MultiM-Poem (Ex) if a run has it, or else the training split."""
        if runs.EXTENDED in self._products:
            return [verse_of(text) for _, text in read_json(self._products[runs.EXTENDED])]
        return [verse_of(pair.text) for pair in read_illustrated(self._source, "train")]

    def _read(self, path: Path) -> list[str]:
        entries = read_poems(path, "text")
        texts, wanted = (
            {each.cells.get("id"): each.text for each in entries},
            [pair.id for pair in self._pairs],
        )
        if len(entries) != len(wanted):
            raise InputError(f"{path} has {len(entries)} poems but the split {self.split} has {len(wanted)}")
        for missing in set(wanted) - texts.keys():
            raise InputError(f"{path} has no poem with the id {missing}")
        return [texts[each] for each in wanted]

    def _run(self, path: Path) -> tuple[list[str] | None, Record]:
        """Its poems, if it has a generator, and how well its own embedding finds the human ones."""
        if runs.SPACE not in (products := runs.products(path)):
            raise UsageError(
                f"{path} is no run of the I2P-GAN family; to score its poems, give them as a file"
            )
        log.info("running %s", path)
        system = I2p(products)
        sight = system.see_files([pair.picture for pair in self._pairs])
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
        if self._space and self._sight:
            nearest = (self._sight.embedded @ self._space.embed_poems(training).T).argmax(1)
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
        if self._space and self._sight:
            cosines = (self._sight.embedded * self._space.embed_poems(poems)).sum(1).cpu().numpy()
            found = {"relevance": estimate(50 * (cosines + 1))} | found
        judged = 100 * self._judge(list(map(text_of, poems)))
        found["judged"], (shuffled, p) = estimate(judged.diagonal()), shuffle_test(judged)
        scores = {name: each.value for name, each in found.items()} | {"shuffled": shuffled} | recall(judged)
        scores["distinct"] = 100 * len(set(map(text_of, poems))) / len(poems)
        return {"scores": scores, "intervals": {name: each.interval for name, each in found.items()}, "p": p}

    @cached_property
    def _outputs(self) -> dict[Path, tuple[list[str] | None, Record]]:
        files = {path: (self._read(path), dict[str, Any]()) for path in self.systems if path.is_file()}
        return {path: files.get(path) or self._run(path) for path in self.systems}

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
        recipes = [read_recipe(path if path.is_dir() else path.parent) for path in scored]
        return rows + seed_groups(list(scored.values()), recipes)

    def save(self, folder: Path) -> None:
        kept = [
            (path, texts, record)
            for (path, (texts, _)), record in zip(self._outputs.items(), self.records, strict=False)
            if path.is_dir()
        ]
        for place, (path, texts, record) in zip(
            results_folders(folder, [path for path, _, _ in kept]), kept, strict=True
        ):
            if texts:
                ids = (
                    int(pair.id) if pair.id.isdecimal() and pair.id[0] != "0" else pair.id
                    for pair in self._pairs
                )
                lines = (
                    json.dumps({"id": name, "text": text}) + "\n"
                    for name, text in zip(ids, texts, strict=True)
                )
                write_text(place / f"multim_{self.split}.jsonl", "".join(lines))
            save_record(place, f"multim_{self.split}", record, read_recipe(path))


_TABLES = (
    (
        "relevance",
        "novelty-2",
        "novelty-3",
        "infrequent-2",
        "infrequent-3",
        "bleu-1",
        "bleu-2",
        "bleu-3",
        "overall",
    ),
    ("judged", "shuffled", "p", "r@1", "r@5", "r@10", "distinct", "copied"),
)
_NOTES = (
    "± is half of a 95% interval. Novelty: seen in training but not frequent; infrequent: just not frequent.",
    "judged: 100 cosines by an encoder that gave no reward; p: against the poems shuffled across pictures.",
)


def report(records: Sequence[Record]) -> str:
    def shown(row: Record, name: str) -> str:
        if name == "p":
            return f"{row['p']:.4f}"
        low, high = row["intervals"].get(name, (0, 0))
        return (
            f"{row['scores'][name]:.2f}" + f" ± {(high - low) / 2:.2f}" * (high > low)
            if name in row["scores"]
            else ""
        )

    rows, parts = [record for record in records if "scores" in record], []
    for names, note in zip(_TABLES if rows else (), _NOTES, strict=False):
        present = [name for name in names if name == "p" or name in rows[0]["scores"]]
        parts.append(
            table(
                ["system", *present],
                [[row["system"], *(shown(row, name) for name in present)] for row in rows],
                [note],
            )
        )
    if groups := [record for record in records if "seeds" in record]:
        parts.append(table(["system", *groups[0]["mean"]], seed_rows(groups), []))
    if found := [record for record in records if "retrieval" in record]:
        body = [[row["system"], *(f"{value:.1f}" for value in row["retrieval"].values())] for row in found]
        parts.append(
            table(
                ["embedding of", *found[0]["retrieval"]],
                body,
                [f"Each picture's human poem, among {found[0]['poems']:,}."],
            )
        )
    return "\n\n".join(parts)
