"""Printing results and per-input errors, as text or JSON Lines."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from limner.errors import InputError
from limner.photos.walking import walk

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


def for_each_photo(
    paths: Sequence[str],
    as_json: bool,
    work: Callable[[str], Sequence[Any]],
    layout: Callable[[Any, str | None], str],
) -> int:
    """Print what `work` makes of each photo. `layout` is given the photo's name if there may be several."""
    output = Output(as_json)
    several = len(paths) > 1 or Path(paths[0]).is_dir()
    for path in paths:
        photo = None
        for photo in walk(path):
            try:
                for result in work(photo):
                    output.result(
                        {"image": photo, **asdict(result)},
                        layout(result, printable(photo) if several else None),
                    )
            except InputError as error:
                output.error({"image": photo}, f"{photo}: {str(error).removeprefix(f'{photo}: ')}")
        if photo is None:
            output.error({"image": path}, f"{path}: no pictures in this folder")
    return output.status
