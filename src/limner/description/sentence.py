"""The rules that keep a description to one plain sentence about what can be seen."""

import re

from tokenizers import Tokenizer

from limner.description.claims import counts_or_quotes, names
from limner.runtime.decency import blocked_word
from limner.runtime.sampling import Rules
from limner.runtime.tensors import Floats

# Openings that lead to talk about the picture ("In this image we can see") instead of what is in it.
_CHATTY = frozenset(
    ("In", "This", "The", "There", "These", "Here", "It", "I", "We", "On", "At", "Image", "Caption")
)
_SELF_REFERENCE = re.compile(r"\b(?:(?:this|the) (?:image|picture|photo)|we can|I can)", re.IGNORECASE)
_NAMELESS = frozenset(("A", "An", "Two", "Several", "People"))
_DOUBT = 1.0  # logits against "two", which the model also says of three
# Trained on photos, it knows a painting when it sees one but would rather talk about the subject.
_MEDIA = (" painting", " drawing", " sketch", " cartoon", " screenshot")
_MEDIUM_FIRST = 3.3  # logits; for photos these words are further behind than that
_WIND_DOWN = 24  # tokens after which the full stop gets likelier with every step


def needs_wariness(text: str) -> bool:
    return names(text) or bool(blocked_word(text))


class SentenceRules(Rules):
    """Wary rules also refuse every token that could begin a name or an obscenity."""

    def __init__(self, tokenizer: Tokenizer, end: int, *, wary: bool = False) -> None:
        super().__init__(end, max_tokens=72)
        self._tokenizer, self._wary = tokenizer, wary
        self._stop = tokenizer.token_to_id(".")
        self._two, self._media = (
            [ids[0] for word in words if len(ids := tokenizer.encode(word).ids) == 1]
            for words in ((" Two", " two"), _MEDIA)
        )

    def text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()

    def given(self, tokens: list[int]) -> int | None:
        return self.end if _is_whole(self.text(tokens)) else None

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        logits[self._two] -= _DOUBT
        if len(tokens) == 1 and self.text(tokens) == "A":
            logits[self._media] += _MEDIUM_FIRST
        logits[self._stop] += max(len(tokens) - _WIND_DOWN, 0) / 2
        if tokens:  # where it would just stop, it writes a full stop
            logits[self._stop] = max(logits[self._stop], logits[self.end])

    def allows(self, tokens: list[int], token: int) -> bool:
        piece = self._tokenizer.decode([token])
        if token == self.end or not piece or not piece.isprintable():
            return False
        text = self.text([*tokens, token])
        if counts_or_quotes(text) or _SELF_REFERENCE.search(text) or (self._wary and needs_wariness(text)):
            return False
        if not tokens:
            return (
                text in _NAMELESS if self._wary else text.isalpha() and text.istitle() and text not in _CHATTY
            )
        found = text.lower().split()
        return not any(found[start : start + 4] == found[-4:] for start in range(len(found) - 4))


def _is_whole(text: str) -> bool:
    return text.endswith((".", "!", "?"))
