"""Good poems, spoilt in the ways that a small writer fails, for the style critic to learn from."""

from collections.abc import Sequence

import numpy as np

from limner.poetry.words import content_words


def disordered(poems: Sequence[str], rng: np.random.Generator) -> list[str]:
    pool = [line for poem in poems for line in poem.splitlines()]
    return [
        "\n".join(pool[each] for each in rng.integers(len(pool), size=len(poem.splitlines())))
        for poem in poems
    ]


def faulty(poem: str, other: str, rng: np.random.Generator) -> str:
    """With a thing likened to itself, a word over and over, or another poem's noun as line two's simile."""
    lines, own = poem.splitlines(), content_words(poem) or ["it"]
    fault, line = rng.integers(3), int(rng.integers(len(lines)))
    if fault == 0:
        lines[line] = _likened(lines[line], (content_words(lines[line]) or own)[0])
    elif fault == 1:
        repeated = own[rng.integers(len(own))]
        for place in rng.permutation(len(lines))[:2]:
            lines[place] = lines[place].replace((content_words(lines[place]) or own)[-1], repeated)
    else:
        lines[1 % len(lines)] = _likened(lines[1 % len(lines)], (content_words(other) or own)[-1])
    return "\n".join(lines)


def _likened(line: str, noun: str) -> str:
    words = line.rstrip(".,;:?!")
    return f"{words} like {'an' if noun[0] in 'aeiou' else 'a'} {noun}{line[len(words) :]}"
