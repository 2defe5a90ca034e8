"""Which language a caption is in, as far as it matters here: English, German, French, or another."""

import re

from limner.translation.names import is_english_word
from limner.translation.nouns import FUNCTION_WORDS

OTHER = "und"
_SMALL_WORDS = {
    "de": """der die das den dem des ein eine einen einem einer und mit von vom im am auf aus bei
    beim zum zur für über unter vor nach ist sind wir ich mein meine unser unsere nicht""",
    "fr": """le la les un une des du de et avec sur dans au aux à pour sous chez est sont nous je
    mon ma mes notre nos ses l d devant près""",
    OTHER: """el los las con y mi su una del por para al il della di nel sul che het een met op och
    på med og em com uma na w z się""",
}
# Links, handles, possessives, and the small words inside names.
_NO_LANGUAGE = re.compile(r"(?<!\S)[^\s/@]*[/@]\S*|#\w+|['’]s\b|(?<=\w) (?:d[aeiu]|del|van|von)(?= [A-Z])")


def language_of(text: str) -> str:
    """Names count for no language, so a caption of nothing but names passes for English."""
    typed = re.findall(r"[^\W\d_]+", _NO_LANGUAGE.sub(" ", text))
    words = [word.lower() for word in typed]
    votes = {"en": sum(word in FUNCTION_WORDS - {"am", "an", "in", "was", "so", "also"} for word in words)}
    votes |= {lang: sum(word in small.split() for word in words) for lang, small in _SMALL_WORDS.items()}
    likeliest = max(votes, key=votes.__getitem__)
    telling = [word for word in typed if not word[0].isupper()]
    english = sum(map(is_english_word, telling))
    if likeliest != "en" and (english < len(telling) or len(telling) <= votes[likeliest]):
        return likeliest
    return "en" if english >= 0.6 * len(telling) else OTHER
