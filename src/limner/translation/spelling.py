"""T5's vocabulary lacks a few German and French letters. It writes <unk>, and the neighbours tell which."""

import re
from collections.abc import Iterable

from limner.translation.spans import MARKS

UNKNOWN = "<unk>"
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_LETTERS = {
    "de": (
        (r"(?<!\w)<unk>(?=l(?!t|ch)|ff|st(?:err|l)|k|fen|se|rt|d|hr(?!e)|z|l$)", "Ö"),
        (r"(?<!\w)<unk>(?=[a-z])", "Ä"),
    ),
    "fr": (
        (r"<unk>(?=u|il)", "œ"),
        (r"(?:(?<=[Cc]ano)|(?<=No)|(?<=Zo)|(?<=Isra)|(?<=Citro)|(?<=gu))<unk>", "ë"),
        (r"(?<=[ao])<unk>", "ï"),
        (r"(?<!\w)<unk>(?=a\b)", "Ç"),
        (r"^<unk>(?= )", "À"),
        # It also drops the e of "de" and "que" before a slot, not knowing what the slot holds.
        (rf"(?:(?<=\bd)|(?<=\bqu))'(?=[{MARKS}])", "e "),
    ),
}


def spell_out(text: str, language: str, hinted: Iterable[str] = ()) -> str:
    """A word that was given as a hint needs no guessing."""
    for term in hinted if UNKNOWN in text else ():
        for odd in re.finditer(_BEYOND_ASCII, term):
            before, after = term[: odd.start()][-2:], term[odd.end() :][:2]
            text = text.replace(before + UNKNOWN + after, before + odd[0] + after)
    for pattern, letter in _LETTERS.get(language, ()):
        text = re.sub(pattern, letter, text)
    return text
