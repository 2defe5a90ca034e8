"""What a T5 translator reads: a task prefix, slots for text it must not touch, and hints.

A hint stands in place of an English word and gives the word to use, with its gender. The translator
learns to inflect it and make the rest agree (after Dinu et al. 2019, with lemmas).
"""

import re
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer

from limner.translation.terms import Term

LANGUAGE_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian", "cs": "Czech"}
MAX_SLOTS = 6
# Words whose gender and number T5 already knows.
_AGREEING = {"pl": "viele", "le": "un", "la": "une", "mpl": "tous", "fpl": "toutes"}
_HINT = re.compile(rf"<extra_id_10> (?:(?:der|die|das|{'|'.join(_AGREEING.values())}) )?(.+?) <extra_id_11>")


def slot(number: int | str) -> str:
    return f"<extra_id_{number}>"


def hint(term: Term) -> str:
    parts = slot(10), _AGREEING.get(term.article, term.article), term.text, slot(11)
    return " ".join(filter(None, parts))


def without_hints(text: str) -> tuple[str, list[str]]:
    """The text with each hint as its bare term, and those terms."""
    return _HINT.sub(r"\1", text), _HINT.findall(text)


def rewrite(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Put new text in place of spans that do not overlap."""
    for start, end, new in sorted(changes, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def task_prefix(target: str) -> str:
    return f"translate English to {LANGUAGE_NAMES.get(target, target)}: "


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
