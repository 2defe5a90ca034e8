"""The rules that keep a description to one plain sentence."""

import re

from tokenizers import Tokenizer

from limner.runtime.decency import blocked_word
from limner.runtime.sampling import Rules
from limner.runtime.tensors import Floats

# Openings that lead to talk about the picture ("In this image we can see") instead of what is in it.
_CHATTY = frozenset(
    ("In", "This", "The", "There", "These", "Here", "It", "I", "We", "On", "At", "Image", "Caption")
)
_SELF_REFERENCE = re.compile(r"\b(?:(?:this|the) (?:image|picture|photo)|we can|I can)", re.IGNORECASE)
_ABBREVIATED = re.compile(r"(?:\d|\b(?:[A-Z]|St|Mt|Mrs?|Dr))\.$")
_WIND_DOWN = 24  # tokens after which the full stop gets likelier with every step


class SentenceRules(Rules):
    def __init__(self, tokenizer: Tokenizer, end: int) -> None:
        super().__init__(end, max_tokens=72)
        self._tokenizer = tokenizer
        self._stop, self._quote = (tokenizer.token_to_id(mark) for mark in '."')

    def text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()

    def given(self, tokens: list[int]) -> int | None:
        text = self.text(tokens)
        return self.end if _is_whole(text) and not _ABBREVIATED.search(text) else None

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        if (over := len(tokens) - _WIND_DOWN) > 0:
            logits[self._quote if self.text(tokens).count('"') % 2 else self._stop] += over / 2
        if tokens and not _is_whole(self.text(tokens)):  # where it would just stop, it writes a full stop
            logits[self._stop] = max(logits[self._stop], logits[self.end])

    def allows(self, tokens: list[int], token: int) -> bool:
        if token == self.end:
            return _is_whole(self.text(tokens))
        piece = self._tokenizer.decode([token])
        if not piece or not piece.isprintable():
            return False
        if not tokens:
            return piece.strip().isalpha() and piece.strip().istitle() and piece.strip() not in _CHATTY
        text = self.text([*tokens, token])
        found = text.lower().split()
        looping = any(found[start : start + 4] == found[-4:] for start in range(len(found) - 4))
        return not (looping or _SELF_REFERENCE.search(text) or blocked_word(text))


def _is_whole(text: str) -> bool:
    return text.rstrip('"').endswith((".", "!", "?")) and text.count('"') % 2 == 0
