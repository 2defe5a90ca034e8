"""The lexicon, the choice of a sense, glossaries, and the training pairs that teach hints."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from limner import InputError, Translator
from limner.data.glossaries import read_glossary
from limner.runtime import catalogue
from limner.runtime.tensors import read_notes
from limner.training.examples import Examples, Shares
from limner.translation.experience import Experience
from limner.translation.lexicon import Lexicon, built_in_lexicon
from limner.translation.markup import without_hints
from limner.translation.nouns import find_nouns

ARTICLES = ("der", "die", "das", "pl", "le", "la", "mpl", "fpl")
SLOT = re.compile(r"<extra_id_(\d+)>")
LEXICON = built_in_lexicon()
PHOTO = Image.new("RGB", (9, 9))


class Parrot:
    """Follows every hint and repeats the rest, except that it has a habit about bats."""

    codec = SimpleNamespace(can_spell=str.isascii)
    source, target, follows_hints = "en", "de", True
    experience = Experience(nouns={"bat": 90, "dog": 90}, readings={"bat=Schläger": 88})

    def __init__(self, deaf=False):
        self.deaf, self.heard = deaf, []

    def translate(self, sentences, beam, quick):
        self.heard += sentences
        texts = (re.sub("<extra_id_10>.*?_11>", "Ding", each) if self.deaf else each for each in sentences)
        return [[re.sub(r"\bbat\b", "Schläger", without_hints(text)[0])] for text in texts]


def seeing(word, glossary=None, deaf=False):
    """A translator whose every picture shows the senses that have this word in their description."""
    translator = Translator("de")
    translator._engine = Parrot(deaf)
    translator._sight = SimpleNamespace(
        view=lambda _: lambda senses: np.array([5.0 * (word in each.phrase) for each in senses]),
        lean=lambda before, after, senses: np.array(
            [0.01 * ("flew" in after and "fly" in each.cues) for each in senses]
        ),
    )
    translator._glossary = type(translator._glossary)("de", glossary or {})
    return translator


def test_the_lexicon_is_well_formed_and_its_vectors_are_current():
    senses = [sense for word in LEXICON.words() for sense in LEXICON.senses(word)]
    assert all(term.article in ARTICLES and term.text for sense in senses for term in sense.terms.values())
    assert sum(len({str(s.terms) for s in LEXICON.senses(word)}) > 1 for word in LEXICON.words()) >= 1000
    assert {sense.phrase for sense in LEXICON.rival_senses()} == set(
        read_notes(catalogue.sense_vectors())["phrases"]
    )


@pytest.mark.parametrize(
    ("sentence", "nouns"),
    [
        ("A man waves at the waves.", ["man", "waves"]),
        ("She wants to park the dump truck in front of the park.", ["dump truck", "park"]),
        ("Watch the bat cave, and my watch!", ["cave", "watch"]),
        ("The kite rose and the crane lifts steel.", ["kite", "crane"]),
        ("Children fish while a seal sleeps.", ["children", "seal"]),
    ],
)
def test_only_the_heads_of_noun_phrases_are_looked_up(sentence, nouns):
    assert [form for *_, form in find_nouns(sentence, LEXICON.has_form)] == nouns


def test_the_picture_decides_and_says_so():
    result = seeing("mammal").translate("Look at the bats!", PHOTO)
    assert result.text == "Look at the Fledermäuse!"
    assert [(each.word, each.translation) for each in result.picture_decided] == [("bats", "Fledermäuse")]
    assert seeing("baseball").translate("Look at the bat!", PHOTO).text == "Look at the Schläger!"


@pytest.mark.parametrize(
    ("shown", "sentence", "word"),
    [("mammal", "He swung the bat.", "Schläger"), ("baseball", "The bat flew off.", "Fledermaus")],
)
def test_the_sentence_outranks_the_picture(shown, sentence, word):
    result = seeing(shown).translate(sentence, PHOTO)
    assert word in result.text
    assert result.picture_decided == ()


def test_an_unrelated_picture_changes_nothing():
    sentences = ["Look at the bat!", "A crane by the seal."]
    assert seeing("nothing at all").translate(sentences, PHOTO) == seeing("").translate(sentences)


def test_a_rare_noun_is_hinted_with_its_gender_and_a_practised_one_is_not():
    translator = seeing("")
    translator.translate("A dog with a saucer.")
    assert translator._engine.heard == ["A dog with a <extra_id_10> die Untertasse <extra_id_11>."]


def test_a_glossary_gives_hints_and_falls_back_on_slots():
    glossary = {"dog": "Schoßhund", "Apple": "Apple", "help desk": "das Helpdesk"}
    translator = seeing("", glossary)
    translator.translate("Dogs at the Help Desk of Apple", keep="at the")
    assert re.findall(r"10> (.*?) <", translator._engine.heard[0]) == [
        "viele Schoßhunde",
        "at the",
        "das Helpdesk",
        "Apple",
    ]
    assert seeing("", glossary, deaf=True).translate("My dog is here.").text == "My Schoßhund is here."
    assert list(translator._glossary.find("an apple, hotdog")) == []


@pytest.mark.parametrize(
    "text",
    [
        "source,target\nbat,Keule\nterm,Semester\n",
        "bat\tKeule\r\n\r\nterm\tSemester",
        "\ufeffOur words;\nEnglish;FR;DE\nbat;batte;Keule\n;;\ncap;képi;\nterm;;Semester\n",
        "bat = Keule\nterm = Semester\n",
        'term,Semester\n"bat", Keule\n',
    ],
)
def test_glossaries_as_people_save_them(tmp_path, text):
    (tmp_path / "terms.csv").write_bytes(text.encode())
    assert read_glossary(tmp_path / "terms.csv", "de") == {"bat": "Keule", "term": "Semester"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\na,c\n", "already translated"),
        ("a,b\nc\n", "row 2"),
        ("en,fr\na,b\n", "no terms for de"),
        ("", "no terms"),
    ],
)
def test_an_unclear_glossary_is_refused(tmp_path, text, cause):
    (tmp_path / "terms.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_glossary(tmp_path / "terms.csv", "de")


def test_training_pairs_inflect_the_nouns_swapped_into_them(tmp_path):
    (tmp_path / "nouns.txt").write_text(
        "dog | der Hund/Hunde | -\nlion | der Löwe/Löwen | -\ntree | der Baum/Bäume | -\n", "utf-8"
    )
    pairs = [
        ("Ann Lee sees a dog.", "Ann Lee sieht einen Hund."),
        ("I play with dogs.", "Ich spiele mit Hunden."),
    ]
    shares = Shares(swap=0.7, hint=0, word=0, slot=0.2)
    examples, rng = (
        Examples(pairs, "de", Lexicon(tmp_path / "nouns.txt"), str.isascii, shares),
        np.random.default_rng(0),
    )
    made = {examples.make(index, rng) for index in [0, 1] * 200}
    assert made >= {
        ("Ann Lee sees a <extra_id_10> der Löwe <extra_id_11>.", "Ann Lee sieht einen Löwen."),
        ("I play with <extra_id_10> viele Bäume <extra_id_11>.", "Ich spiele mit Bäumen."),
        ("<extra_id_0> sees a <extra_id_10> der Baum <extra_id_11>.", "<extra_id_0> sieht einen Baum."),
    }
    assert all(sorted(SLOT.findall(without_hints(a)[0])) == sorted(SLOT.findall(b)) for a, b in made)
    assert examples.experience.readings == {"dog=Hund": 2}
