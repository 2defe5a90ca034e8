"""The fixed forms."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Form:
    name: str  # as it is asked for
    syllables: tuple[tuple[int, int], ...]  # the fewest and the most, for each line
    narrowest: int  # characters that its lines need
    rhymes: dict[int, int] = field(default_factory=dict)  # a line, and the earlier one that it answers

    @property
    def lines(self) -> int:
        return len(self.syllables)


FORMS: dict[str, Form | None] = {
    "free": None,
    "haiku": Form("a haiku", ((5, 5), (7, 7), (5, 5)), 30),
    "couplet": Form("a rhymed couplet", ((6, 12),) * 2, 32, {1: 0}),
    "quatrain": Form("a quatrain whose second and last lines rhyme", ((4, 11), (5, 11)) * 2, 32, {3: 1}),
}
