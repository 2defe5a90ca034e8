"""The failures a user can cause and mend. Each message is one line that names the cause."""

import difflib
import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class LimnerError(Exception):
    """Base of all of them."""


class UsageError(LimnerError, ValueError):
    """An option or setting is wrong, whatever the input."""


class InputError(LimnerError):
    """One photo, text or data file cannot be used."""


class ModelError(LimnerError):
    """A model cannot be fetched, prepared or loaded."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about a mistyped name."""
    names = sorted(known)
    close = difflib.get_close_matches(typed, names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"


def one_line(error: BaseException) -> str:
    """A library's complaint, fit to end a message of ours."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]


def require_utf8(folder: Path) -> None:
    """For a folder of models, since the libraries that load them can open no other."""
    try:
        str(folder).encode()
    except UnicodeError as error:
        raise UsageError(f"{folder} cannot hold models: its path is not UTF-8") from error


def install_hint(extra: str) -> str:
    return f'in Limner\'s folder, run: pip install ".[{extra}]"'


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"{purpose} needs the {extra} extra; {install_hint(extra)}") from error
