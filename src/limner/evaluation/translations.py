"""Scoring translations and descriptions: runs and files side by side, on one split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from limner.data.splits import Layout, Split, find_pictures
from limner.errors import InputError, LimnerError, UsageError, suggestion
from limner.evaluation.metrics import METRICS, Texts, paired_p
from limner.evaluation.outputs import NONE, WRONG, Outputs, decode, read_outputs
from limner.evaluation.results import read_recipe, results_folders, save_record, settings_of
from limner.evaluation.seeds import seed_groups
from limner.evaluation.tables import Record
from limner.runtime.trained import load_translator

log = logging.getLogger(__name__)
_USUAL = ("bleu", "bleu-tok", "chrf", "meteor", "meteor-norm", "cider")
_FOR_CAPTIONERS = ("bleu-1", "bleu-2", "bleu-3", "bleu", "meteor-norm", "cider")


@dataclass(frozen=True)
class Evaluation:
    systems: Sequence[Path]  # runs and files; the first is the baseline
    data: Path
    split: str
    lang: str | None = None
    task: int | None = None
    metrics: Sequence[str] = ()
    beam: int | None = None
    ensemble: bool = False
    pictured: bool = False
    paraphrases: Path | None = None
    trust_code: bool = False

    @cached_property
    def _recipes(self) -> list[Record]:
        return list(map(read_recipe, self.systems))

    @cached_property
    def _corpora(self) -> list[Record]:
        """What each system says of its languages: by its recipe, or by its file's ending."""
        corpora = []
        for path, recipe in zip(self.systems, self._recipes, strict=True):
            corpus = settings_of(recipe, "parallel-text")
            ending = Path(path.name.removesuffix(".gz")).suffix[1:].lower()
            corpora.append({"target": ending} | corpus if path.is_file() and len(ending) == 2 else corpus)
        return corpora

    def _agreed(self, key: str, option: str, given: Any, otherwise: Any = None) -> Any:
        """An option speaks for files, but cannot overrule a run."""
        pairs = zip(self.systems, self._corpora, strict=True)
        found = {corpus[key] for path, corpus in pairs if key in corpus and (path.is_dir() or not given)}
        found |= {given} - {None}
        if len(found) > 1:
            raise UsageError(f"the systems differ in their {key}: {' and '.join(sorted(map(str, found)))}")
        if not found and otherwise is None:
            raise UsageError(f"the file names do not say which language they are in; give {option}")
        return found.pop() if found else otherwise

    @cached_property
    def target(self) -> str:
        return str(self._agreed("target", "--lang", self.lang))

    @cached_property
    def layout(self) -> Layout:
        return Layout.find(self.data, self._agreed("task", "--task", self.task, 1))

    @cached_property
    def items(self) -> Split:
        return self.layout.read(self.split, None, self.target)

    @cached_property
    def outputs(self) -> list[Outputs]:
        """Files first, so that a bad one is refused before any run has decoded."""
        count, members = len(self.items.references), [path for path in self.systems if path.is_dir()]
        found = {path: read_outputs(path, self.split, count) for path in self.systems if path.is_file()}
        if self.ensemble and len(members) < 2:
            raise UsageError("--ensemble needs two runs or more")
        together = [self._decode(members, "ensemble")] if self.ensemble else []
        found |= {path: self._decode([path], str(path)) for path in members}
        pairs = zip(self.systems, self._recipes, strict=True)
        return [*(replace(found[path], recipe=recipe) for path, recipe in pairs), *together]

    def _decode(self, members: list[Path], name: str) -> Outputs:
        log.info("decoding with %s", name)
        system = load_translator(members, trust_code=self.trust_code)
        return decode(system, name, self.data, self.split, self.beam)

    @cached_property
    def _captioning(self) -> bool:
        return any(corpus.get("source") == "" for corpus in self._corpora)

    @cached_property
    def _picture_folder(self) -> Path:
        """A neural recipe names one even if its network does not look."""
        named = (settings_of(recipe, "seq2seq").get("pictures", {}).get("folder") for recipe in self._recipes)
        return self.layout.root / next(filter(None, named), "images")

    @cached_property
    def _with_picture(self) -> list[int]:
        """The items that every system that looks had a picture for."""
        seen = [[bool(text) for text in each.controls[WRONG]] for each in self.outputs if each.controls]
        seen = seen or [list(map(bool, find_pictures(self.items.pictures, self._picture_folder)))]
        return [item for item, each in enumerate(zip(*seen, strict=True)) if all(each)]

    def _texts(self, outputs: Sequence[str], items: Sequence[int]) -> Texts:
        references = self.items.only(items).references
        return Texts([outputs[item] for item in items], references, self.target, self.paraphrases)

    @cached_property
    def records(self) -> list[Record]:
        """One for each system, then one for each group of seeds."""
        for name in set(self.metrics) - METRICS.keys():
            raise UsageError(f"there is no metric {name}; {suggestion(name, METRICS)}")
        narrowed = self.pictured or self._captioning
        items = self._with_picture if narrowed else range(len(self.items.references))
        if not items:
            raise InputError(f"no line of the split {self.split} has a picture")
        texts = [self._texts(each.texts, items) for each in self.outputs]
        rows: list[Record] = [
            {"system": each.name, "split": self.split, "lines": len(items), "scores": {}, "signatures": {}}
            for each in self.outputs
        ]
        for name in self.metrics or (_FOR_CAPTIONERS if self._captioning else _USUAL):
            try:
                for row, score in zip(rows, list(map(METRICS[name], texts)), strict=True):
                    row["scores"][name], row["signatures"][name] = score.value, score.signature
            except LimnerError as error:
                if self.metrics:
                    raise
                log.warning("limner: %s is left out: %s", name, error)
        for row, own in zip(rows[1:], texts[1:], strict=True):
            row["baseline"], row["p"] = rows[0]["system"], paired_p(texts[0], own.outputs)
        if any(each.controls for each in self.outputs) and self._with_picture:
            for row, each in zip(rows, self.outputs, strict=True):
                row["pictured"] = self._picture_test(each)
        return rows + seed_groups(rows, [each.recipe for each in self.outputs])

    def _picture_test(self, outputs: Outputs) -> Record:
        shown = {"right": outputs.texts, **outputs.controls} if outputs.controls else {NONE: outputs.texts}
        texts = {name: self._texts(each, self._with_picture) for name, each in shown.items()}
        record: Record = {"lines": len(self._with_picture)}
        record |= {name: METRICS["bleu"](each).value for name, each in texts.items()}
        if WRONG in texts:
            pairs = zip(texts["right"].outputs, texts[WRONG].outputs, strict=True)
            record["changed"] = sum(right != wrong for right, wrong in pairs)
            record["p"] = paired_p(texts["right"], texts[WRONG].outputs)
        return record

    def save(self, folder: Path) -> None:
        """Each run's outputs, recipe and scores, in a folder of its name."""
        named = [*self.systems, *[Path("ensemble")] * self.ensemble]
        kept = [
            each for each in zip(named, self.outputs, self.records, strict=False) if not each[0].is_file()
        ]
        for place, (_, outputs, record) in zip(
            results_folders(folder, [each[0] for each in kept]), kept, strict=True
        ):
            outputs.save(place / f"{self.split}.{self.target}")
            alone = {key: each for key, each in record.items() if key != "p"}  # p depends on the baseline
            save_record(place, self.split, alone, outputs.recipe)
