"""Whether a hypothesis can be a translation of its source at all."""

import re
from collections import Counter

from limner.translation.spans import MARK
from limner.translation.spelling import UNKNOWN

_SPELT = """null|zéro ein|erst|un|premi zwei|deux drei|dritt|trois vier|quatr fünf|cinq sechs|six sieb|sept
    acht|huit neun|neu[fv]""".split()


def is_sound(source: str, translation: str) -> bool:
    """Whether marks and numbers all came through, and nothing suggests a dropped clause or a loop."""
    if UNKNOWN in translation or sorted(MARK.findall(source)) != sorted(MARK.findall(translation)):
        return False
    if not _has_numbers(source, translation):
        return False
    source, translation = MARK.sub("#", source), MARK.sub("#", translation)
    # Bytes on one side and characters on the other leave room for scripts that say more with a letter.
    short = len(translation.encode(errors="replace")) < 0.62 * len(source) - 8
    long = len(translation) > 2 * len(source.encode(errors="replace")) + 16
    return (
        not (short or long)
        and bool(translation)
        and _most_repeated(translation) <= _most_repeated(source) + 1
    )


def _has_numbers(source: str, translation: str) -> bool:
    written = {number.lstrip("0") for number in re.findall(r"\d+", translation)}
    written |= {re.sub(r"\D", "", grouped) for grouped in re.findall(r"\d{1,3}(?:[.,\s]\d{3})+", translation)}
    for found in re.finditer(r"(\d+(?:,\d{3}\b)*)(?:(?=(?::\d\d)? ?(p\.?m\b)))?", source):
        number = found[1].replace(",", "").lstrip("0")
        forms = {number, str(int(number) + 12)} if found[2] and 0 < len(number) < 3 else {number}
        spelt = len(number) == 1 and re.search(rf"\b(?:{_SPELT[int(number)]})", translation.lower())
        if number and not (forms & written or spelt):
            return False
    return True


def _most_repeated(text: str) -> int:
    found = re.findall(r"\w+", text.lower())
    return max(Counter(zip(found, found[1:], found[2:], strict=False)).values(), default=1)
