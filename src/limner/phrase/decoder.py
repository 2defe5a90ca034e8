"""Tokens in, the best translations out: the tables and the language model, stored and searched together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from sys import intern

import numpy as np
from pydantic import Field, PositiveInt

from limner.data.text import read_lines
from limner.nets.settings import Settings
from limner.phrase.arrays import Reals, on_all_cores
from limner.phrase.features import by_name
from limner.phrase.language_model import first_ids, language_model, read_arpa
from limner.phrase.nbest import distinct_best
from limner.phrase.options import collect
from limner.phrase.search import MAX_DISTORTION, search
from limner.phrase.table import phrase_table, read_tables
from limner.runtime.tensors import load_tensors, save_tensors
from limner.runtime.trained import nbest_line

TABLES = "tables.safetensors"
LONGEST_SENTENCE = 250  # tokens; a longer one is decoded in parts
_PAUSES = frozenset(".!?;:,")
_TRIES_A_PLACE = 6


class Limits(Settings):
    distortion: int = Field(default=6, ge=0, le=MAX_DISTORTION)
    stack: int = Field(default=100, ge=1, le=20_000)
    options: PositiveInt = 20  # translations of a source phrase


@dataclass(frozen=True)
class Nbest:
    tokens: list[list[str]]
    features: Reals  # [translations, features]

    def feature_lines(self, extra: Sequence[str] = ()) -> list[str]:
        named = by_name(range(self.features.shape[1]), extra)
        form = " ".join(f"{name}={' %.6g' * len(own)}" for name, own in named.items())
        return [form % tuple(values) for values in self.features.tolist()]

    def moses_lines(self, sentence: int, weights: Reals, extra: Sequence[str] = ()) -> list[str]:
        rows = zip(self.tokens, self.feature_lines(extra), (self.features @ weights).tolist(), strict=True)
        return [nbest_line(sentence, " ".join(tokens), line, score) + "\n" for tokens, line, score in rows]


def read_moses_lists(path: Path) -> list[Nbest]:
    lists = []
    for _, group in groupby((line.split("|||") for line in read_lines(path)), key=lambda fields: fields[0]):
        rows = list(group)
        values = [[float(each) for each in fields[2].split() if each[-1] != "="] for fields in rows]
        lists.append(Nbest([list(map(intern, fields[1].split())) for fields in rows], np.array(values)))
    return lists


def compile_tables(phrases: Path, reordering: Path, arpa: Path, limit: int, path: Path) -> None:
    source_ids, target_ids = dict[str, int](), first_ids()
    parts = {
        "lm": read_arpa(arpa, target_ids),
        "table": read_tables(phrases, reordering, limit, source_ids, target_ids),
    }
    tensors = {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}
    save_tensors(path, tensors, {"source": list(source_ids), "target": list(target_ids)})


class Decoder:
    def __init__(self, path: Path, limits: Limits) -> None:
        tensors, words = load_tensors(path)
        lm, table = (
            {name.removeprefix(part): array for name, array in tensors.items() if name.startswith(part)}
            for part in ("lm.", "table.")
        )
        self._model, self._table, self._limits = language_model(**lm), phrase_table(**table), limits
        self._words: list[str] = words["target"]
        self._source_ids, self._target_ids = (
            {word: place for place, word in enumerate(words[side])} for side in ("source", "target")
        )

    def decode(
        self, sentences: Sequence[Sequence[str]], weights: Reals, count: int, stack: int | None = None
    ) -> list[Nbest]:
        return on_all_cores(
            lambda tokens: self._decode(tokens, weights, count, stack or self._limits.stack), sentences
        )

    def _decode(self, tokens: Sequence[str], weights: Reals, count: int, stack: int) -> Nbest:
        if len(tokens) > LONGEST_SENTENCE:
            middle = len(tokens) // 2
            pauses = (place for place in range(middle, middle // 2, -1) if tokens[place - 1] in _PAUSES)
            cut = next(pauses, middle)
            first, rest = (
                self._decode(tokens[:cut], weights, 1, stack),
                self._decode(tokens[cut:], weights, count, stack),
            )
            return Nbest([first.tokens[0] + each for each in rest.tokens], rest.features + first.features)
        source = np.array([self._source_ids.get(token, len(self._source_ids)) for token in tokens], np.int32)
        known, new = len(self._words), list(dict.fromkeys(tokens))
        passed = np.array(
            [self._target_ids.get(token, known + new.index(token)) for token in tokens], np.int32
        )
        options = collect(self._table, self._model, weights, source, passed, self._limits.options)
        lattice = search(
            options, self._model, weights, self._limits.distortion, stack, _TRIES_A_PLACE * stack
        )
        ids, starts, features = distinct_best(lattice, options, self._table, count)
        words = [self._words[each] if each < known else new[each - known] for each in ids.tolist()]
        return Nbest([words[start:stop] for start, stop in pairwise(starts.tolist())], features)
