"""A network with all that turns a split into its inputs: what a run stores and `--model` loads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from limner.data.segmenter import MASK, Segmenter
from limner.data.splits import Layout
from limner.errors import UsageError
from limner.nets.pictures import Bank, Pictures
from limner.nets.seq2seq.architecture import Architecture, Sizes
from limner.nets.seq2seq.cgru import ConditionalGru
from limner.nets.seq2seq.inputs import Lines
from limner.nets.seq2seq.network import Network
from limner.nets.seq2seq.transformer import Transformer
from limner.nets.weights import load_weights, save_weights
from limner.runtime.beam import Hypothesis
from limner.runtime.tensors import read_notes


def build(shape: Architecture, sizes: Sizes) -> Network:
    if shape.network == "transformer" and not sizes.source_tokens:
        raise UsageError("a captioner needs the cgru network")
    return (Transformer if shape.network == "transformer" else ConditionalGru)(shape, sizes)


@dataclass(frozen=True)
class System:
    network: Network
    segmenter: Segmenter
    pictures: Pictures | None = None  # if it looks at any
    masked: frozenset[str] = frozenset()  # source words that it is never shown

    def save(self, path: Path) -> None:
        notes = {
            "architecture": self.network.shape.model_dump(),
            "sizes": self.network.sizes.model_dump(),
            "pictures": self.pictures and self.pictures.model_dump(),
            "masked": sorted(self.masked),
        }
        save_weights(self.network, path, notes)

    @classmethod
    def load(cls, path: Path, segmenter: Segmenter, *, trust_code: bool = False) -> System:
        notes = read_notes(path)
        shape = Architecture(**notes["architecture"])
        if ":" in shape.fusion and not trust_code:
            raise UsageError(
                f"this run imports and runs outside code, {shape.fusion}; if you trust that, "
                "give --trust-code (in Python, trust_code=True)"
            )
        network = load_weights(build(shape, Sizes(**notes["sizes"])), path)
        pictures = notes["pictures"] and Pictures.model_construct(**notes["pictures"])
        return cls(network, segmenter, pictures, frozenset(notes["masked"]))

    def encode(self, words: Sequence[str]) -> list[int]:
        return self.segmenter.encode_source([MASK if word in self.masked else word for word in words])

    def bank(self, data: Path, split: str, names: Sequence[str]) -> Bank | None:
        """One row for each item of the split."""
        root = Layout.find(data, self.segmenter.task).root
        return self.pictures.open(root, split, names) if self.pictures else None

    def lines(self, sources: Sequence[Sequence[str]], bank: Bank | None) -> Lines:
        """One line for each source of each item."""
        items = [item for item, texts in enumerate(sources) for _ in texts]
        words = (self.segmenter.source_words(text) for texts in sources for text in texts)
        return Lines(list(map(self.encode, words)), bank and bank.of(items))


def by_item(
    found: Sequence[list[Hypothesis]], sources: Sequence[Sequence[str]]
) -> list[list[list[Hypothesis]]]:
    """What was found for each line, grouped as the sources are."""
    lines = iter(found)
    return [list(islice(lines, len(texts))) for texts in sources]
