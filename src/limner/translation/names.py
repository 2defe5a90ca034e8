"""Names of people and places in an English sentence, told from headlines and stray capitals."""

import re
import tomllib
from collections.abc import Callable
from functools import cache

from limner.data import CORPUS
from limner.translation.lexicon import singulars
from limner.translation.nouns import DETERMINERS, FUNCTION_WORDS, PREPOSITIONS

Span = tuple[int, int]
_CAPITALISED = (
    r"(?:(?:(?:[A-Z]\.)*[A-Z]|St|Mt|Mrs?|Ms|Dr|Prof)\.(?= [A-Z])|(?:[A-ZÀ-Ý]\w*)(?:-\w+|'[A-Z]\w+)*)"
)
_PARTICLE = (
    r"(?:of(?: the)?|van|von|de[lnrs]?|d[aiu]|l[ae]|upon|bin|al|&|\d+(?:st|nd|rd|th)(?= Street| Avenue))"
)
_RUN = re.compile(rf"(?<![\w'-]){_CAPITALISED}(?:(?:'s)? (?:{_PARTICLE} ){{0,2}}{_CAPITALISED})*")
_WORD = re.compile(r"[^\W\d_]+")
_OPENING = re.compile(r"""(?:^\W*|[:;.!?] |["(\[]| [-–—] )$""")
_ENDINGS = re.compile(r"(?:ing|ed|e?s|ly|er|est|y|ful|less|ish|ness)$")


@cache
def _lists() -> dict[str, frozenset[str]]:
    table = tomllib.loads((CORPUS / "names.toml").read_text(encoding="utf-8"))
    return {key: frozenset(item.strip().lower() for item in text.split(",")) for key, text in table.items()}


@cache
def _english() -> frozenset[str]:
    return frozenset((CORPUS / "english.txt").read_text(encoding="utf-8").splitlines())


def read_names(sentence: str) -> tuple[str, list[Span]]:
    """The sentence in ordinary case, since models copy capitalised words, and where its names are."""
    words = _WORD.findall(sentence)
    if not any(word[0].isupper() for word in words):
        return sentence, []
    shouted = sentence.isupper() and (len(words) > 1 or _is_ordinary(words[0]))
    text = _WORD.sub(lambda word: _recase(word[0], str.capitalize), sentence) if shouted else sentence
    text = re.sub(r"(?<=\w')[A-Z]{1,2}\b", lambda end: end[0].lower(), text) if shouted else text
    headline = shouted or not any(
        word.islower() and word not in FUNCTION_WORDS and len(word) > 3 for word in words
    )
    find = _in_headline if headline else _in_sentence
    spans = [span for run in _RUN.finditer(text) for span in find(text, *run.span())]
    own = [run.span() for run in _RUN.finditer(text) if _is("translated", run[0])]

    def plain(word: re.Match[str]) -> str:
        if any(start <= word.start() < end for start, end in spans):
            return sentence[word.start() : word.end()]
        if word[0] == "I" or _is("translated", word[0]) or any(a <= word.start() < b for a, b in own):
            return word[0]
        if not _is_ordinary(word[0]) or (word[0].isupper() and 1 < len(word[0]) < 4):
            return word[0]
        if _OPENING.search(text[max(0, word.start() - 4) : word.start()]):
            return _recase(word[0], str.capitalize) if word[0].isupper() else word[0]
        return _recase(word[0], str.lower) if headline or word[0].isupper() else word[0]

    return _WORD.sub(plain, text), spans


def _in_sentence(text: str, start: int, end: int) -> list[Span]:
    """Where the other words are in lower case, a capital means something."""
    words, before = text[start:end].split(), text[max(0, start - 24) : start]
    first, opening = words[0], bool(_OPENING.search(before))
    if _is("translated", text[start:end]):
        return []
    if _is("titles", first) and len(words) > 1:
        rest = start + len(first) + 1
        return _in_sentence(text, rest, end) if words[1] == "of" else [(rest, end)]
    if (
        (first.lower() in FUNCTION_WORDS and not _is_person(words))
        or first.islower()
        or (opening and len(words) > 1 and _leads_in(words))
    ):
        return _in_sentence(text, start + len(first) + 1, end) if len(words) > 1 else []
    if "of" in words and _is_person(words):
        cut = text.index(" of ", start)
        return [(start, cut), *_in_sentence(text, cut + 4, end)]
    ordinary = [_is_ordinary(word) or _is("translated", word) for word in words]
    if all(_is("translated", word) or _is("colours", word) for word in words):
        return []
    if opening and len(words) == 1:
        return [(start, end)] if _opens_as_name(first, text[end : end + 24]) else []
    if all(ordinary) and not _is_person(words):
        previous = (_WORD.findall(before) or [""])[-1].lower()
        is_kind = previous in ("a", "an") or (len(words) == 1 and previous in DETERMINERS)
        is_title = opening and not any(_is("places", word) for word in words)
        if is_kind or is_title or text[start:end].isupper():
            return []
    return [(start, end)]


