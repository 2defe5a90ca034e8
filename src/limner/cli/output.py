"""Printing results and per-input errors, as text or JSON Lines."""

import json
import logging
from collections.abc import Mapping
from typing import Any

log = logging.getLogger(__name__)


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.status = 0

    def result(self, record: Mapping[str, Any], text: str) -> None:
        print(json.dumps(record, ensure_ascii=False) if self.as_json else text, flush=True)

    def error(self, record: Mapping[str, Any], message: str) -> None:
        self.status = 1
        log.error("limner: %s", printable(message))
        if self.as_json:
            self.result({**record, "error": message}, "")


def printable(text: str) -> str:
    """A file's name may hold line breaks or terminal codes."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
