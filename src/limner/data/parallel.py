"""Parallel text: `PREFIX.en` beside `PREFIX.de`, gzipped or not, as Multi30k has it."""

from pathlib import Path

from limner.data.text import read_lines
from limner.errors import InputError


def side(prefix: Path, language: str) -> Path:
    zipped = prefix.with_name(f"{prefix.name}.{language}.gz")
    return zipped if zipped.exists() else zipped.with_suffix("")


def read_pairs(prefix: Path, source: str, target: str) -> list[tuple[str, str]]:
    """The pairs that have letters on both sides (two German lines of Multi30k are just `@@`)."""
    paths = side(prefix, source), side(prefix, target)
    left, right = ([" ".join(line.split()) for line in read_lines(path)] for path in paths)
    for lines in (left, right):
        while len(lines) > min(len(left), len(right)) and not lines[-1]:
            lines.pop()
    if len(left) != len(right):
        raise InputError(f"{paths[0]} has {len(left)} lines but {paths[1]} has {len(right)}")
    pairs = [pair for pair in zip(left, right, strict=True) if all(any(map(str.isalpha, s)) for s in pair)]
    if not pairs:
        raise InputError(f"{paths[0]} and {paths[1]} hold no sentence pairs")
    return pairs
