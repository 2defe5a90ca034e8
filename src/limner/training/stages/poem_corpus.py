"""The illustrated poems and the poem corpus, filtered as UniM-Poem was (Liu et al. 2018, section 4.1)."""

import json
import logging
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from pydantic import Field, PositiveInt

from limner.data.poems import SPLITS, Illustrated, find_pairs, read_illustrated, read_poems
from limner.data.verse import Verse, Words, flat, text_of, usable_parts, verse_of
from limner.errors import InputError
from limner.runtime.files import read_json, write_text
from limner.training.stage import Stage, Workspace, find, in_words
from limner.translation.names import is_english_word

log = logging.getLogger(__name__)
_CORPUS = "corpus.json"
_TELLING_LINE = 4  # words; poems that share a shorter line may do so by chance


def statistics(poems: Sequence[Verse]) -> dict[str, float]:
    """A row of Table 1."""
    lines, words = sum(map(len, poems)), sum(len(flat(verse)) for verse in poems)
    return {
        "poems": len(poems),
        "lines_a_poem": round(lines / len(poems), 1),
        "words_a_line": round(words / lines, 1),
    }


class Poems:
    """What this stage leaves for later ones."""

    def __init__(self, folder: Path, data: Path) -> None:
        self._stored, self._data = read_json(folder / _CORPUS), data
        self._pairs = cache(self._read_pairs)

    @cached_property
    def corpus(self) -> list[Verse]:
        return list(map(verse_of, self._stored["corpus"]))

    @cached_property
    def words(self) -> Words:
        return Words(self._stored["tokens"])

    def _read_pairs(self, split: str) -> list[Illustrated]:
        return read_illustrated(find_pairs(self._data, self._stored["pairs"]), split)

    def verses(self, split: str) -> list[Verse]:
        return [verse_of(pair.text) for pair in self._pairs(split)]

    def pictures(self, split: str) -> list[Path]:
        return [pair.picture for pair in self._pairs(split)]


class PoemCorpus(Stage):
    pairs: str = "multim_poem"  # a folder of splits, or the published multim_poem.json
    poems: list[str] = Field(min_length=1)
    words: PositiveInt = 8000

    def inputs(self, data: Path) -> list[str | Path]:
        pairs = find_pairs(data, self.pairs)
        pictures = [pairs.with_name("images")] if pairs.is_file() else []
        return [pairs, *pictures, *(find(data, name) for name in self.poems)]

    def run(self, workspace: Workspace) -> None:
        source = find_pairs(workspace.data, self.pairs)
        paired = {
            split: [verse_of(pair.text) for pair in read_illustrated(source, split)] for split in SPLITS
        }
        held_out = {key for split in ("val", "test") for verse in paired[split] for key in _keys(verse)}
        seen, corpus, english = {text_of(verse) for verse in paired["train"]}, [], cache(is_english_word)
        for name in self.poems:
            for entry in read_poems(find(workspace.data, name)):
                if held_out.isdisjoint(_keys(verse_of(entry.text))):
                    for verse in usable_parts(entry.text, english):
                        if text_of(verse) not in seen and held_out.isdisjoint(_keys(verse)):
                            seen.add(text_of(verse))
                            corpus.append(verse)
        if not corpus:
            raise InputError("the poem files hold no English poem of 3 to 10 lines")
        tokens = Words.commonest([*corpus, *paired["train"] * 4], self.words).tokens
        stored = {"pairs": self.pairs, "tokens": tokens, "corpus": list(map(text_of, corpus))}
        write_text(workspace.folder / _CORPUS, json.dumps(stored))
        table = {
            "pairs": statistics([verse for own in paired.values() for verse in own]),
            "corpus": statistics(corpus),
        }
        workspace.write_json("statistics.json", table)
        for name, row in table.items():
            log.info("%s: %s", name, in_words(row))


def _keys(verse: Verse) -> list[str]:
    return [text_of(verse), *(" ".join(line) for line in verse if len(line) >= _TELLING_LINE)]
