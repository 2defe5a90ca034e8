"""A poem's features t (Liu et al. 2018, section 3.1): the mean of its lines' sentence vectors."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from limner.data.batches import bucket
from limner.data.segmenter import PAD
from limner.data.verse import Verse, Words
from limner.nets.hardware import autocast, best_device
from limner.nets.i2p.reader import Reader
from limner.nets.loss import head_loss
from limner.nets.seq2seq.inputs import shift
from limner.nets.seq2seq.network import embed
from limner.nets.weights import load_weights, save_weights
from limner.runtime.bases import fetch
from limner.runtime.files import read_json
from limner.runtime.tensors import read_notes

SKIP_THOUGHTS, PRETRAINED = "skip-thoughts.safetensors", "sentence-encoder.json"
Encode = Callable[[Sequence[Sequence[str]]], Tensor]  # lines of words as [lines, width]


class SkipThought(nn.Module):
    """Kiros et al. 2015: a line's vector starts two decoders, of the line before and of the line after."""

    def __init__(self, tokens: int, embedding: int, hidden: int, bidirectional: bool) -> None:
        super().__init__()
        self.words = nn.Embedding(tokens, embedding)
        nn.init.normal_(self.words.weight, std=0.1)
        directions = (False, True)[: 1 + bidirectional]
        self.readers = nn.ModuleList(
            Reader(self.words, hidden // len(directions), backwards=each) for each in directions
        )
        self.decoders = nn.ModuleList(nn.GRU(embedding, hidden, batch_first=True) for _ in range(2))
        self.readout = nn.Linear(hidden, embedding)

    def forward(self, lines: Sequence[list[int]]) -> Tensor:
        return torch.cat([reader(lines) for reader in self.readers], -1)

    def loss(
        self, before: Sequence[list[int]], lines: Sequence[list[int]], after: Sequence[list[int]]
    ) -> Tensor:
        thought, outputs, labels = self(lines)[None], [], []
        for decoder, targets in zip(self.decoders, (before, after), strict=True):
            previous, wanted = shift(targets, thought.device)
            outputs.append(decoder(embed(self.words.weight, previous), thought)[0][previous != PAD])
            labels.append(wanted)
        return head_loss(self.readout(torch.cat(outputs)), self.words.weight, torch.cat(labels))


class SkipThoughts(nn.ModuleDict):
    """The combined vectors: a unidirectional model's beside a bidirectional one's."""

    def __init__(self, tokens: Sequence[str], embedding: int, hidden: int) -> None:
        super().__init__(
            {name: SkipThought(len(tokens), embedding, hidden, name == "bi") for name in ("uni", "bi")}
        )
        self.vocabulary, self._notes = (
            Words(tokens),
            {"tokens": tokens, "embedding": embedding, "hidden": hidden},
        )

    def forward(self, lines: Sequence[Sequence[str]]) -> Tensor:
        rows = list(map(self.vocabulary.line, lines))
        return torch.cat([nn.functional.normalize(model(rows).float()) for model in self.values()], -1)

    def loss(self, *lines: Sequence[list[int]]) -> Tensor:
        return torch.stack(
            [each.loss(*lines) for each in self.values() if isinstance(each, SkipThought)]
        ).mean()

    def save(self, folder: Path) -> None:
        save_weights(self, folder / SKIP_THOUGHTS, self._notes)


def _pretrained(base: str) -> Encode:
    """The mean of its last states, as sentence-transformers' models are trained to be read."""
    from transformers import AutoModel, AutoTokenizer

    folder = fetch(base)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder).to(best_device()).eval()

    def encode(lines: Sequence[Sequence[str]]) -> Tensor:
        inputs = tokenizer(list(map(" ".join, lines)), padding=True, truncation=True, return_tensors="pt").to(
            model.device
        )
        states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return nn.functional.normalize(states.float().sum(1))

    return encode


class PoemEncoder:
    def __init__(self, folder: Path) -> None:
        path = folder / SKIP_THOUGHTS
        self._encode: Encode = (
            load_weights(SkipThoughts(**read_notes(path)), path)
            if path.exists()
            else _pretrained(read_json(folder / PRETRAINED)["base"])
        )

    @torch.no_grad()
    def __call__(self, poems: Sequence[Verse]) -> Tensor:
        lines = [(number, line) for number, verse in enumerate(poems) for line in verse or [[]]]
        totals = None
        with autocast(best_device()):
            for batch in bucket([len(line) + 1 for _, line in lines], 4096):
                vectors = self._encode([lines[each][1] for each in batch])
                totals = vectors.new_zeros(len(poems), vectors.shape[1]) if totals is None else totals
                totals.index_add_(
                    0, torch.tensor([lines[each][0] for each in batch]).to(vectors.device), vectors
                )
        assert totals is not None
        return totals / torch.tensor([[len(verse) or 1] for verse in poems]).to(totals.device)
