"""BLEU, by sacreBLEU's defaults."""

from collections.abc import Sequence
from itertools import zip_longest

from sacrebleu.metrics.bleu import BLEU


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
