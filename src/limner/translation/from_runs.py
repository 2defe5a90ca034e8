"""Text through a system that was trained from a corpus. It reads one sentence at a time."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from PIL import Image

from limner.errors import UsageError
from limner.runtime.trained import Candidate, Seen, TrainedTranslator, languages, load_translator
from limner.translation.sentences import LONGEST, split_sentences


class RunTranslator:
    def __init__(
        self, members: Sequence[str | Path], to: str | None, beam: int | None, trust_code: bool
    ) -> None:
        source, self.target = languages(members[0])
        if source is None:
            raise UsageError(f"{members[0]} describes pictures, and does not translate")
        if to not in (None, self.target.lower()):
            raise UsageError(f"{members[0]} translates into {self.target}, not {to}")
        self._members, self._beam, self._trust_code = members, beam, trust_code

    @cached_property
    def system(self) -> TrainedTranslator:
        return load_translator(self._members, trust_code=self._trust_code)

    def _see(self, pictures: Sequence[Image.Image | None]) -> Seen | None:
        return self.system.see(pictures) if any(pictures) else None

    def translate(
        self, texts: Sequence[Sequence[str]], pictures: Sequence[Image.Image | None], count: int
    ) -> list[list[Candidate]]:
        """Up to `count` translations of each text, which is given as its lines and line breaks."""
        parts = [[_edges(each) for line in text for each in split_sentences(line)] for text in texts]
        cores = [(number, core) for number, own in enumerate(parts) for _, core, _ in own if _is_prose(core)]
        seen = self._see(pictures)
        sources, seen = [[core] for _, core in cores], seen and seen.of([number for number, _ in cores])
        found = iter(self.system.write(sources, seen, self._beam, count) if cores else ())
        results = []
        for own in parts:
            best, alone = [Candidate("", 0.0)], len(own) == 1  # features are those of one sentence
            for before, core, after in own:
                options = next(found) if _is_prose(core) else [Candidate(core, 0.0)]
                joined = (
                    Candidate(
                        f"{so_far.text}{before}{each.text}{after}",
                        so_far.score + each.score,
                        each.features * alone,
                    )
                    for so_far in best
                    for each in options
                )
                chosen, *others = joined
                best = [chosen, *islice(sorted(others, key=lambda each: -each.score), count - 1)]
            results.append(best)
        return results

    def score(
        self, texts: Sequence[str], translations: Sequence[str], pictures: Sequence[Image.Image | None]
    ) -> list[float]:
        return self.system.score(texts, translations, self._see(pictures))


def _edges(sentence: str) -> tuple[str, str, str]:
    """The space before it, its text, and the space after."""
    return sentence.partition(core) if (core := sentence.strip()) else (sentence, "", "")


def _is_prose(core: str) -> bool:
    return len(core) <= LONGEST and any(map(str.isalpha, core))
