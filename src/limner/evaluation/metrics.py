"""The scores of translations and descriptions. All ignore case, and each comes with its signature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from limner.data import moses
from limner.errors import import_extra
from limner.evaluation.bleu import bleu_of, sentence_statistics
from limner.evaluation.meteor import Meteor

_TRIALS = 10_000


@dataclass(frozen=True)
class Score:
    value: float
    signature: str


@dataclass(frozen=True)
class Texts:
    outputs: Sequence[str]
    references: Sequence[Sequence[str]]  # for each output; a blank one does not count
    lang: str
    paraphrases: Path | None = None  # METEOR's table

    def __post_init__(self) -> None:
        if len(self.outputs) != len(self.references):
            raise ValueError(f"{len(self.outputs)} outputs for {len(self.references)} sets of references")

    @property
    def streams(self) -> list[list[str]]:
        """The references as sacreBLEU takes them: None for one that is missing."""
        filled = ([each or None for each in own] if any(own) else own for own in self.references)
        return list(map(list, zip(*filled, strict=True)))

    @property
    def written(self) -> list[list[str]]:
        return [list(filter(None, own)) or [""] for own in self.references]

    def changed(self, change: Callable[[str], str]) -> Texts:
        references = [list(map(change, own)) for own in self.references]
        return Texts(list(map(change, self.outputs)), references, self.lang, self.paraphrases)

    def tokenised(self) -> Texts:
        return self.changed(lambda text: " ".join(moses.tokenise(text, self.lang)))


def _sacre(metric: Metric, texts: Texts, note: str = "") -> Score:
    value = metric.corpus_score(texts.outputs, texts.streams).score
    return Score(value, f"{metric.get_signature()}{note}")


def _bleu(texts: Texts, order: int = 4) -> Score:
    return _sacre(BLEU(lowercase=True, max_ngram_order=order), texts, f"|order:{order}" * (order != 4))


def _tokenised_bleu(texts: Texts) -> Score:
    return _sacre(BLEU(lowercase=True, tokenize="none", force=True), texts.tokenised(), "|input:moses")


def _meteor(texts: Texts, normalise: bool) -> Score:
    meteor, lower = Meteor(texts.lang, normalise, texts.paraphrases), texts.changed(str.lower)
    return Score(meteor.score(lower.outputs, lower.written), meteor.signature)


def _cider(texts: Texts) -> Score:
    scorer = import_extra("pycocoevalcap.cider.cider", "metrics", "CIDEr").Cider()
    words = texts.changed(lambda text: " ".join(w for w in moses.tokenise(text, texts.lang) if _is_word(w)))
    value, _ = scorer.compute_score(
        dict(enumerate(words.written)), {n: [t] for n, t in enumerate(words.outputs)}
    )
    return Score(100 * float(value), f"CIDEr-D|nrefs:{len(texts.streams)}|case:lc|tok:moses|punctuation:no")


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token)) and token != "&quot;"


METRICS: dict[str, Callable[[Texts], Score]] = {
    "bleu-1": partial(_bleu, order=1),
    "bleu-2": partial(_bleu, order=2),
    "bleu-3": partial(_bleu, order=3),
    "bleu": _bleu,
    "bleu-tok": _tokenised_bleu,
    "chrf": lambda texts: _sacre(CHRF(lowercase=True), texts),
    "meteor": partial(_meteor, normalise=False),
    "meteor-norm": partial(_meteor, normalise=True),
    "cider": _cider,
}


def paired_p(texts: Texts, others: Sequence[str]) -> float:
    """How often swapping the two systems' sentences at random gives so large a gap in BLEU.

    Approximate randomisation (Riezler and Maxwell 2005). Unlike sacreBLEU's, it counts an equal gap,
    so that systems that differ in a line or two are not called different.
    """
    one, other = (sentence_statistics(outputs, texts.written) for outputs in (texts.outputs, others))
    differences = (other - one)[(other != one).any(1)]
    rng = np.random.default_rng(0)
    moved = np.concatenate(
        [rng.integers(2, size=(_TRIALS // 100, len(differences))) @ differences for _ in range(100)]
    )
    gaps = np.abs(bleu_of(one.sum(0) + moved) - bleu_of(other.sum(0) - moved))
    real = abs(bleu_of(one.sum(0)) - bleu_of(other.sum(0)))
    return float((gaps >= real - 1e-9).sum() + 1) / (_TRIALS + 1)
