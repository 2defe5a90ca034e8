"""Single sentences through a model on CTranslate2, with a check on every result."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2

from limner.runtime import store
from limner.runtime.translator_card import read_card
from limner.translation.codec import END, Codec
from limner.translation.experience import Experience
from limner.translation.markup import MAX_SLOTS, without_hints
from limner.translation.soundness import is_sound
from limner.translation.spans import MARK
from limner.translation.spelling import spell_out

MAX_TOKENS = 72  # past this the model begins to leave clauses out
_BATCH = 64
_WIDTHS = (20, 36, MAX_TOKENS)
# The model is too small to share a sentence between threads; each takes its own batch.
_WORKERS = min(os.cpu_count() or 1, 8)


class Engine:
    """Implements `limner.translation.attempts.Model`."""

    def __init__(self, folder: Path, target: str) -> None:
        card = read_card(folder)
        self.source, self.target = card.source, target
        self.codec = Codec(folder, card.slot)
        self.follows_hints = card.experience is not None
        self.experience = Experience(**card.experience or {})
        self._opening, self._start = card.targets[target]
        self._words, self._short_vocabulary = set(self.experience.words), set(card.short_vocabulary)
        try:
            # Loading sets its thread's OpenMP width, which here would leave the caller's torch on one core.
            with ThreadPoolExecutor(1) as elsewhere:
                self._model = elsewhere.submit(_load, folder).result()
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            raise store.unloadable(folder, error) from error

    def translate(self, sentences: Sequence[str], beam: int, *, quick: bool) -> list[list[str]]:
        """No hypotheses for a sentence that is too long. `quick` allows the short vocabulary."""
        groups: defaultdict[tuple[int, bool], list[tuple[int, list[str]]]] = defaultdict(list)
        for index, sentence in enumerate(sentences):
            fits = len(MARK.findall(sentence)) <= MAX_SLOTS and len(sentence) <= 16 * MAX_TOKENS
            if fits and len(tokens := self.codec.encode(sentence)) <= MAX_TOKENS:
                width = next(width for width in _WIDTHS if len(tokens) <= width)
                groups[width, quick and self._is_routine(sentence)].append((index, tokens))
        pending: dict[int, ctranslate2.AsyncTranslationResult] = {}
        for (width, short), group in sorted(groups.items(), reverse=True):
            group.sort(key=lambda each: -len(each[1]))
            size = math.ceil(len(group) / max(math.ceil(len(group) / _BATCH), _WORKERS // len(groups)))
            for start in range(0, len(group), size):
                indices, sources = zip(*group[start : start + size], strict=True)
                pending.update(zip(indices, self._submit(sources, width, beam, short), strict=True))
        hypotheses: list[list[str]] = [[] for _ in sentences]
        for index, result in pending.items():
            source, hinted = without_hints(sentences[index])
            for tokens in result.result().hypotheses:
                text = spell_out(
                    self.codec.decode(tokens[len(self._start) : -1], source), self.target, hinted
                )
                if tokens[-1] == END and is_sound(source, text):
                    hypotheses[index].append(text)
        return hypotheses

    def _is_routine(self, sentence: str) -> bool:
        """Whether training had all its words, so that the pieces seen in training can translate it."""
        if not self._short_vocabulary:
            return False
        text, hinted = without_hints(sentence)
        for term in hinted:
            if not self._short_vocabulary.issuperset(self.codec.encode(term)):
                return False
            text = text.replace(term, "")
        return self._words.issuperset(re.findall(r"\w+", text[:1].lower() + text[1:]))

    def _submit(
        self, sources: Sequence[list[str]], width: int, beam: int, short: bool
    ) -> list[ctranslate2.AsyncTranslationResult]:
        """Rounding depends on how far a sentence is padded, so a dummy of `width` tokens settles that,
        and not the longest neighbour. Its translation starts with end marks, which keeps it short."""
        results = self._model.translate_batch(
            [self._opening + tokens for tokens in (*sources, [END] * width)],
            target_prefix=[self._start] * len(sources) + [[*self._start, *[END] * 2]],
            beam_size=beam,
            num_hypotheses=beam,
            max_decoding_length=3 * MAX_TOKENS,
            use_vmap=short,
            return_end_token=True,
            asynchronous=True,
        )
        return list(results[:-1])


def _load(folder: Path) -> ctranslate2.Translator:
    return ctranslate2.Translator(
        str(folder / "model"),
        compute_type="int8",
        inter_threads=_WORKERS,
        intra_threads=1,
        max_queued_batches=-1,
    )
