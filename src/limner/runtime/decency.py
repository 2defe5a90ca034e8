"""Slurs and obscenities, which no model here may write."""

import re
from pathlib import Path

_LINES = Path(__file__).with_name("blocked_words.txt").read_text(encoding="utf-8").splitlines()
_ENTRIES = [entry for line in _LINES if not line.startswith("#") for entry in line.split()]
_PATTERNS = "|".join(entry.replace("*", r"\w*").replace("_", r"[\s-]?") for entry in _ENTRIES)
# With a capital, Dick is a first name.
_BLOCKED = re.compile(rf"\b(?!Dick\b)(?i:(?:{_PATTERNS})(?:s|(?<=[sho])es)?)\b")


def blocked_word(text: str) -> str | None:
    found = _BLOCKED.search(text)
    return found and found.group()
