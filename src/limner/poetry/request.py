"""What the user asks of a poem, checked, and joined with the picture's clues into a brief."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from limner.errors import UsageError
from limner.poetry.clues import Clues
from limner.poetry.forms import FORMS, Form
from limner.poetry.prompt import MAX_LINES, MIN_LINES, poem_prompt
from limner.poetry.words import FUNCTION_WORDS, content_words, mentions, stem, words
from limner.runtime.decency import blocked_word

MAX_CHARACTERS = 80
MAX_INCLUDED = 5
MAX_AVOIDED = 100
MIN_WIDTH = 20


@dataclass(frozen=True)
class Brief:
    prompt: str
    clues: Clues
    lines: int
    required: tuple[str, ...]  # as typed
    subject: str | None  # to be named in any number
    avoid: tuple[str, ...]  # as typed
    avoided: re.Pattern[str] | None  # the same in all their forms
    form: Form | None = None
    width: int | None = None  # characters a line
    learnt: bool = False  # whether the writer knows the form


class Request:
    def __init__(
        self,
        lines: int | None = None,
        mood: str | None = None,
        including: str | Sequence[str] = (),
        avoid: str | Sequence[str] = (),
        about: str | None = None,
        form: str = "free",
        width: int | None = None,
    ) -> None:
        if form not in FORMS:
            raise UsageError(f"there is no form {form!r}; the forms are {', '.join(FORMS)}")
        self._form_name, self._form, self._width = form, FORMS[form], width
        if self._form:
            if lines not in (None, self._form.lines):
                raise UsageError(f"a {form} has {self._form.lines} lines, not {lines}")
            lines = self._form.lines
        if width is not None and width < (narrowest := self._form.narrowest if self._form else MIN_WIDTH):
            raise UsageError(f"the width must be at least {narrowest}, not {width}")
        if lines is not None and lines not in range(MIN_LINES, MAX_LINES + 1):
            raise UsageError(f"a poem has {MIN_LINES} to {MAX_LINES} lines, not {lines}")
        self._lines = lines
        self._mood = None if mood is None else _phrase(mood, "the mood").lower()
        self._about = None if about is None else _phrase(about, "the subject")
        self._including = _phrases(including, "a word to include", MAX_INCLUDED)
        self._avoid = avoid = _phrases(avoid, "a word to avoid", MAX_AVOIDED)
        for asked in filter(None, (self._mood, self._about, *self._including)):
            if word := blocked_word(asked):
                raise UsageError(f"Limner does not write the word {word!r}")
        self._required = (*self._including, *_key_words(self._about or ""))
        for phrase in self._required:
            if width and len(phrase) > width - 2:
                raise UsageError(f"{phrase!r} does not fit a line of {width} characters")
        for word in avoid:
            if any(mentions(each, word) for each in self._required):
                raise UsageError(f"{word!r} is both asked for and to be avoided")
        self._avoided = _avoiding(avoid, self._required) if avoid else None

    def brief(self, clues: Clues, seed: int, known_forms: Collection[str] = ()) -> Brief:
        """`known_forms` are those that the writer has learnt, and so can be asked for."""
        usable = [each for each in clues.objects if self._may_name(each)]
        objects = tuple(usable or clues.objects)[: 1 if self._about else None]
        if not objects and not self._about and not clues.scene:
            raise UsageError("the clues name no object and no scene")
        scene = clues.scene if clues.scene and self._may_name(clues.scene) else None
        used = Clues(objects, scene, self._mood or clues.mood)
        subject = words(usable[0])[-1] if usable and not self._about else None
        narrow = self._width is not None and self._width < 28  # then the same words need more lines
        lines = self._lines or max((4, 5, 4, 5, 6)[seed % 5] + 2 * narrow, len(self._required) + 2)
        learnt = self._form is not None and self._form_name in known_forms
        form = self._form_name if learnt else "free"
        prompt = poem_prompt(used.objects, used.scene, used.mood, self._about, self._including, form)
        wishes = self._required, subject, self._avoid, self._avoided
        return Brief(prompt, used, lines, *wishes, self._form, self._width, learnt)

    def _may_name(self, clue: str) -> bool:
        avoided = self._avoided and self._avoided.search(clue)
        return bool(words(clue)) and not avoided and not blocked_word(clue)


def _phrase(text: str, what: str) -> str:
    text = " ".join(text.replace("’", "'").split()).strip('".,;:!?')
    if not words(text) or not text.isprintable():
        raise UsageError(f"{what} must be a word or a few words, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"{what} is longer than the limit of {MAX_CHARACTERS} characters")
    return text


def _phrases(given: str | Sequence[str], what: str, limit: int) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str) else given
    phrases = tuple(
        dict.fromkeys(_phrase(part, what) for each in listed for part in each.strip(", ").split(","))
    )
    if len(phrases) > limit:
        raise UsageError(f"{what} may be given {limit} times at most")
    return phrases


def _key_words(about: str) -> list[str]:
    """The words of a subject that its poem must hold: up to three, names before the rest."""
    typed = [
        word.removesuffix("'s") for word in re.findall(r"[^\W_]+(?:'\w+)?", about) if content_words(word)
    ]
    names_first = sorted(dict.fromkeys(typed), key=lambda word: not word[0].isupper())
    return names_first[: 3 if len(typed) <= 3 else 2]


def _avoiding(avoid: Sequence[str], required: Sequence[str]) -> re.Pattern[str]:
    """Also matches inflections and compounds: who avoids "sun" wants no "sunlight" either."""
    patterns = []
    for phrase in avoid:
        *before, last = words(phrase)
        if last in FUNCTION_WORDS or len(last) < 3:
            ending = rf"{last}s?\b"
        else:
            root = stem(last)
            roots = {
                last,
                f"{root}ing",
                f"{root}ed",
                f"{root}es",
                re.sub("i$", "y", root),
                re.sub("fe?$", "ves", last),
            }
            if len(root) < 5 and last.startswith(f"{root}e"):  # "rose" must not take "roster" with it
                roots = roots - {root} | {f"{root}e"}
            ending = (r"\w*" if len(root) > 3 else "") + f"(?:{'|'.join(sorted(roots))})"
        patterns.append(r"\W+".join([*before, ending]))
    exempt = "".join(rf"(?!{word}\b)" for each in required for word in words(each))
    return re.compile(rf"\b{exempt}(?:{'|'.join(patterns)})", re.IGNORECASE)
