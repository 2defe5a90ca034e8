"""Sentence pairs with slots in them, which teach a translator to carry slots across."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from limner.translation.markup import slot

Pair = tuple[str, str]
_WORD = re.compile(r"(?<![\w'’-])\w{3,}(?![\w'’-])")
_ARTICLE = r"(?i:an?|the|eine?[mnr]?|de[mnr]|die|das|une?|l[ae]s?)"
_NOUN = re.compile(r"\b(?:an?|the) (\w{3,})(?=\.| (?:is|in|on|with|at|\w+ing)\b)", re.IGNORECASE)


class SlotMaker:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        """Pair English nouns with the target word they nearly always occur with (Dice's coefficient)."""
        nouns = {noun for source, _ in pairs for noun in _NOUN.findall(source)}
        in_source: Counter[str] = Counter()
        in_target: Counter[str] = Counter()
        together: Counter[Pair] = Counter()
        for source, target in pairs:
            left, right = set(_WORD.findall(source)) & nouns, set(_WORD.findall(target))
            in_source.update(left)
            in_target.update(right)
            together.update((noun, word) for noun in left for word in right)
        ranked = sorted(
            (2 * n / (in_source[a] + in_target[b]), a, b) for (a, b), n in together.items() if n > 2
        )
        self._partner = {noun: word for dice, noun, word in ranked if dice > 0.5}

    def add_slots(self, pair: Pair, rng: np.random.Generator) -> Pair:
        """Slots replace nouns, as names do, or stand around the sentence, as emoji and links do."""
        source, target = pair
        count = 0
        for noun in _NOUN.findall(source):
            word = self._partner.get(noun)
            if word and rng.random() < 0.8 and source.count(noun) == target.count(word) == 1:
                article = f"{_ARTICLE} " if rng.random() < 0.7 else ""
                left, in_left = re.subn(rf"\b{article}{noun}\b", slot(count), source)
                right, in_right = re.subn(rf"\b{article}{word}\b", slot(count), target)
                if in_left == in_right == 1:
                    source, target, count = left, right, count + 1
        if count == 0 or rng.random() < 0.15:
            form = rng.choice(["{} {slot}.", "{} {slot}", "{}, {slot}.", "{} ({slot}).", "{slot}: {}."])
            source, target = (form.format(text.rstrip(". "), slot=slot(count)) for text in (source, target))
        return source, target
