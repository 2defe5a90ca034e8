"""The one lazy loader: runs whose models need torch or Numba, behind interfaces that need neither."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from PIL import Image

from limner.errors import UsageError
from limner.runtime import runs
from limner.runtime.files import fingerprint, read_json
from limner.runtime.sampling import Decoder

# The first product that a run has decides what it is.
_TRANSLATORS = {
    runs.WEIGHTS: "limner.phrase.trained:PhraseSystem",
    runs.SEARCH: "limner.nets.seq2seq.trained:Networks",
}
Sources = Sequence[Sequence[str]]  # for each item, its sentences in the source language


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # higher is better, on the system's own scale
    features: str = ""  # a phrase-based system's, as Moses' n-best lists give them


def nbest_line(sentence: int, text: str, features: str, score: float) -> str:
    """Moses' format. A system with no features has the score for its one."""
    plain = " ".join(text.split()).replace("|||", "&#124;" * 3)
    return f"{sentence} ||| {plain} ||| {features or f'Score0= {score:.6g}'} ||| {score:.6g}"


class Seen(Protocol):
    """A system's features for the pictures of some items."""

    @property
    def pictured(self) -> list[bool]: ...

    def of(self, items: Sequence[int | None]) -> Seen:
        """The pictures of these items, in their order. None shows no picture."""


class TrainedTranslator(Protocol):
    source: str | None  # none for a captioner
    target: str
    task: int
    looks: bool

    def see(self, pictures: Sequence[Image.Image | None]) -> Seen: ...

    def see_split(self, data: Path, split: str, names: Sequence[str]) -> Seen: ...

    def write(
        self, sources: Sources, seen: Any = None, beam: int | None = None, count: int = 1
    ) -> list[list[Candidate]]:
        """Up to `count` distinct outputs for each item, the chosen one first."""

    def score(self, sources: Sequence[str], targets: Sequence[str], seen: Any = None) -> list[float]:
        """Each target's log chance, given its source."""


def is_trained_translator(run: str | Path | None) -> bool:
    return bool(run and runs.is_run(run) and runs.products(run).keys() & _TRANSLATORS.keys())


def languages(run: str | Path) -> tuple[str | None, str]:
    """Its source and target, without loading it."""
    if not is_trained_translator(run):
        raise UsageError(f"{run} is not a run of a translation system trained from a corpus")
    stored = read_json(runs.products(run)[runs.SEGMENTER])
    return stored["source"], stored["target"]


def load_translator(members: Sequence[str | Path], *, trust_code: bool = False) -> TrainedTranslator:
    """One run, or several as an ensemble."""
    if len(set(map(languages, members))) > 1:
        raise UsageError("an ensemble's runs need the same languages")
    products = list(map(runs.products, members))
    kinds = [next(kind for kind in _TRANSLATORS if kind in each) for each in products]
    if len(members) > 1 and set(kinds) != {runs.SEARCH}:
        raise UsageError("only neural systems can be part of an ensemble")
    loaded: TrainedTranslator = pkgutil.resolve_name(_TRANSLATORS[kinds[0]])(products, trust_code)
    return loaded


class TrainedPoet(Protocol):
    def see(self, picture: Image.Image) -> Any: ...

    def symbols(self, sight: Any) -> list[str | None]:
        """The object, the scene and the sentiment."""

    def write(self, sight: Any, seed: int, lines: int | None = None) -> list[str]: ...


def is_trained_poet(run: str | Path | None) -> bool:
    return bool(run and runs.is_run(run) and runs.GENERATOR in runs.products(run))


def load_poet(run: str | Path) -> TrainedPoet:
    loaded: TrainedPoet = pkgutil.resolve_name("limner.nets.i2p.trained:I2p")(runs.products(run))
    return loaded


def label_of(run: str | Path) -> str:
    """Names a run's weights in what they wrote, without giving away where they are kept."""
    return f"run:{fingerprint(sorted(each.parent.name for each in runs.products(run).values()))[:8]}"


class Chat(Decoder, Protocol):
    tokenizer: Any
    end: int

    def render(self, messages: Sequence[dict[str, str]]) -> str: ...


def load_chat(base: str) -> Chat:
    loaded: Chat = pkgutil.resolve_name("limner.nets.instructed:Instructed")(base)
    return loaded
