"""Parallel text: `PREFIX.en` beside `PREFIX.de`, gzipped or not, as Multi30k has it."""

from collections.abc import Sequence
from pathlib import Path

from limner.data.text import read_lines
from limner.errors import InputError


def side(prefix: Path, language: str) -> Path:
    zipped = prefix.with_name(f"{prefix.name}.{language}.gz")
    return zipped if zipped.exists() else zipped.with_suffix("")


def read_aligned(paths: Sequence[Path]) -> list[list[str]]:
    """The lines of files that must line up. Blank lines past the end of the text do not count."""
    columns = [[" ".join(line.split()) for line in read_lines(path)] for path in paths]
    shortest = min(map(len, columns))
    for lines in columns:
        while len(lines) > shortest and not lines[-1]:
            lines.pop()
    for path, lines in zip(paths, columns, strict=True):
        if len(lines) != len(columns[0]):
            raise InputError(f"{paths[0]} has {len(columns[0])} lines but {path} has {len(lines)}")
    while columns[0] and not any(lines[-1] for lines in columns):
        for lines in columns:
            lines.pop()
    return columns


def has_letters(text: str) -> bool:
    """Two German lines of Multi30k are just `@@`."""
    return any(map(str.isalpha, text))


def read_pairs(prefix: Path, source: str, target: str) -> list[tuple[str, str]]:
    """The pairs that have letters on both sides."""
    paths = side(prefix, source), side(prefix, target)
    left, right = read_aligned(paths)
    pairs = [pair for pair in zip(left, right, strict=True) if all(map(has_letters, pair))]
    if not pairs:
        raise InputError(f"{paths[0]} and {paths[1]} hold no sentence pairs")
    return pairs
