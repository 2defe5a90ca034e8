"""One or more finished runs as a translator: `limner.runtime.trained.TrainedTranslator`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from limner.data import moses
from limner.data.segmenter import END, Segmenter
from limner.errors import UsageError
from limner.nets.pictures import Eye, Pictures, Sights
from limner.nets.seq2seq.decoding import Ensemble, choose, ranked
from limner.nets.seq2seq.inputs import Lines
from limner.nets.seq2seq.system import System, by_item
from limner.runtime import runs
from limner.runtime.beam import Hypothesis
from limner.runtime.files import read_json
from limner.runtime.tensors import Floats
from limner.runtime.trained import Candidate, Sources


class Networks:
    """An ensemble searches as its first run does."""

    def __init__(self, members: Sequence[Mapping[str, Path]], trust_code: bool) -> None:
        self._systems = [
            System.load(files[runs.NETWORK], Segmenter.load(files[runs.SEGMENTER]), trust_code=trust_code)
            for files in members
        ]
        self._segmenter = first = self._systems[0].segmenter
        if any(system.segmenter.target_tokens != first.target_tokens for system in self._systems):
            raise UsageError("an ensemble's runs need the same target vocabulary")
        self.source, self.target, self.task = first.source, first.target, first.task
        self.looks = any(system.pictures for system in self._systems)
        self._eyes = {system.pictures: Eye(system.pictures) for system in self._systems if system.pictures}
        self.picture_folder = next(iter(self._eyes), Pictures()).folder
        self._ensemble = Ensemble([system.network for system in self._systems])
        search = read_json(members[0][runs.SEARCH])
        self._beam, self._penalty = search["beam"], search["length_penalty"]

    def see(self, pictures: Sequence[Image.Image | None]) -> Sights:
        banks = {settings: eye(pictures) for settings, eye in self._eyes.items()}
        return Sights([banks[system.pictures] if system.pictures else None for system in self._systems])

    def see_split(self, data: Path, split: str, names: Sequence[str]) -> Sights:
        return Sights([system.bank(data, split, names) for system in self._systems])

    def _lines(self, sources: Sources, seen: Sights | None) -> list[Lines]:
        banks = seen.banks if seen else [None] * len(self._systems)
        return [system.lines(sources, bank) for system, bank in zip(self._systems, banks, strict=True)]

    def _search(self, sources: Sources, seen: Sights | None, beam: int) -> list[list[list[Hypothesis]]]:
        return by_item(self._ensemble.search(self._lines(sources, seen), beam), sources)

    def write(
        self, sources: Sources, seen: Sights | None = None, beam: int | None = None, count: int = 1
    ) -> list[list[Candidate]]:
        outputs = []
        for beams in self._search(sources, seen, max(beam or self._beam, count)):
            scores: dict[str, float] = {}
            others = ranked([each for own in beams for each in own], self._penalty) if count > 1 else []
            for each in [choose(beams, self._penalty), *others]:
                scores.setdefault(self._segmenter.decode(each.tokens), each.score(self._penalty))
            outputs.append([Candidate(*each) for each in scores.items()][:count])
        return outputs

    def score(
        self, sources: Sequence[str], targets: Sequence[str], seen: Sights | None = None
    ) -> list[float]:
        wanted = [self._segmenter.encode_target(moses.tokenise(text, self.target)) for text in targets]
        return self._ensemble.score(self._lines([[text] for text in sources], seen), wanted)

    def attention(
        self, source: str, seen: Sights | None
    ) -> tuple[list[str], list[str], Floats | None, Floats | None]:
        """For one item: source and output tokens, and each output token's weights on words and on regions."""
        lines = self._lines([[source]], seen)[0]
        written = [*choose(self._search([[source]], seen, self._beam)[0], self._penalty).tokens, END]
        on_words, on_regions = self._ensemble.attention(lines, 0, written)
        read = [self._segmenter.source_tokens[token] for token in lines.tokens[0]]
        tokens = [self._segmenter.target_tokens[token] for token in written]
        return (read, tokens, on_words, on_regions) if self.source else ([], tokens, None, on_words)
