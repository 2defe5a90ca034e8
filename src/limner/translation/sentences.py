"""English text in pieces short enough to translate. Joined, the pieces are the text again."""

import re
from itertools import pairwise

from limner.translation.spans import MARKS

LONGEST = 600  # characters; no model here reads that many at once
_END = re.compile(
    rf"""(?<![.!?])[.!?]+["')\]]*[{MARKS}]?\s+(?=\S)  # a stop, and what closes with it
      | (?<=[a-z]{{2}})[.!?](?=[A-Z][a-z]*\s)  # the space forgotten
      | [{MARKS}]\s+(?=(?:The|An?|I|We|It|He|She|They|This|My|Our|What)\s)  # an emoji for a full stop
      | \t+ | \s[|•·]\s""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    rf"""(?:^|[\s("])(?:[A-HJ-Z]|(?:[^\W\d]\.)+[^\W\d]|Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Capt|Col|Lt|Sgt|Rev|Sen|Gov|vs
    |approx|ca?|cf|[Ff]ig|[Ii]nv|[Vv]ol|pp?|[Nn]o(?=\.\s+[\d{MARKS}])|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.\s+\S$
    |[!?]["')]+\s+[a-z]$ | \."\s+[a-z]$""",
    re.VERBOSE,
)
_PAUSES = (
    r"[;:]\s+|\s[-–—]\s+",
    r",\s+(?=(?:and|but|while|or|so)\b)",
    r",\s+(?=(?:an?|the|two|several|some|with)\b)",
    r",\s+",
    r"\s(?=(?:and|but|while|because|when)\b)",
    rf"[{MARKS}]\s*",
    r"\s(?=(?:in|on|at|with|near|from|by|under|behind)\b)",
    r"\s+",
)


def split_sentences(text: str) -> list[str]:
    cuts = [0]
    for end in _END.finditer(text):
        if end.end() < len(text) and not _ABBREVIATION.search(text[max(0, end.start() - 12) : end.end() + 1]):
            cuts.append(end.end())
    return [part for start, stop in pairwise([*cuts, len(text)]) for part in _shortened(text[start:stop])]


def _shortened(sentence: str) -> list[str]:
    parts = split_at_pause(sentence) if len(sentence) > LONGEST else []
    return [piece for part in parts for piece in _shortened(part)] if len(parts) > 1 else [sentence]


def split_at_pause(sentence: str) -> list[str]:
    """Two parts, cut at the strongest pause that is not near an end; one part if there is no pause."""
    middle = len(sentence) / 2
    for pause in _PAUSES:
        reach = middle * (1 if pause == _PAUSES[-1] else 0.7)
        cuts = [found.end() for found in re.finditer(pause, sentence) if abs(found.end() - middle) < reach]
        if cuts:
            cut = min(cuts, key=lambda place: abs(place - middle))
            return [sentence[:cut], sentence[cut:]]
    return [sentence]
