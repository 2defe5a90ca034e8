"""Preparing a translation corpus (Caglayan et al. 2016, sections 2.3 and 3.3)."""

import io
import json
import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import sentencepiece
from pydantic import Field, PositiveInt

from limner.data import moses
from limner.data.compounds import Splitter
from limner.data.parallel import has_letters
from limner.data.segmenter import MASK, SPECIAL, Segmenter
from limner.data.splits import Layout, Split
from limner.errors import InputError, UsageError
from limner.runtime.files import write_text
from limner.runtime.runs import SEGMENTER
from limner.training.stage import Stage, Workspace, in_words

log = logging.getLogger(__name__)
Language = Annotated[str, Field(pattern=r"^[A-Za-z][\w-]*$")]
_PAIRS = "pairs.jsonl"
_VALIDATION = "validation.json"


@dataclass(frozen=True)
class Pair:
    source: list[str]  # Moses' words
    target: list[str]
    picture: str


@dataclass(frozen=True)
class Prepared:
    """What this stage leaves for later ones."""

    segmenter: Segmenter
    pairs: list[Pair]
    validation: Split
    train_name: str
    validation_name: str

    @classmethod
    def load(cls, folder: Path) -> Prepared:
        with (folder / _PAIRS).open(encoding="utf-8") as lines:
            pairs = [Pair(**json.loads(line)) for line in lines]
        validation, *names = json.loads((folder / _VALIDATION).read_text(encoding="utf-8"))
        return cls(Segmenter.load(folder / SEGMENTER), pairs, Split(**validation), *names)

    def tokens(self) -> tuple[list[list[str]], list[list[str]]]:
        """The training sources and targets, as the segmenter cuts them."""
        cut, source, target = self.segmenter.cut, self.segmenter.source, self.segmenter.target
        if source is None:
            raise UsageError("a phrase-based system needs a source language")
        return [cut(pair.source, source) for pair in self.pairs], [
            cut(pair.target, target) for pair in self.pairs
        ]


class ParallelText(Stage):
    source: Language | Literal[""] = "en"  # "" to describe pictures alone
    target: Language = "de"
    task: Literal[1, 2] = 1  # Multi30k's translations, or its independent descriptions
    train: str = "train"
    validation: str = "val"
    pairs: Literal["pairwise", "cross-product"] = "pairwise"
    share: float = Field(default=1.0, gt=0, le=1)  # of the training items, from the first
    lengths: tuple[PositiveInt, PositiveInt] = (1, 100)  # words a side
    length_ratio: float = Field(default=9.0, ge=1)
    split_compounds: bool = False  # of German
    keep_compounds_from: PositiveInt = 5  # occurrences
    pieces: int = Field(
        default=0, ge=0
    )  # the size of a joint SentencePiece BPE vocabulary; 0 for whole words
    target_words: PositiveInt | None = None  # the commonest; the others are unknown
    least_seen: PositiveInt = 1

    products = (SEGMENTER,)

    def inputs(self, data: Path) -> list[str | Path]:
        layout, languages = Layout.find(data, self.task), filter(None, (self.source, self.target))
        return [
            path
            for lang in languages
            for split in (self.train, self.validation)
            for path in layout.files(split, lang)
        ]

    def run(self, workspace: Workspace) -> None:
        layout = Layout.find(workspace.data, self.task)
        train, validation = (
            layout.read(split, self.source, self.target) for split in (self.train, self.validation)
        )
        pairs = self._pairs(train)
        if not pairs:
            raise InputError(
                f"the split {self.train} has no usable sentence pairs: the settings lengths and length_ratio "
                f"ask for {self.lengths[0]} to {self.lengths[1]} words a side"
            )
        segmenter = Segmenter(self.source or None, self.target, self.task)
        segmenter.casing = moses.learn_casing(text for texts in train.references for text in texts)
        sides = [pair.source for pair in pairs], [pair.target for pair in pairs]
        languages = self.source, self.target
        if self.split_compounds and "de" in languages:
            segmenter.compound_parts = Splitter.learn(sides[languages.index("de")])
            segmenter.keep_compounds_from = self.keep_compounds_from

        def cut() -> list[list[list[str]]]:
            return [
                [segmenter.cut(w, lang) for w in side] for side, lang in zip(sides, languages, strict=True)
            ]

        if self.pieces:
            segmenter.pieces = _learn_pieces((words for side in cut() for words in side), self.pieces)
        source, target = (Counter(token for tokens in side for token in tokens) for side in cut())
        segmenter.target_tokens = [*SPECIAL, *self._commonest(target)[: self.target_words]]
        shared = segmenter.target_tokens if self.pieces else SPECIAL
        masks = segmenter.cut([MASK], self.source)
        segmenter.source_tokens = list(dict.fromkeys([*shared, *self._commonest(source), *masks]))
        segmenter.save(workspace.folder / SEGMENTER)

        write_text(workspace.folder / _PAIRS, "".join(json.dumps(vars(pair)) + "\n" for pair in pairs))
        write_text(
            workspace.folder / _VALIDATION, json.dumps([vars(validation), self.train, self.validation])
        )
        statistics = {"pairs": len(pairs)} | {
            f"{name}_{what}": count
            for name, counts in (("source", source), ("target", target))
            for what, count in (("vocabulary", len(counts)), ("tokens", counts.total()))
        }
        workspace.write_json("statistics.json", statistics)
        log.info(in_words(statistics))

    def _commonest(self, counts: Counter[str]) -> list[str]:
        return [token for token, count in counts.most_common() if count >= self.least_seen]

    def _pairs(self, split: Split) -> list[Pair]:
        pairs = []
        items = list(zip(split.sources, split.references, split.pictures, strict=True))
        for sources, targets, picture in items[: round(self.share * len(items))]:
            left, right = (
                [moses.tokenise(text, lang) if has_letters(text) else [] for text in texts]
                for texts, lang in ((sources, self.source), (targets, self.target))
            )
            crossed = self.pairs == "cross-product" or len(left) != len(right)
            matched = product(left, right) if crossed else zip(left, right, strict=True)
            pairs += [
                Pair(source, target, picture) for source, target in matched if self._fits(source, target)
            ]
        return pairs

    def _fits(self, source: list[str], target: list[str]) -> bool:
        sizes = sorted([len(target), *([len(source)] if self.source else [])])
        low, high = self.lengths
        return low <= sizes[0] and sizes[-1] <= min(high, self.length_ratio * sizes[0])


def _learn_pieces(sentences: Iterable[list[str]], size: int) -> sentencepiece.SentencePieceProcessor:
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(" ".join(words) for words in sentences if words),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            split_by_unicode_script=False,  # Moses has split already
            max_sentencepiece_length=32,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise InputError(f"{size} pieces are too few for the corpus' characters") from error
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
