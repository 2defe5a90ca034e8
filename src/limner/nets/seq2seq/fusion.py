"""How a picture enters a translation network. Subclass `Fusion` to add a way of your own."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from limner.errors import UsageError, one_line, suggestion
from limner.nets.dropout import ByteDropout
from limner.nets.seq2seq.attention import Attention

Memory = dict[str, Tensor]


@dataclass(frozen=True)
class Picture:
    """The features of some sentences' pictures, read from disk only if asked for."""

    read: Callable[[str], Tensor]

    @cached_property
    def regions(self) -> Tensor:
        """[sentences, regions, Widths.regions]"""
        return self.read("regions")

    @cached_property
    def pooled(self) -> Tensor:
        """[sentences, Widths.pooled]"""
        return self.read("pooled")


@dataclass(frozen=True)
class Widths:
    words: int  # of the source's annotations, and of the decoder's context
    query: int  # of the decoder's state
    regions: int
    pooled: int


class Fusion(nn.Module):
    """Override `annotate` to act on the source, or `remember` and `attend` to act at each target word.

    The methods see only the sentences that have a picture; the others pass unchanged.
    """

    def __init__(self, widths: Widths) -> None:
        super().__init__()

    def annotate(self, words: Tensor, picture: Picture) -> Tensor:
        """New annotations for `words` [sentences, length, Widths.words]."""
        return words

    def remember(self, picture: Picture, attention: Attention | None) -> Memory:
        """What `attend` needs, each [sentences, ...]. `attention` is the GRU decoder's own."""
        return {}

    def attend(
        self, context: Tensor, query: Tensor, memory: Memory, attention: Attention | None
    ) -> tuple[Tensor, Tensor | None]:
        """A new context [sentences, rows, Widths.words], and perhaps weights [sentences, rows, regions].

        The rows are hypotheses or target words, and must not affect each other.
        """
        return context, None


class SharedAttention(Fusion):
    """Caglayan et al. 2016, Eq. 7-10: the attention that reads the words also reads the regions."""

    def __init__(self, widths: Widths) -> None:
        super().__init__(widths)
        self.project = nn.Linear(widths.regions, widths.words)
        self.dropout = ByteDropout(0.3)
        # Starting blind lets a trained text model take up the picture without first being upset by it.
        nn.init.normal_(self.project.weight, std=0.02 / widths.regions**0.5)
        nn.init.zeros_(self.project.bias)

    def _attention(self, decoders: Attention | None) -> Attention:
        if decoders is None:
            raise UsageError("shared attention needs the cgru network; a Transformer takes separate or gated")
        return decoders

    def remember(self, picture: Picture, attention: Attention | None) -> Memory:
        regions = self.dropout(self.project(picture.regions))
        return {"regions": regions, "keys": self._attention(attention).keys(regions)}

    def attend(
        self, context: Tensor, query: Tensor, memory: Memory, attention: Attention | None
    ) -> tuple[Tensor, Tensor | None]:
        seen, weights = self._attention(attention)(query, memory["keys"], memory["regions"])
        return context + seen, weights


class SeparateAttention(SharedAttention):
    def __init__(self, widths: Widths) -> None:
        super().__init__(widths)
        self.attention = Attention(widths.words, widths.query, widths.query)

    def _attention(self, decoders: Attention | None) -> Attention:
        return self.attention


class GatedFusion(Fusion):
    """Wu et al. 2021, Eq. 2-4: a gate decides how much of the pooled picture each annotation takes."""

    def __init__(self, widths: Widths) -> None:
        super().__init__(widths)
        self.project = nn.Sequential(ByteDropout(0.3), nn.Linear(widths.pooled, widths.words))
        self.gate = nn.Linear(2 * widths.words, widths.words)
        nn.init.normal_(self.project[1].weight, std=0.02 / widths.pooled**0.5)  # type: ignore[arg-type]

    def annotate(self, words: Tensor, picture: Picture) -> Tensor:
        seen = self.project(picture.pooled)[:, None].expand_as(words)
        return words + self.gate(torch.cat([words, seen], -1)).sigmoid() * seen


FUSIONS: dict[str, type[Fusion]] = {
    "shared": SharedAttention,
    "separate": SeparateAttention,
    "gated": GatedFusion,
}


def find_fusion(name: str) -> type[Fusion]:
    """A built-in one by name, or `package.module:Class`, which imports that package."""
    try:
        found = pkgutil.resolve_name(name) if ":" in name else FUSIONS[name]
    except (KeyError, ImportError, AttributeError, ValueError) as error:
        hint = one_line(error) if ":" in name else suggestion(name, ["none", *FUSIONS])
        raise UsageError(f"there is no fusion {name}; {hint}") from error
    if not (isinstance(found, type) and issubclass(found, Fusion)):
        raise UsageError(f"{name} is not a subclass of limner.nets.seq2seq.fusion.Fusion")
    return found
