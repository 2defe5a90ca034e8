"""Word alignment in both directions by Thot's aligners, joined by grow-diag-final-and."""

from collections.abc import Sequence
from typing import Any, Literal

from limner.errors import UsageError

Aligner = Literal["eflomal", "hmm", "ibm4", "fast-align"]
Sentences = Sequence[Sequence[str]]
_ITERATIONS = 5


def align(sources: Sentences, targets: Sentences, aligner: Aligner, seed: int) -> list[str]:
    """Each pair's links in Moses' form, such as `0-0 2-1`, with the source's place first."""
    # Thot reserves the words NULL and UNKNOWN_WORD, which cannot occur in lower case.
    forwards, backwards = _one_way(sources, targets, aligner, seed), _one_way(targets, sources, aligner, seed)
    lines = []
    for forward, backward in zip(forwards, backwards, strict=True):
        backward.transpose()
        forward.grow_diag_final_and(backward)
        lines.append(" ".join(map("{}-{}".format, *forward.to_numpy().nonzero(), strict=True)))
    return lines


def _one_way(sources: Sentences, targets: Sentences, aligner: Aligner, seed: int) -> list[Any]:
    """For each pair a matrix [source words, target words]."""
    try:
        from thot import alignment as thot
    except ModuleNotFoundError as error:  # Limner installs without it on Linux ARM, where it has no wheel
        raise UsageError("aligning words needs Thot; to compile it, run: pip install sil-thot") from error

    chain: list[Any]
    if aligner == "eflomal":
        chain = [thot.EflomalAlignmentModel()]
        chain[0].seed, chain[0].deterministic, chain[0].emit_training_alignments = seed, True, True
    elif aligner == "fast-align":
        chain = [thot.FastAlignModel()]
    else:
        chain = [thot.Ibm1AlignmentModel()]
        chain.append(thot.HmmAlignmentModel(chain[0]))
        chain += [thot.Ibm4AlignmentModel(chain[1])] if aligner == "ibm4" else []
    last = chain[-1]
    for source, target in zip(sources, targets, strict=True):
        last.add_sentence_pair(source, target)
    for model in chain:
        model.start_training()
        for _ in range(model.scheduled_iterations if aligner == "eflomal" else _ITERATIONS):
            model.train()
        model.end_training()
    if aligner == "eflomal":
        return [last.get_training_alignment(pair)[1] for pair in range(len(sources))]
    return [matrix for _, matrix in last.get_best_alignments(sources, targets)]
