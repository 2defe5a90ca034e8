"""Which words of an English sentence head a noun phrase. When in doubt, a word is left to the translator."""

import re
from collections.abc import Callable, Iterator

from limner.translation.spans import MARKS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ONE = _set("a an one each every another this")
DETERMINERS = _ONE | _set(
    """the that these those my your his her its our their some any no several many few both all
    which whose two three four five six seven eight nine ten"""
)
PREPOSITIONS = _set(
    """about above across after against along alongside amid among amongst around as at atop before
    behind below beneath beside between beyond by down during for from in inside into like near next
    of off on onto out outside over past through to toward towards under underneath up upon via with
    within without"""
)
_BEFORE_A_VERB = _set(
    """i you he she it we they who someone somebody everyone nobody will would can could shall
    should may might must do does did not don't doesn't didn't can't won't let's please never always
    often also then"""
)
_LINKS = _set(
    """and or but nor so if because while when where why how what than though although is are was
    were be been am has have had isn't aren't wasn't here there today yesterday tomorrow now again
    too just still very only me him us them"""
)
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | _BEFORE_A_VERB | _LINKS
_DOERS = _set(
    """man woman boy girl child kid baby person people men women children lady guy dog cat player
    worker group couple crowd toddler family team"""
)
# Straight after a noun, these are verbs or adverbs, though the lexicon has them as nouns.
_AFTER_A_NOUN = _set(
    "fell rose saw bit shot cut hit set lay left wound spoke dove stole cast shed spread back"
)
# At the start of a clause, these give an order.
_ORDERS = _set(
    """keep run walk play stand look turn hold set cut drive ride watch press pull push mix lift cook
    wash check stop call fold drop cover brush roll sprinkle spread top place tap click"""
)
_OBJECTS = (DETERMINERS - {"that", "which", "whose", "all", "each", "every", "this"}) | _set("me him us them")
# A preposition and a bare noun, which together mean something else.
_IDIOMS = re.compile(
    r"""on (?:board|top|fire|foot|time|hand|purpose|display|show|stage|duty|loan|sale|track|edge)|of course
    |in (?:front|line|place|turn|case|style|fashion|time|order|fact|charge|person|public|use|mid|point|touch)
    |at (?:hand|present|work|home|play|rest|night)|by (?:hand|chance|heart|accident)|\w+ (?:left|right|back)
    """.replace("\n    ", "")
)
_TOKEN = re.compile(rf"[^\W_]+(?:-[^\W_]+)*(?:'(?:t|ll|re|ve|m|d)\b)?|'s\b|[{MARKS}]|[^\w\s]")
_LONGEST = 4  # words in an entry


def find_nouns(sentence: str, is_noun: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
    """Start, end and lower-case form of each. `is_noun` says which words and phrases can be nouns at all."""
    tokens = list(_TOKEN.finditer(sentence))
    words = [token[0].lower() for token in tokens]
    start = 0
    while start < len(words):
        stops = range(min(start + _LONGEST, len(words)), start, -1)
        stop = next((stop for stop in stops if is_noun(" ".join(words[start:stop]))), None)
        if stop and words[stop - 1] not in FUNCTION_WORDS - {"can"}:
            form = " ".join(words[start:stop])
            other = _is_verb(words, start, is_noun) or (start and _is_idiom(words[start - 1], form))
            if _ends_phrase(words, stop, is_noun) and (" " in form or not other):
                yield tokens[start].start(), tokens[stop - 1].end(), form
        start = stop or start + 1


def _is_idiom(before: str, form: str) -> bool:
    return before not in DETERMINERS and bool(_IDIOMS.fullmatch(f"{before} {form}"))


def _ends_phrase(words: list[str], stop: int, is_noun: Callable[[str], bool]) -> bool:
    """Or else it qualifies a later noun: an orange dress, the bat cave."""
    if stop == len(words) or words[stop] in FUNCTION_WORDS or not is_noun(words[stop]):
        return True
    return words[stop - 1].endswith("s") or words[stop].endswith("ing") or _is_verb(words, stop, is_noun)


def _is_verb(words: list[str], place: int, is_noun: Callable[[str], bool]) -> bool:
    word, before, after = words[place], words[place - 1] if place else ".", [*words, "."][place + 1]
    if before in DETERMINERS - {"that", "which"} or before == "'s":
        return False
    if before in _BEFORE_A_VERB or (before == "to" and not word.endswith("s")):
        return True
    if word in _ORDERS and before in (".", ",", ";", ":", "and") and after not in ("of", "."):
        return True
    if before in PREPOSITIONS:
        return word.endswith("ing") and after in _OBJECTS
    if (
        after in _OBJECTS
        and (before not in FUNCTION_WORDS - {"and", "that", "which"})
        and not _is_a(words, place)
    ):
        return True
    if word.endswith("ing"):
        return before in FUNCTION_WORDS or before == "," or is_noun(before)
    if (
        (word in _AFTER_A_NOUN and is_noun(before))
        or before in _DOERS
        or (before.endswith("s") and not before.endswith("ss") and is_noun(before))
    ):
        return True
    if word.endswith("s") and not word.endswith(("ss", "us")):
        # After "a", a noun would be singular. Between a noun and a preposition or object, a verb is likelier.
        opener = next((each for each in reversed(words[:place]) if not _is_content(each)), "")
        goes_on = after in PREPOSITIONS - {"of"} or (_is_content(after) and is_noun(after))
        return _is_content(before) and (opener in _ONE or (is_noun(before) and goes_on))
    return False


def _is_a(words: list[str], place: int) -> bool:
    """A singular straight after "a big" is a noun whatever follows."""
    return place > 1 and words[place - 2] in _ONE and not words[place].endswith(("s", "ing"))


def _is_content(word: str) -> bool:
    return word[0].isalpha() and word not in FUNCTION_WORDS
