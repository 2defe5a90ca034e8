"""Words, as the checks on a poem count them."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
FUNCTION_WORDS = frozenset(
    """
    a about above across after again against all along also am an and another any are around as at away back
    be because been before behind below beneath beside between both but by can could did do does down each
    even ever every for from had has have he her here hers herself him himself his how i if in inside into
    is it its itself just let like may me might mine more most much must my myself near never no nor not now
    of off on once one only onto or other our ours out over own shall she should so some still such than
    that the their them then there these they this those though through to too toward under until up upon us
    very was we were what when where whether which while who whom whose why will with without would yet you
    your yours
    """.split()
)


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).casefold().replace("’", "'"))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """Crude, but the same for a noun's singular, plural and possessive."""
    word = word.removesuffix("'s")
    if len(word) > 3:
        word = re.sub(r"(?<!s)s$", "", word)
    word = re.sub(r"(?<=...)e$", "", re.sub(r"(?<=.[^aeiou])y$", "i", word))
    return re.sub(r"(?:(?<=l)|(?<=[eo]a))v$", "f", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def mentions(text: str, phrase: str, *, exactly: bool = False) -> bool:
    """Whether the text holds the phrase's words in a row: as typed or, by default, in any number."""
    form = (lambda word: word.removesuffix("'s")) if exactly else stem
    wanted, found = (" ".join(map(form, words(each))) for each in (phrase, text))
    return f" {wanted} " in f" {found} "