def _in_headline(text: str, start: int, end: int) -> list[Span]:
    """Where every word has a capital, only the words themselves can tell."""
    spans: list[Span] = []
    phrase: list[re.Match[str]] = []
    for word in (*re.compile(r"[^\s']+|'s").finditer(text, start, end), None):
        if (
            word
            and word[0] != "'s"
            and (word[0].lower() not in FUNCTION_WORDS or _is("given_words", word[0]))
        ):
            phrase.append(word)
        elif phrase:
            spans += _in_phrase(text, phrase)
            phrase = []
    return spans


def _in_phrase(text: str, phrase: list[re.Match[str]]) -> list[Span]:
    words = [word[0] for word in phrase]
    start, end = phrase[0].start(), phrase[-1].end()
    previous = (_WORD.findall(text[max(0, start - 24) : start]) or [""])[-1].lower()
    if _is("translated", text[start:end]):
        return []
    if len(words) > 1 and _is("streets", words[-1]) and previous not in DETERMINERS:
        return [(start, end)]
    named = [not (_is_ordinary(word) or _is("translated", word)) or word.islower() for word in words]
    for place, word in enumerate(words):
        following = words[place + 1 : place + 2]
        if _is_person(words[place:]):
            named[place] = True
            if following and _is("family_words", following[0]):
                named[place + 1] = True
        elif following and _is("titles", word):
            named[place + 1] |= _is("family_words", following[0]) or _is("given_words", following[0])
        for size in (2, 3, 4):
            if len(words[place:]) >= size and " ".join(words[place : place + size]).lower() in _english():
                named[place : place + size] = [True] * size
    addressed = text[:start].endswith(", ") and text[end:] == "!"
    if len(words) == 1 and _is("given_words", words[0]) and (addressed or previous in ("and", "with", "by")):
        named[0] = not _is("not_names", words[0])
    for place in range(len(words) - 1, 0, -1):  # Lake Tahoe, New York
        named[place - 1] |= named[place] and (
            _is("places", words[place - 1]) or _is("prefixes", words[place - 1])
        )
    for place in range(1, len(words)):  # Yosemite Valley
        named[place] |= named[place - 1] and _is("places", words[place])
    flags = "".join("x" if each else " " for each in named)
    return [(phrase[run.start()].start(), phrase[run.end() - 1].end()) for run in re.finditer("x+", flags)]


def _is_person(words: list[str]) -> bool:
    if _is("given", words[0]):
        return True
    has_surname = len(words) > 1 and (_is("family_words", words[1]) or not _is_ordinary(words[1]))
    return _is("given_words", words[0]) and has_surname and not _is("translated", words[1])


def _leads_in(words: list[str]) -> bool:
    """Whether the first word has its capital only for opening the sentence."""
    if not _is_ordinary(words[0]) or _is_person(words) or _is("places", words[0]):
        return False
    rest = " ".join(words[1:])
    return words[1] == "of" or _is_person(words[1:]) or _is("translated", rest) or words[0].endswith("ing")


def _opens_as_name(word: str, after: str) -> bool:
    if _is("given", word):
        return True
    if _is("given_words", word):
        acts = re.match(
            r"'s| (?:and [A-Z]|(?:is|was|has|had|took|went)\b|\w+(?:s|ed) (?:an?|the|h(?:is|er))\b)", after
        )
        goes = (verb := re.match(r" \w+(?:s|ed) (\w+)", after)) and verb[1] in PREPOSITIONS - {"of"}
        return bool(acts or goes) and not _is("not_names", word)
    return not _is_ordinary(word) and not _ENDINGS.search(word) and "-" not in word


def _is_ordinary(word: str) -> bool:
    return all(map(is_english_word, _WORD.findall(word.lower().removesuffix("'s")))) and not _is(
        "given", word
    )


def is_english_word(word: str) -> bool:
    stem = _ENDINGS.sub("", word)
    stems = (stem, f"{stem}e", stem[:-1] if stem[-2:-1] == stem[-1:] else stem) if len(stem) > 2 else ()
    return word in FUNCTION_WORDS or not _english().isdisjoint((word, *singulars(word), *stems))


def _is(kind: str, text: str) -> bool:
    key = text.lower().removesuffix("'s").rstrip(".")
    return key in _lists()[kind] or (kind == "translated" and key.removesuffix("s") in _lists()[kind])


def _recase(word: str, change: Callable[[str], str]) -> str:
    """Spans must stay where they are, and a few letters change length with their case."""
    return changed if len(changed := change(word)) == len(word) else word
