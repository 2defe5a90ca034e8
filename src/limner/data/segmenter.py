"""How a trained system cuts text into tokens, and joins its tokens into text again."""

import json
import re
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from limner.data import moses
from limner.data.compounds import Splitter, stitch
from limner.runtime.files import damaged, read_json, write_text

PAD, UNKNOWN, START, END = range(4)
SPECIAL = ("<pad>", "<unk>", "<s>", "</s>")
MASK = "\N{FULL BLOCK}"
PIECES = "pieces.model"
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


@dataclass
class Segmenter:
    source: str | None  # none for a captioner
    target: str
    task: int = 1
    source_tokens: list[str] = field(default_factory=list)
    target_tokens: list[str] = field(default_factory=list)  # in a joint vocabulary, the source's first ones
    compound_parts: dict[str, int] = field(default_factory=dict)
    keep_compounds_from: int = 0
    casing: dict[str, str] = field(default_factory=dict)
    pieces: Any = None  # a SentencePiece model

    def save(self, path: Path) -> None:
        stored = {each.name: getattr(self, each.name) for each in fields(self)}
        write_text(path, json.dumps({**stored, "pieces": bool(self.pieces)}, ensure_ascii=False))
        if self.pieces:
            path.with_name(PIECES).write_bytes(self.pieces.serialized_model_proto())

    @classmethod
    def load(cls, path: Path) -> Segmenter:
        from sentencepiece import SentencePieceProcessor

        stored, pieces = read_json(path), path.with_name(PIECES)
        try:
            return cls(
                **stored | {"pieces": SentencePieceProcessor(str(pieces)) if stored["pieces"] else None}
            )
        except (OSError, RuntimeError) as error:
            raise damaged(pieces, error) from error

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.compound_parts, self.keep_compounds_from)

    @cached_property
    def source_ids(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.source_tokens)}

    @cached_property
    def target_ids(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.target_tokens)}

    def cut(self, words: Sequence[str], lang: str | None) -> list[str]:
        """Moses' words as the system's tokens."""
        if lang == "de" and self.compound_parts:
            words = self.splitter.split(words)
        return list(self.pieces.encode(" ".join(words), out_type=str) if self.pieces else words)

    def source_words(self, text: str) -> list[str]:
        return moses.tokenise(text, self.source) if self.source else []

    def number(self, tokens: Sequence[str], ids: dict[str, int]) -> list[int]:
        """Ids with the end token. A piece that training never saw is spelt with shorter ones."""
        numbers = []
        for token in tokens:
            while self.pieces and token not in ids and len(token) > 1:
                known = next((size for size in range(len(token), 1, -1) if token[:size] in ids), 1)
                numbers.append(ids.get(token[:known], UNKNOWN))
                token = token[known:]
            numbers.append(ids.get(token, UNKNOWN))
        return [*numbers, END]

    def encode_source(self, words: Sequence[str]) -> list[int]:
        return self.number(self.cut(words, self.source), self.source_ids)

    def encode_target(self, words: Sequence[str]) -> list[int]:
        return self.number(self.cut(words, self.target), self.target_ids)

    def words(self, tokens: Sequence[str]) -> Sequence[str]:
        """Target tokens as Moses' words."""
        words = "".join(tokens).replace(_WORD_START, " ").split() if self.pieces else tokens
        return stitch(words) if self.compound_parts else words

    def join(self, tokens: Sequence[str], source: str = "") -> str:
        """Target tokens as detokenised text with its capitals. A word new to training keeps the source's."""
        typed = {word.lower(): word for word in re.findall(r"\w+(?:[-.]\w+)*", source)}
        return moses.detokenise(moses.recase(self.words(tokens), ChainMap(self.casing, typed)), self.target)

    def decode(self, ids: Sequence[int]) -> str:
        return self.join([self.target_tokens[each] for each in ids if each not in (PAD, START, END)])
