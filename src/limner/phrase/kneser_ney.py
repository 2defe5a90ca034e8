"""An interpolated, modified Kneser-Ney language model (Chen and Goodman 1998), written as ARPA."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from limner.phrase.arrays import Corpus, Ints, Reals

UNKNOWN, START, END = "<unk>", "<s>", "</s>"
_START_ID = 1


def discounts(counts: Ints) -> Reals:
    """For counts of 0, 1, 2, and 3 or more (Eq. 26). A corpus too small to tell gets the usual values."""
    seen = np.array([(counts == count).sum() for count in (1, 2, 3, 4)], float)
    if seen.all():
        found = np.arange(1, 4) - np.arange(2, 5) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (found > 0).all():
            return np.array([0, *found])
    return np.array([0, 0.5, 1, 1.5])


def arpa_lines(sentences: Iterable[Sequence[str]], order: int) -> Iterator[str]:
    corpus = Corpus.of(([START, *words, END] for words in sentences), [UNKNOWN, START, END])
    levels = [level for level in corpus.ngrams(order) if len(level[1])]
    chances, backoffs = list[Reals](), list[Reals]()
    for length, (numbers, places) in enumerate(levels, 1):
        counts = np.bincount(numbers[numbers >= 0])
        opening = corpus.words[places] == _START_ID
        if length < len(levels):  # below the top, an n-gram counts the words that were seen before it
            before = np.bincount(numbers[levels[length][1] + 1], minlength=len(places))
            counts = np.where(opening, counts * (length > 1), before)
        taken = discounts(counts)[counts.clip(max=3)]
        if length == 1:
            contexts, lower = np.zeros(len(places), int), np.array(1 / (len(corpus.vocabulary) - 1))
        else:
            contexts, lower = levels[length - 2][0][places], chances[-1][levels[length - 2][0][places + 1]]
        size = len(chances[-1]) if chances else 1
        totals = np.bincount(contexts, counts, size)
        spare = np.divide(np.bincount(contexts, taken, size), totals, out=np.ones(size), where=totals > 0)
        chances.append((counts - taken) / totals[contexts] + spare[contexts] * lower)
        backoffs.append(spare)

    yield "\\data\\\n"
    yield from (f"ngram {length}={len(each) + (length == 1)}\n" for length, each in enumerate(chances, 1))
    for length, (_, places) in enumerate(levels, 1):
        yield f"\n\\{length}-grams:\n"
        logs, texts = np.log10(chances[length - 1]), corpus.spell(places, length)
        if length == 1:
            yield f"{np.log10(backoffs[0][0] / (len(corpus.vocabulary) - 1)):.6f}\t{UNKNOWN}\n"
            logs[texts.index(START)] = -99
        if length < len(levels):
            rows = zip(logs.tolist(), texts, np.log10(backoffs[length]).tolist(), strict=True)
            yield from (f"{chance:.6f}\t{text}\t{backoff:.6f}\n" for chance, text, backoff in rows)
        else:
            yield from (f"{chance:.6f}\t{text}\n" for chance, text in zip(logs.tolist(), texts, strict=True))
    yield "\n\\end\\\n"
