"""Descriptions by a run trained from a corpus: a captioner, or a system that starts from given ones."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from PIL import Image

from limner.errors import InputError, UsageError
from limner.runtime.trained import TrainedTranslator, label_of, languages, load_translator
from limner.translation.sentences import LONGEST


class RunDescriber:
    def __init__(self, run: str | Path, trust_code: bool) -> None:
        self._run, self._trust_code = run, trust_code
        (self._source, self.lang), self.label = languages(run), label_of(run)

    def check(self, langs: Sequence[str], sources: Sequence[str]) -> None:
        for lang in set(langs) - {self.lang}:
            raise UsageError(f"{self._run} describes in {self.lang}, not {lang}")
        if self._source and not sources:
            raise UsageError(f"{self._run} starts from descriptions in {self._source}; give them with --from")
        if sources and not self._source:
            raise UsageError(f"{self._run} describes from the picture alone, so it cannot use --from")
        if max(map(len, sources), default=0) > LONGEST:
            raise UsageError(f"a description to start from is longer than the limit of {LONGEST} characters")

    @cached_property
    def _system(self) -> TrainedTranslator:
        return load_translator([self._run], trust_code=self._trust_code)

    def describe_each(
        self, pictures: Sequence[Image.Image], langs: Sequence[Sequence[str]], sources: Sequence[str]
    ) -> list[dict[str, str] | InputError]:
        seen = self._system.see(pictures) if self._system.looks else None
        found = self._system.write([sources or [""]] * len(pictures), seen)
        return [dict.fromkeys(own, candidates[0].text) for own, candidates in zip(langs, found, strict=True)]
