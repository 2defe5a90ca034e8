"""MultiM-Poem (Ex): each training picture's own poem, and its nearest poems in the corpus."""

import json
import logging
from pathlib import Path

from pydantic import NonNegativeInt

from limner.data.verse import Verse, text_of, verse_of
from limner.nets.feature_cache import cached_features
from limner.nets.i2p.symbols import NETWORKS
from limner.nets.i2p.trained import I2p, Sight
from limner.runtime.files import read_json, write_text
from limner.runtime.runs import EXTENDED, SPACE
from limner.runtime.tensors import read_notes
from limner.training.stage import Stage, Workspace, in_words
from limner.training.stages.poem_corpus import Poems, statistics
from limner.training.stages.symbol_networks import picture_vectors

log = logging.getLogger(__name__)
_CANDIDATES = 50  # times the neighbours wanted; a picture whose candidates are all taken gets fewer


class Space:
    """An embedding stage, with the corpus that it was trained on."""

    def __init__(self, folder: Path, data: Path) -> None:
        self.system = I2p({SPACE: folder / SPACE})
        self.poems = Poems(self.system.folder("corpus"), data)

    def sight(self, split: str) -> Sight:
        networks = self.system.folder("networks")
        regions, _ = cached_features(read_notes(networks / NETWORKS)["base"], self.poems.pictures(split))
        return Sight(regions, picture_vectors(networks, split), self.system.embedding)


def extended_pairs(folder: Path) -> list[tuple[int, Verse]]:
    """Each with its picture's place in the training split."""
    return [(picture, verse_of(text)) for picture, text in read_json(folder / EXTENDED)]


class ExtendedPairs(Stage):
    embedding: str = "embedding"
    neighbours: NonNegativeInt = 3

    products = (EXTENDED,)

    def needs(self) -> list[str]:
        return [self.embedding]

    def run(self, workspace: Workspace) -> None:
        space = Space(workspace.earlier[self.embedding], workspace.data)
        corpus, pictures = space.poems.corpus, space.sight("train").embedded
        poems, depth = space.system.embed_poems(corpus), min(len(corpus), _CANDIDATES * self.neighbours)
        near = [
            (-score, picture, poem)
            for picture, vector in enumerate(pictures)
            for score, poem in zip(*(each.tolist() for each in (poems @ vector).topk(depth)), strict=True)
        ]
        # "Without redundancy": a poem goes to the nearest picture that still has room.
        pairs, taken, counts = list(enumerate(space.poems.verses("train"))), set(), [0] * len(pictures)
        for _, picture, poem in sorted(near):
            if poem not in taken and counts[picture] < self.neighbours:
                pairs.append((picture, corpus[poem]))
                taken.add(poem)
                counts[picture] += 1
        write_text(
            workspace.folder / EXTENDED, json.dumps([(picture, text_of(verse)) for picture, verse in pairs])
        )
        table = statistics([verse for _, verse in pairs])
        workspace.write_json("statistics.json", table)
        log.info(in_words(table))
