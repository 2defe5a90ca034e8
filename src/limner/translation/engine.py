"""Single sentences through T5 on CTranslate2, with a check on every result."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2

from limner.errors import ModelError, one_line
from limner.translation.markup import SLOT, load_tokenizer, slot, task_prefix
from limner.translation.spans import MARK, MARKS
from limner.translation.spelling import UNKNOWN, spell_out

MAX_TOKENS = 64  # past this the model begins to leave clauses out
_MAX_SLOTS = 6
_END = "</s>"


class Engine:
    def __init__(self, folder: Path, target: str) -> None:
        self._target = target
        self._tokenizer = load_tokenizer(folder)
        self._prefix = self._tokenizer.encode(task_prefix(target).strip(), add_special_tokens=False).tokens
        self._letters = {token for token in self._tokenizer.get_vocab() if len(token) == 1} - {"▁"}
        try:
            # Loading sets its thread's OpenMP width, which here would leave the caller's torch on one core.
            with ThreadPoolExecutor(1) as elsewhere:
                self._model = elsewhere.submit(_load, folder).result()
        except (RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"cannot load {folder} ({one_line(error)}); `limner models remove` clears it"
            ) from error

    def can_spell(self, text: str) -> bool:
        return self._letters.issuperset(text) and unicodedata.is_normalized("NFKC", text)

    def translate(self, sentences: Sequence[str], beam: int) -> list[str | None]:
        """None for a sentence that is too long, or of which no hypothesis is sound."""
        sources = {index: tokens for index, each in enumerate(sentences) if (tokens := self._encode(each))}
        results = self._model.translate_batch(
            [self._prefix + tokens for tokens in sources.values()],
            beam_size=beam,
            num_hypotheses=beam,
            max_batch_size=16,
            max_decoding_length=3 * MAX_TOKENS,
            return_end_token=True,
        )
        translations: list[str | None] = [None] * len(sentences)
        for index, result in zip(sources, results, strict=True):
            source = sentences[index]
            texts = (self._decode(tokens, source) for tokens in result.hypotheses if tokens[-1] == _END)
            translations[index] = next((text for text in texts if is_sound(source, text)), None)
        return translations

    def _encode(self, sentence: str) -> list[str] | None:
        marks = MARK.findall(sentence)
        if len(marks) > _MAX_SLOTS or len(sentence) > 16 * MAX_TOKENS:
            return None
        tokens: list[str] = self._tokenizer.encode(
            MARK.sub(lambda mark: slot(marks.index(mark[0])), sentence)
        ).tokens
        return tokens if len(tokens) <= MAX_TOKENS else None

    def _decode(self, tokens: list[str], source: str) -> str:
        marks = dict(enumerate(MARK.findall(source)))
        text = "".join(tokens[:-1]).replace("▁", " ")
        text = SLOT.sub(lambda found: f" {marks.get(int(found[1]), UNKNOWN)} ", text)
        # The tokenizer forgets the spaces around a slot, so the source says where there were none.
        text = " ".join(text.split())
        text = re.sub(rf"(?<=[{MARKS}]) (?=[.,)\]]|-\w)|(?:(?<=[(\[])|(?<=\w['-])) (?=[{MARKS}])", "", text)
        for before, mark, after in re.findall(rf"(?=(^|.)([{MARKS}])(.|$))", source):
            text = text.replace(f"{before} {mark}", before + mark) if before.strip() else text
            text = text.replace(f"{mark} {after}", mark + after) if after.strip() else text
        return spell_out(text, self._target)


def _load(folder: Path) -> ctranslate2.Translator:
    # The model is too small to share a sentence between threads; each takes its own batch.
    workers = min(os.cpu_count() or 1, 8)
    return ctranslate2.Translator(
        str(folder / "model"), compute_type="int8", inter_threads=workers, intra_threads=1
    )


def is_sound(source: str, translation: str) -> bool:
    """Whether marks and numbers all came through, and nothing suggests a dropped clause or a loop."""
    if UNKNOWN in translation or sorted(MARK.findall(source)) != sorted(MARK.findall(translation)):
        return False
    digits = re.sub(r"\D", "", translation)
    if any(number not in digits for number in re.findall(r"\d\d+|(?<=\d[.,:/])\d|\d(?=[.,:/]\d)", source)):
        return False
    plausible = 0.62 * len(source) - 8 <= len(translation) <= 2 * len(source) + 16
    return plausible and bool(translation) and _most_repeated(translation) <= _most_repeated(source) + 1


def _most_repeated(text: str) -> int:
    found = re.findall(r"\w+", text.lower())
    return max(Counter(zip(found, found[1:], found[2:], strict=False)).values(), default=1)
