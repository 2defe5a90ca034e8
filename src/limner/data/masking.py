"""The English nouns and colours that are hidden from a system, to see whether it turns to the picture."""

from collections.abc import Iterable

from limner.data import CORPUS
from limner.data.text import read_lines

_COLOURS = (
    "black white red green blue yellow orange purple pink brown gray grey tan beige gold golden silver "
    "blond blonde maroon teal turquoise navy violet"
).split()
_IRREGULAR = "men women children people feet teeth geese mice oxen knives leaves shelves wolves".split()
# Nouns that a caption nearly always uses as something else.
_OTHER_USES = frozenset(
    "a are back being can down front has inside is it one outside side top two three four five while will "
    "stands sits walks plays runs looks jumps holds rides smiles watches works poses waits takes".split()
)


def nouns_and_colours() -> frozenset[str]:
    entries = (line.partition("|")[0].strip().lower() for line in read_lines(CORPUS / "nouns.txt"))
    nouns = {noun for noun in entries if noun.isalpha() and not noun.endswith("ing")} | {"building"}
    return frozenset({*nouns, *_plurals(nouns), *_IRREGULAR, *_COLOURS} - _OTHER_USES)


def _plurals(nouns: Iterable[str]) -> Iterable[str]:
    for noun in nouns:
        if noun.endswith("y") and noun[-2:-1] not in "aeou":
            yield noun[:-1] + "ies"
        else:
            yield noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
