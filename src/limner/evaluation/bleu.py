"""BLEU, by sacreBLEU's defaults."""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU


def bleu(outputs: Sequence[str], references: Sequence[str]) -> tuple[float, str]:
    """The corpus score and its signature."""
    if len(outputs) != len(references):
        raise ValueError(f"{len(outputs)} outputs for {len(references)} references")
    metric = BLEU()
    return metric.corpus_score(outputs, [references]).score, str(metric.get_signature())
