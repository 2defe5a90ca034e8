"""What a small model cannot know from one tile, and so must not say: counts, lettering, and who or where."""

import re

_COUNT = (
    r"\d|\b(?i:three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|twenty|thirty|hundred|trio)\b"
)
_LETTERING = r"""["“”]|(?<!\w)['‘]|\b(?:says|saying|reads|titled|labell?ed|named|called|the words?)\b"""
_SAID_AT_ONCE = re.compile(f"{_COUNT}|{_LETTERING}")
# These take a capital, but anyone can see what they are.
_KINDS = re.compile(
    r"""\b(?:Christmas|Halloween|Easter|Santa(?:\ Claus)?|Buddha|Earth|Milky\ Way|Ferris|Frisbees?|Lego|Jeep
    |T-[Ss]hirts?|X-ray|TV|SUV|ATV|BMX|DJ|LED|USB|QR|Gothic|Victorian|Dalmatians?|Labradors?|Siamese|Persian
    |Chihuahuas?|Doberman|Rottweilers?|German\ [Ss]hepherds?|Great\ Dane|French\ (?:bulldog|fries|horn)
    |Canada\ g(?:oo|ee)se|Highland\ c\w+|Joshua\ trees?|[A-Z]\w+(?=\ flags?\b)
    |Eiffel\ Tower|Statue\ of\ Liberty|Golden\ Gate\ Bridge|Taj\ Mahal|Colosseum|Big\ Ben|Stonehenge)\b""",
    re.VERBOSE,
)


def counts_or_quotes(text: str) -> bool:
    return bool(_SAID_AT_ONCE.search(text))


def names(text: str) -> bool:
    """Whether a word after the first has a capital: a person, place, brand or nationality."""
    return any(letter.isupper() for letter in _KINDS.sub("x", text)[1:])
