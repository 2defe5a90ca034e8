"""Poems, descriptions and translations for your photos, on your own machine."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# These libraries report usage unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # with no network it would narrate five retries
os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")  # on Windows
# The hub client's transport (httpcore2 2.19) overflows on a wait of 25 days or more, set to mean "for ever".
if len(os.environ.get("HF_HUB_ETAG_TIMEOUT", "")) > 6:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "999999"

if TYPE_CHECKING:
    from limner.description.describer import Describer, Description
    from limner.errors import InputError, LimnerError, ModelError, UsageError
    from limner.poetry.clues import Clues
    from limner.poetry.matching import Match, Matcher, Matches
    from limner.poetry.poet import Poem, Poet
    from limner.translation.translator import Translation, Translator
    from limner.translation.wishes import Decision

__version__ = "0.4.0"
__all__ = [
    "Clues",
    "Decision",
    "Describer",
    "Description",
    "InputError",
    "LimnerError",
    "Match",
    "Matcher",
    "Matches",
    "ModelError",
    "Poem",
    "Poet",
    "Translation",
    "Translator",
    "UsageError",
]

_HOMES = {
    "description.describer": ("Describer", "Description"),
    "errors": ("InputError", "LimnerError", "ModelError", "UsageError"),
    "poetry.clues": ("Clues",),
    "poetry.matching": ("Match", "Matcher", "Matches"),
    "poetry.poet": ("Poem", "Poet"),
    "translation.translator": ("Translation", "Translator"),
    "translation.wishes": ("Decision",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command pays only for its own libraries."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"limner.{module}"), name)
    raise AttributeError(f"module 'limner' has no attribute {name!r}")
