"""Moses' lowercasing, punctuation normalising and tokenising, in that order, and the way back."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any


@cache
def _tools(lang: str) -> tuple[Any, Any, Any]:
    from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer  # a slow import

    return MosesPunctNormalizer(lang), MosesTokenizer(lang), MosesDetokenizer(lang)


def tokenise(text: str, lang: str, *, lowercase: bool = True) -> list[str]:
    """Marks that mean something in Moses' files, such as | and ", become entities."""
    normaliser, tokeniser, _ = _tools(lang)
    return list(tokeniser.tokenize(normaliser.normalize(text.lower() if lowercase else text)))


def detokenise(words: Sequence[str], lang: str) -> str:
    return str(_tools(lang)[2].detokenize(words))


def learn_casing(texts: Iterable[str]) -> dict[str, str]:
    """The commonest form of each word inside a sentence."""
    forms = Counter(word.strip('.,;:!?()"„“”«»') for text in texts for word in text.split()[1:])
    return {form.lower(): form for form, _ in reversed(forms.most_common())}


def recase(words: Sequence[str], casing: Mapping[str, str]) -> list[str]:
    """Sentences open with a capital, and so does a new compound whose last part does."""
    cased = []
    for place, word in enumerate(words):
        form = casing.get(word, word)
        endings = (casing[word[start:]] for start in range(len(word) - 3) if word[start:] in casing)
        if place == 0 or words[place - 1] in (".", "!", "?") or next(endings, "").istitle():
            form = form[:1].upper() + form[1:]
        cased.append(form)
    return cased
