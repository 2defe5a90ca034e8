"""The seats of a study. A seat is one screen for one rater, and all are laid out before anyone answers."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from limner.errors import InputError, UsageError
from limner.evaluation.studies.items import HUMAN, REFERENCE, SOURCE

Task = Literal["relevance", "compare", "turing", "describe"]
CRITERIA = {"relevance": ("relevance",), "compare": ("relevance", "coherence", "imaginativeness", "overall")}
WITH_PICTURE, WITHOUT_PICTURE = "with picture", "without picture"
BOTH, PICTURE_ONLY, SENTENCE_ONLY = "picture and sentences", "picture only", "sentence only"
SENTENCES_SHOWN = {BOTH: None, SENTENCE_ONLY: 1}  # None is all of them
EXPERTS, OTHERS = "experts", "others"
MAX_RATERS = 100


@dataclass(frozen=True)
class Design:
    task: Task
    raters: int = 3
    experts: int = 0
    per_rater: int | None = None
    lang: str = "de"
    seed: int = 1

    def __post_init__(self) -> None:
        if not (1 <= self.raters <= MAX_RATERS and 0 <= self.experts <= MAX_RATERS):
            raise UsageError(f"an item has 1 to {MAX_RATERS} raters, and 0 to {MAX_RATERS} experts")
        if self.per_rater is not None and self.per_rater < 1:
            raise UsageError("a rater is given at least one item")


@dataclass(frozen=True)
class Seat:
    picture: int
    turn: int  # every item gets its first rater before any gets its second
    systems: tuple[str, ...] = ()  # in the order shown
    condition: str = ""
    group: str = ""  # empty if anyone may take it


def shows_picture(condition: str) -> bool:
    return condition not in (WITHOUT_PICTURE, SENTENCE_ONLY)


def lay_out(design: Design, pictures: int, systems: list[str]) -> list[Seat]:
    needed = {"turing": (HUMAN,), "describe": (SOURCE, REFERENCE)}.get(design.task, ())
    for name in set(needed) - set(systems):
        raise InputError(f"a {design.task} study needs items whose system is {name}")
    if design.task == "turing" and len(systems) < 2:
        raise InputError(f"a turing study needs a system besides {HUMAN}")
    rng = random.Random(design.seed)
    order = rng.sample(range(pictures), pictures)
    if design.task == "describe":
        conditions = BOTH, PICTURE_ONLY, SENTENCE_ONLY
        seats = [
            Seat(p, turn, (), each) for p in order for turn in range(design.raters) for each in conditions
        ]
    elif design.task == "turing":
        seats = list(_turing(design, order, [system for system in systems if system != HUMAN]))
    else:
        orders = _latin_squares(systems, rng)
        seats = [Seat(picture, turn, next(orders)) for picture in order for turn in range(design.raters)]
    return rng.sample(seats, len(seats))


def _latin_squares(systems: list[str], rng: random.Random) -> Iterator[tuple[str, ...]]:
    """Each system takes each place equally often."""
    while True:
        row = rng.sample(systems, len(systems))
        yield from (tuple(row[shift:] + row[:shift]) for shift in range(len(row)))


def _turing(design: Design, pictures: list[int], systems: list[str]) -> Iterator[Seat]:
    groups = {OTHERS: design.raters, EXPERTS: design.experts}
    for system, condition, group in itertools.product(systems, (WITH_PICTURE, WITHOUT_PICTURE), groups):
        sides = itertools.cycle([(HUMAN, system), (system, HUMAN)])
        for picture, turn in itertools.product(pictures, range(groups[group])):
            yield Seat(picture, turn, next(sides), condition, group)
