"""What a T5 translator reads: a task prefix, and slots that stand for text it must not touch."""

import re
from pathlib import Path

from tokenizers import Tokenizer

LANGUAGE_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian", "cs": "Czech"}
SLOT = re.compile(r"<extra_id_(\d+)>")


def slot(number: int) -> str:
    return f"<extra_id_{number}>"


def task_prefix(target: str) -> str:
    return f"translate English to {LANGUAGE_NAMES.get(target, target)}: "


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
