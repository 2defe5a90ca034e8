"""Text that must come through as typed: links, handles, placeholders, emoji, sizes, catalogue numbers,
credit lines, and what the model cannot spell.

While a line is translated, each such span is one private-use character, called a mark.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable

_FIRST_MARK = 0xF0000
MARKS = "\U000f0000-\U0010ffff"  # for use in a character class
MARK = re.compile(f"[{MARKS}]")
SPARE_MARKS = [chr(code) for code in range(0x10FF00, 0x10FF40)]  # more than the longest line can reach

_NUMBER = r"\d+(?:[.,]\d+)?(?:\ \d+/\d+|\ ?[¼½¾⅛⅜⅝⅞])?"
_UNIT = r"""(?:\ ?(?:[cmk]?m|ft|px)\b|\ in\.(?!$)|\ in\b(?!\ \w)|["″])"""
_LICENCE = r"CC(?:[\ -]BY(?:-[A-Z]{2})*|0)(?:[\ -]\d\.\d)?"
_NAME = rf"(?:{_LICENCE}|[A-ZÀ-Ž][\w'’-]{{0,40}}+(?:(?<=\b[A-Z])\.)?|[\w-]{{1,40}}+\.com)"
_NAMES = rf"{_NAME}(?:(?:\ ?[/&|]\ ?|,?\ (?:(?:via|for|of|the|van|von|de|dpa)\ ){{0,2}}){_NAME}){{0,12}}"
_CODE = re.compile(
    rf"""
    (?:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?)\]”’']
  | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
  | (?<!\w)[@\#]\w+(?:\.\w+)*
  | (?<![\w.-])[\w-]+(?:\.[\w-]+)*
    \.(?:com|org|net|edu|gov|io|de|fr|uk|(?i:jpe?g|png|heic|tiff?|gif|pdf))\b(?:/\S*\w)?
  | \$?\{{\{{?[^{{}}]{{0,60}}\}}\}}? | %(?:\(\w+\)|\d\$)?[\d.]*[sdif]\b
  | </?\w[^<>]{{0,200}}> | &\#?\w+; | `[^`]{{1,200}}`
  # credit lines
  | (?:(?:Copyright\ )?©|Copyright(?=\ \d)|\([cC]\)(?=\ \d))
    \ ?(?:\d{{4}}(?:[-–]\d+)?,?\ )?{_NAMES}(?:,?\ \d{{4}})?
  | \b(?:Photo(?:graph)?|Image|Picture|Source|(?:Photo\ |Image\ )?[Cc]redit):\ {_NAMES}(?=[.)\]]|\ ?[(,]|\s*$)
  | (?:^|(?<=[.,;(]\ )|(?<=\())(?:Gift|Bequest|(?:(?:Photo|Image)\ c|C)ourtesy)(?:\ of)?(?:\ the)?
    \ (?:Mrs?\.\ (?:and\ )?)*{_NAMES}(?:\ and\ {_NAMES})?(?=[.,;)]|\s*$)
  | (?<![\w/])(?:{_NAME}\ ){{1,3}}{_NAME}\ ?/\ ?{_NAMES} | \b[A-Z]{{2,}}/{_NAMES}
  | \b{_LICENCE}
  # catalogue numbers
  | \b(?:(?i:inv|cat|acc|ref|obj)\.?[\ -]?(?i:no|nr)\b\.?|(?i:inv|acc|ref|cat)\.(?=\ \d))
    \ ?(?:[A-Z]{{1,5}}[\ .-]?){{0,3}}\d\w*(?:[./–-]\w+)*
  | \b[A-Z]+(?:-[A-Z]+){{0,3}}[-.]?\d\w*(?:[./-]\w+)* | (?<=[a-z,:;(]\ )[A-Z]{{2,5}}\ \d\w*(?:[./-]\w+)*
  # sizes, dates in figures, prices
  | (?<![\w.,]){_NUMBER}{_UNIT}?(?:\ ?[x×]\ ?{_NUMBER}{_UNIT}?)+
  | (?<![\w.,/–-])\d+(?:(?:[./-]\d+){{2,}}\w*(?:[–-][a-z]\b)?|(?<=\d{{4}})[–-]\d{{2,4}}\b) | \bf/\d+(?:\.\d)?
  | (?<![\w.,])\d+[abcrv]\b
  | [€$£¥]\d+(?:[.,]\d+)* | \b[^\W_]+_\w+
  | [{MARKS}]
    """,
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "…": "...", "\u00ad": None, "\u200b": None}
)
_SYMBOLS_OR_WORD = re.compile(rf"[^\W_]+|(?:(?![{MARKS}])[^\w\s!-/:-@\[\]])+|[<>]")


class Protected:
    """One line, with marks in `text` where its spans were.

    `terms` are spans of the caller's own, each with the text that it is to become. They are taken in
    order, unless they cut into a link or the like. `places` gives the number of the term behind a mark.
    """

    def __init__(
        self, line: str, can_spell: Callable[[str], bool], terms: Iterable[tuple[int, int, str]] = ()
    ) -> None:
        self._spans: list[str] = []
        self.places: dict[str, int] = {}
        found: list[tuple[int, int, str, int | None]] = [(*each, number) for number, each in enumerate(terms)]
        found += [(*code.span(), code[0], None) for code in _CODE.finditer(line)]
        parts, reached = [], 0
        for start, end, span, number in sorted(found, key=lambda each: (each[0], -each[1])):
            if start >= reached:
                parts += [line[reached:start], self.add(span)]
                reached = end
                if number is not None:
                    self.places[parts[-1]] = number
            elif number is None and end > reached:  # the rest of a link that a term began
                parts.append(self.add(line[reached:end]))
                reached = end
        text = unicodedata.normalize("NFC", "".join(parts) + line[reached:]).translate(_TYPOGRAPHY)
        text = _SYMBOLS_OR_WORD.sub(
            lambda found: found[0] if can_spell(found[0]) else self.add(found[0]), text
        )
        # Neighbours travel as one, so that what is between them stays as typed.
        self.text = re.sub(
            rf"[{MARKS}](?:[ \t,;]*[{MARKS}])+",
            lambda found: (
                found[0] if self.places.keys() & set(found[0]) else self.add(self.restore(found[0]))
            ),
            text,
        )

    def add(self, span: str) -> str:
        self._spans.append(span)
        return chr(_FIRST_MARK + len(self._spans) - 1)

    def restore(self, text: str) -> str:
        return MARK.sub(lambda mark: self._spans[ord(mark[0]) - _FIRST_MARK], text)
