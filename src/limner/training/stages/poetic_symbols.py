"""The labels of the three picture networks, picked by part of speech (Liu et al. 2018, section 4.5).

The paper chose among the frequent words by hand. Here the clue vocabulary says which nouns can be
pictured and which are scenes, and a sentiment lexicon which adjectives and verbs carry feeling.
"""

import logging
import tomllib
from collections import Counter
from pathlib import Path

from pydantic import PositiveInt

from limner.data.text import read_lines
from limner.data.verse import flat
from limner.poetry.words import FUNCTION_WORDS, stem
from limner.training.stage import Stage, Workspace, find
from limner.training.stages.poem_corpus import Poems

log = logging.getLogger(__name__)
SYMBOLS = "symbols.json"
_BEFORE_NOUNS = frozenset("a an the my your his our their its".split())


class PoeticSymbols(Stage):
    corpus: str = "corpus"
    vocabulary: str = "limner:vocabulary.toml"
    least_seen: PositiveInt = 5
    objects: PositiveInt = 604
    scenes: PositiveInt = 125
    sentiments: PositiveInt = 328

    def needs(self) -> list[str]:
        return [self.corpus]

    def inputs(self, data: Path) -> list[str | Path]:
        return [find(data, self.vocabulary)]

    def run(self, workspace: Workspace) -> None:
        from textblob.en import parser, sentiment

        poems = Poems(workspace.earlier[self.corpus], workspace.data)
        paired = poems.verses("train")
        tags: dict[str, Counter[str]] = {}
        for verse in [*poems.corpus, *paired]:
            words = flat(verse)
            for before, (word, tag) in zip(["", *words], parser.find_tags(words), strict=False):
                # The tagger takes "the rose" and "the leaves" for verbs.
                tags.setdefault(word, Counter())[
                    "NN" if before in _BEFORE_NOUNS and tag[:2] == "VB" else tag[:2]
                ] += 1
        known = tomllib.loads("".join(read_lines(find(workspace.data, self.vocabulary))))
        scenes = set(map(stem, known["scenes"]))
        things = {
            stem(word)
            for realm in known["objects"].values()
            for own in realm.items()
            for word in (own[0], *own[1])
        }
        found: dict[str, dict[str, str]] = {"objects": {}, "scenes": {}, "sentiments": {}}
        for word, _ in Counter(word for verse in paired for word in dict.fromkeys(flat(verse))).most_common():
            if tags[word].total() < self.least_seen or word in FUNCTION_WORDS:
                continue
            if tags[word]["NN"] >= tags[word].total() / 5 and stem(word) in scenes | things:
                found["scenes" if stem(word) in scenes else "objects"].setdefault(stem(word), word)
            elif tags[word].most_common(1)[0][0] in ("JJ", "VB") and (
                any(sentiment(word)) or word in known["moods"]
            ):
                found["sentiments"].setdefault(stem(word), word)
        symbols = {aspect: list(own.values())[: getattr(self, aspect)] for aspect, own in found.items()}
        workspace.write_json(SYMBOLS, symbols)
        log.info(", ".join(f"{len(own)} {aspect}" for aspect, own in symbols.items()))
