"""Paragraph vectors as a distributed bag of words (Le and Mikolov 2014, section 2.3)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from limner.nets.weights import load_weights, save_weights
from limner.runtime.tensors import Floats, read_notes

_STEPS, _RATE, _MOMENTUM, _DECAY = 16, 0.6, 0.6, 0.02
_BATCH = 512


class ParagraphVectors(nn.Module):
    """A sentence's vector is whatever best predicts its words through this layer."""

    def __init__(self, words: Sequence[str], width: int) -> None:
        super().__init__()
        self.ids = {word: place for place, word in enumerate(words)}
        self.predict = nn.Linear(width, len(words))

    def bags(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """[sentences, words]: each word's share of its sentence."""
        known = [[self.ids[word] for word in sentence if word in self.ids] for sentence in sentences]
        rows = torch.tensor([row for row, own in enumerate(known) for _ in own], dtype=torch.long)
        columns = torch.tensor([word for own in known for word in own], dtype=torch.long)
        counts = torch.zeros(len(known), len(self.ids)).index_put_((rows, columns), torch.tensor(1.0), True)
        return nn.functional.normalize(counts, p=1).to(self.predict.weight.device)

    def loss(self, vectors: Tensor, bags: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.predict(vectors), bags)

    @torch.no_grad()
    def infer(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """By gradient descent from zero, the same for training sentences as for new ones."""
        found, table = [], self.predict.weight
        scale = _RATE / table.var(0).mean().clamp(min=1e-6) / 4
        for start in range(0, len(sentences), _BATCH):
            bags = self.bags(sentences[start : start + _BATCH])
            wanted = bags @ table
            vectors, speed = torch.zeros_like(wanted), torch.zeros_like(wanted)
            for _ in range(_STEPS):
                slope = (self.predict(vectors).softmax(-1) @ table) * bags.sum(1, keepdim=True) - wanted
                speed = _MOMENTUM * speed - scale * slope - _DECAY * vectors
                vectors = vectors + speed
            found.append(vectors.float().cpu())
        return torch.cat(found).numpy()

    def save(self, path: Path) -> None:
        save_weights(self, path, {"words": list(self.ids), "width": self.predict.in_features})

    @classmethod
    def load(cls, path: Path) -> ParagraphVectors:
        return load_weights(cls(**read_notes(path)), path)
