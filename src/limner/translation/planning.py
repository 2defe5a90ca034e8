"""From a line of text to its sentences, each with what its translation should contain."""

from dataclasses import dataclass

from limner.translation.engine import Engine
from limner.translation.glossary import Glossary, Match
from limner.translation.lexicon import LANGUAGES, built_in_lexicon
from limner.translation.names import read_names
from limner.translation.senses import Senses
from limner.translation.sentences import LONGEST, split_sentences
from limner.translation.sight import Sight, View
from limner.translation.spans import MARK, Protected
from limner.translation.terms import Term
from limner.translation.wishes import Passage, Wish


@dataclass(frozen=True)
class Line:
    protected: Protected
    passages: list[Passage]


class Planner:
    def __init__(self, engine: Engine, sight: Sight) -> None:
        self._engine = engine
        self.has_senses = engine.follows_hints and engine.target in LANGUAGES
        self._senses = Senses(built_in_lexicon(), engine.target, engine.experience, sight)

    def plan(self, line: str, glossary: Glossary, view: View | None) -> Line:
        matches = list(glossary.find(line))
        spans = [(match.start, match.end, match.term.text) for match in matches]
        protected = Protected(line, self._engine.codec.can_spell, spans)
        terms = {mark: matches[number] for mark, number in protected.places.items()}
        return Line(protected, [self._passage(each, terms, view) for each in split_sentences(protected.text)])

    def _passage(self, sentence: str, terms: dict[str, Match], view: View | None) -> Passage:
        if len(sentence) > LONGEST:  # and has nowhere to be cut, so it is no prose
            return Passage(sentence)
        text, names = read_names(sentence) if self._engine.source == "en" else (sentence, [])
        wishes = [Wish(start, end, Term(text[start:end]), firm=True, exact=True) for start, end in names]
        for mark in MARK.finditer(text):
            if (
                (match := terms.get(mark[0]))
                and self._engine.follows_hints
                and not MARK.search(match.term.text)
            ):
                wishes.append(Wish(*mark.span(), match.term, at_once=True, firm=True, exact=match.kept))
        for wish in self._senses.wishes(text, view) if self.has_senses else ():
            if not any(start < wish.end and wish.start < end for start, end in names):
                wishes.append(wish)
        return Passage(text, tuple(wishes))
