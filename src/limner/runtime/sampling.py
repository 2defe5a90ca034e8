"""Sampling and greedy decoding, over any model that can take a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from limner.runtime.tensors import Floats

_SHORTLIST = 48


class Continuer(Protocol):
    """Logits are [rows, vocabulary]. A state passed in is used up."""

    def start(self, prompts: Floats, room: int) -> tuple[Floats, Any]:
        """Read prompts [rows, length, width], leaving room for that many steps."""

    def step(self, state: Any, tokens: NDArray[np.int64]) -> tuple[Floats, Any]: ...

    def select(self, state: Any, rows: Sequence[int]) -> Any:
        """Keep, drop or repeat rows."""


class Decoder(Continuer, Protocol):
    """One whose prompts are text."""

    def embed(self, tokens: Sequence[int]) -> Floats: ...


@dataclass
class Rules:
    """What may be written. Each method sees the tokens written so far; these defaults allow anything."""

    end: int
    max_tokens: int

    def given(self, tokens: list[int]) -> int | None:
        """The next token, when it is not the model's choice."""
        return None

    def adjust(self, tokens: list[int], logits: Floats) -> None:
        """Change the next token's logits in place."""

    def allows(self, tokens: list[int], token: int) -> bool:
        """A veto, asked only about the tokens that would otherwise be chosen."""
        return True


@dataclass
class Sample:
    prompt: int = 0  # which one it continues
    tokens: list[int] = field(default_factory=list)  # without the end token
    log_chances: list[float] = field(default_factory=list)  # the model's own, for each token it chose
    chosen: list[int] = field(default_factory=list)  # those tokens, with the end token
    watched: list[list[float]] = field(
        default_factory=list
    )  # the logits of the watched tokens at each of them

    def note(self, token: int, logits: Floats, watched: Sequence[int]) -> None:
        top = logits.max()
        self.log_chances.append(float(logits[token] - top - np.log(np.exp(logits - top).sum())))
        self.chosen.append(token)
        self.watched.append(logits[list(watched)].tolist())


def sample(
    decoder: Continuer,
    prompts: Floats,
    rules: Rules,
    *,
    rows: int = 1,
    temperature: float = 0.0,
    min_p: float = 0.0,
    seed: int | Sequence[int] = 0,
    watched: Sequence[int] = (),
) -> list[Sample]:
    """Continue each of the prompts [count, length, width] `rows` times; return what came to its own end.

    Temperature 0 is greedy. `min_p` leaves out tokens less likely than that share of the likeliest.
    """
    generators = np.random.default_rng(seed).spawn(rows * len(prompts))
    samples = [Sample(number // rows) for number in range(len(generators))]
    logits, state = decoder.start(prompts, rules.max_tokens)
    live = {number: each.prompt for number, each in enumerate(samples)}  # sample -> its row in the state
    ended = []
    for _ in range(rules.max_tokens):
        going = {}
        for number, row in live.items():
            written = samples[number]
            if (token := rules.given(written.tokens)) is None:
                token = _choose(written.tokens, logits[row], rules, temperature, min_p, generators[number])
                if token is not None:
                    written.note(token, logits[row], watched)
            if token == rules.end:
                ended.append(number)
            elif token is not None:
                written.tokens.append(token)
                going[number] = row
        if not going:
            break
        if list(going.values()) != list(range(len(logits))):
            state = decoder.select(state, list(going.values()))
        live = {number: row for row, number in enumerate(going)}
        logits, state = decoder.step(state, np.array([samples[number].tokens[-1] for number in live]))
    return [samples[number] for number in sorted(ended)]


def _choose(
    tokens: list[int],
    logits: Floats,
    rules: Rules,
    temperature: float,
    min_p: float,
    rng: np.random.Generator,
) -> int | None:
    """The next token, or None at a dead end."""
    adjusted = logits.copy()
    rules.adjust(tokens, adjusted)
    size = min(_SHORTLIST, len(logits))
    shortlist = np.argpartition(adjusted, -size)[-size:]
    shortlist = shortlist[np.argsort(-adjusted[shortlist], kind="stable")]
    first = next((place for place, token in enumerate(shortlist) if rules.allows(tokens, int(token))), None)
    if first is None:
        return None
    token = int(shortlist[first])
    if temperature > 0:
        likely = shortlist[first:][np.exp(adjusted[shortlist[first:]] - adjusted[token]) >= min_p]
        # Ordering by Gumbel noise draws without replacement, so a veto just moves to the next draw.
        draws = likely[np.argsort(-(adjusted[likely] / temperature + rng.gumbel(size=len(likely))))].tolist()
        token = next(each for each in draws if each == token or rules.allows(tokens, each))
    return token
