"""A tokenizer as it behaves inside a text. At a text's start, some add or drop a space."""

from functools import cache

from tokenizers import Tokenizer

_BEFORE = "x"


class Pieces:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._before = self.opening(_BEFORE)
        self.piece = cache(lambda token: self.decode([token]))

    def opening(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode(self, text: str) -> list[int]:
        """For a text that starts with no letter."""
        return self.opening(_BEFORE + text)[len(self._before) :]

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode([*self._before, *tokens])).lstrip(" ").removeprefix(_BEFORE)
