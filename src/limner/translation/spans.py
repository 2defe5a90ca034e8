"""Text that must come through as typed: links, handles, placeholders, emoji, and what the model cannot spell.

While a line is translated, each such span is one private-use character, called a mark.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence

_FIRST_MARK = 0xF0000
MARKS = "\U000f0000-\U0010ffff"  # for use in a character class
MARK = re.compile(f"[{MARKS}]")

_CODE = r"""
    (?:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?)\]”’']
  | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
  | (?<!\w)[@#]\w+(?:\.\w+)*
  | (?<![\w.-])[\w-]+(?:\.[\w-]+)*
    \.(?:com|org|net|edu|gov|io|de|fr|uk|(?i:jpe?g|png|heic|tiff?|gif|pdf))\b(?:/\S*\w)?
  | \$?\{\{?[^{}]{0,60}\}\}? | %(?:\(\w+\)|\d\$)?[\d.]*[sdif]\b
  | </?\w[^<>]{0,200}> | &\#?\w+; | `[^`]{1,200}`
  | [€$£¥]\d+(?:[.,]\d+)* | \b[^\W_]+_\w+ | \b[A-Z]+(?:-[A-Z]+){0,3}-?\d\w*(?:[./-]\d\w*)*
"""
_TYPOGRAPHY = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "…": "...", "\u00ad": None, "\u200b": None}
)
_SYMBOLS_OR_WORD = re.compile(rf"[^\W_]+|(?:(?![{MARKS}])[^\w\s!-/:-@\[\]])+|[<>]")


class Protected:
    """One line, with marks in `text` where its spans were."""

    def __init__(self, line: str, keep: Sequence[str], can_spell: Callable[[str], bool]) -> None:
        self._spans: list[str] = []
        terms = [rf"(?<!\w)(?i:{re.escape(term)})(?!\w)" for term in sorted(keep, key=len, reverse=True)]
        text = re.sub("|".join([_CODE, *terms, MARK.pattern]), self._mark, line, flags=re.VERBOSE)
        text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
        text = _SYMBOLS_OR_WORD.sub(
            lambda found: found[0] if can_spell(found[0]) else self._mark(found), text
        )
        # Neighbours travel as one, so that the spaces between them stay as typed.
        self.text = re.sub(
            rf"[{MARKS}](?:[ \t]*[{MARKS}])+", lambda found: self.add(self.restore(found[0])), text
        )

    def add(self, span: str) -> str:
        self._spans.append(span)
        return chr(_FIRST_MARK + len(self._spans) - 1)

    def restore(self, text: str) -> str:
        return MARK.sub(lambda mark: self._spans[ord(mark[0]) - _FIRST_MARK], text)

    def _mark(self, found: re.Match[str]) -> str:
        return self.add(found[0])
