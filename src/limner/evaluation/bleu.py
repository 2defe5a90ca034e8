"""BLEU, by sacreBLEU's defaults."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU

# A sentence's statistics: matches and n-grams of each order, then the closest reference's length.
REFERENCE_LENGTH, COLUMNS = 8, 9
Statistics = NDArray[np.floating[Any]]


def bleu(outputs: Sequence[str], references: Sequence[str]) -> tuple[float, str]:
    """The corpus score and its signature."""
    if len(outputs) != len(references):
        raise ValueError(f"{len(outputs)} outputs for {len(references)} references")
    metric = BLEU()
    return metric.corpus_score(outputs, [references]).score, str(metric.get_signature())


def bleu_1_to_4(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[list[float], str]:
    """Lower-cased, as WMT16 scored descriptions. Each output has its own references, of any number."""
    if len(outputs) != len(references):
        raise ValueError(f"{len(outputs)} outputs for {len(references)} sets of references")
    streams = list(zip_longest(*references))
    metrics = [BLEU(lowercase=True, max_ngram_order=order) for order in (1, 2, 3, 4)]
    return [metric.corpus_score(outputs, streams).score for metric in metrics], str(
        metrics[-1].get_signature()
    )


def sentence_statistics(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Statistics:
    """Lower-cased, [outputs, COLUMNS]."""
    scores = map(BLEU(lowercase=True, effective_order=True).sentence_score, outputs, references, strict=True)
    return np.array([[*score.counts, *score.totals, score.ref_len] for score in scores], float)


def bleu_of(totals: Statistics, order: int = 4) -> Statistics:
    """The scores of many sums of statistics [..., COLUMNS] at once."""
    precisions = totals[..., :order].clip(min=1e-3) / totals[..., 4 : 4 + order].clip(min=1)
    brevity = (1 - totals[..., REFERENCE_LENGTH] / totals[..., 4].clip(min=1)).clip(max=0)
    return np.asarray(100 * np.exp(np.log(precisions).mean(-1) + brevity))
