"""Between text and the tokens of a prepared translator: T5, Marian or NLLB."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from limner.runtime.translator_card import PIECES
from limner.translation.markup import load_tokenizer
from limner.translation.spans import MARK, MARKS
from limner.translation.spelling import UNKNOWN

END = "</s>"


class Codec:
    def __init__(self, folder: Path, slot: str) -> None:
        self._slot, self._slots = slot, re.compile(re.escape(slot).replace(r"\{\}", r"(\d+)"))
        self._split: Callable[[str], list[str]]
        if (folder / PIECES).exists():
            from sentencepiece import SentencePieceProcessor

            pieces = SentencePieceProcessor(model_proto=(folder / PIECES).read_bytes())
            self._split = pieces.encode_as_pieces
            vocabulary = {pieces.id_to_piece(number) for number in range(len(pieces))}
        else:
            tokenizer = load_tokenizer(folder)
            self._split = lambda text: tokenizer.encode(text, add_special_tokens=False).tokens
            vocabulary = set(tokenizer.get_vocab())
        self._letters = {token for token in vocabulary if len(token) == 1} - {"▁"}

    def can_spell(self, text: str) -> bool:
        return self._letters.issuperset(text) and unicodedata.is_normalized("NFKC", text)

    def encode(self, sentence: str) -> list[str]:
        marks = MARK.findall(sentence)
        return [*self._split(MARK.sub(lambda mark: self._slot.format(marks.index(mark[0])), sentence)), END]

    def decode(self, tokens: list[str], source: str) -> str:
        marks = dict(enumerate(MARK.findall(source)))
        text = "".join(tokens).replace("▁", " ")
        text = self._slots.sub(lambda found: f" {marks.get(int(found[1]), UNKNOWN)} ", text)
        # The tokenizer forgets the spaces around a slot, so the source says where there were none.
        text = " ".join(text.split())
        text = re.sub(
            rf"(?<=[{MARKS}]) (?=[.,)\]]|-\w|s\b(?!'))|(?:(?<=[(\[])|(?<=\w['-])) (?=[{MARKS}])", "", text
        )
        for before, mark, after in re.findall(rf"(?=(^|.)([{MARKS}])(.|$))", source):
            text = text.replace(f"{before} {mark}", before + mark) if before.strip() else text
            text = text.replace(f"{mark} {after}", mark + after) if after.strip() else text
        return text
