"""Searching and forced scoring with one network or an ensemble, whose chances are averaged."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from limner.data.batches import bucket
from limner.data.segmenter import END, PAD, START, UNKNOWN
from limner.nets.hardware import autocast, side_by_side
from limner.nets.seq2seq.inputs import Lines, shift
from limner.nets.seq2seq.network import State, Writer
from limner.runtime.beam import Hypothesis, Ids, beam_search
from limner.runtime.prefixes import Prefixes
from limner.runtime.tensors import Floats

_ROWS = 512  # hypotheses a step: more would push their logits out of the processor's cache
_CAPTION_TOKENS = 40


class Ensemble:
    """Each method takes one `Lines` for each network, as their vocabularies and backbones may differ."""

    def __init__(self, networks: Sequence[Writer]) -> None:
        self.networks = networks
        self._device = networks[0].head.device
        with self._running():
            narrow = torch.is_autocast_enabled(self._device.type)
            self._heads = [(each.head.bfloat16() if narrow else each.head).T for each in networks]

    @contextmanager
    def _running(self) -> Iterator[None]:
        with torch.no_grad(), autocast(self._device):
            yield

    def _log_chances(self, outputs: Sequence[Tensor]) -> Tensor:
        each = [
            (own @ head).log_softmax(-1, torch.float32)
            for own, head in zip(outputs, self._heads, strict=True)
        ]
        return each[0] if len(each) == 1 else torch.stack(each).logsumexp(0) - math.log(len(each))

    def step(self, state: list[State], tokens: Ids) -> tuple[Floats, list[State]]:
        given = torch.from_numpy(tokens).to(self._device)
        outputs = [network.step(own, given) for network, own in zip(self.networks, state, strict=True)]
        return self._log_chances(outputs).cpu().numpy(), state

    def select(self, state: list[State], sentences: Ids, hypotheses: Ids) -> list[State]:
        kept = [torch.from_numpy(each).to(self._device) for each in (sentences, hypotheses)]
        return [own.select(*kept) for own in state]

    def _start(self, inputs: Sequence[Lines], batch: Sequence[int]) -> list[State]:
        pairs = zip(self.networks, inputs, strict=True)
        return [network.start(lines.batch(batch, self._device)) for network, lines in pairs]

    def score_prefixes(
        self, inputs: Sequence[Lines], prefixes: Prefixes, margin: float = math.inf
    ) -> NDArray[np.float64]:
        """The log chances of many targets for the first line."""
        with self._running():
            return prefixes.score(self, self._start(inputs, [0]), START, margin)

    def search(self, inputs: Sequence[Lines], width: int) -> list[list[Hypothesis]]:
        lengths = [len(tokens) for tokens in inputs[0].tokens]

        def run(batch: list[int]) -> list[list[Hypothesis]]:
            with self._running():
                state, limits = self._start(inputs, batch), [_limit(lengths[line]) for line in batch]
                return beam_search(
                    self, state, limits, width=width, start=START, end=END, banned=[PAD, START]
                )

        batches = bucket(lengths, 32 * _ROWS // width, at_most=max(1, _ROWS // width))[::-1]
        ended = side_by_side(run, batches, self._device)
        found = dict(zip(chain(*batches), chain(*ended), strict=True))
        return [found[line] for line in range(len(lengths))]

    def score(self, inputs: Sequence[Lines], targets: Sequence[list[int]]) -> list[float]:
        """Each target's log chance, with its end token."""
        lengths = [max(len(target), len(own)) for target, own in zip(targets, inputs[0].tokens, strict=True)]
        scores: dict[int, float] = {}
        with self._running():
            for batch in bucket(lengths, 2 * _ROWS):
                previous, wanted = shift([targets[line] for line in batch], self._device)
                outputs = [
                    network(lines.batch(batch, self._device), previous)
                    for network, lines in zip(self.networks, inputs, strict=True)
                ]
                chosen = self._log_chances(outputs).gather(1, wanted[:, None])
                parts = chosen.split([len(targets[line]) for line in batch])
                scores |= zip(batch, (part.sum().item() for part in parts), strict=True)
        return [scores[line] for line in range(len(targets))]

    def attention(self, lines: Lines, line: int, target: list[int]) -> tuple[Floats, Floats | None]:
        """The first network's weights for each target token: over its annotations, and over regions."""
        network, on_words, on_regions = self.networks[0], list[Tensor](), list[Tensor]()
        with self._running():
            state = network.start(lines.batch([line], self._device))
            for token in [START, *target[:-1]]:
                network.step(state, torch.tensor([[token]], device=self._device))
                for kept, weights in ((on_words, state.on_words), (on_regions, state.on_regions)):
                    kept += [] if weights is None else [weights.flatten().float().cpu()]
        return torch.stack(on_words).numpy(), torch.stack(on_regions).numpy() if on_regions else None


def _limit(source_tokens: int) -> int:
    """A source of just the end token is a captioner's."""
    return _CAPTION_TOKENS if source_tokens == 1 else 2 * source_tokens + 20


def ranked(hypotheses: Sequence[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda each: -each.score(length_penalty))


def choose(beams: Sequence[Sequence[Hypothesis]], length_penalty: float) -> Hypothesis:
    """Of each source's best, the most probable with no unknown word, if any (Caglayan et al. 2016, 3.2.1)."""
    outputs = ranked([ranked(beam, length_penalty)[0] for beam in beams], length_penalty)
    return next((each for each in outputs if UNKNOWN not in each.tokens), outputs[0])
