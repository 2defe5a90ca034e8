from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from limner import InputError, Translator, UsageError
from limner.translation.experience import Experience
from limner.translation.names import read_names
from limner.translation.sentences import split_at_pause, split_sentences
from limner.translation.soundness import is_sound
from limner.translation.spans import MARK, Protected
from limner.translation.spelling import spell_out


class Shouter:
    """Translates into capitals, and fails on anything longer than its limit."""

    codec = SimpleNamespace(can_spell=str.isascii)
    source, target, follows_hints, experience = "en", "de", False, Experience()

    def __init__(self, limit):
        self.limit = limit

    def translate(self, sentences, beam, quick):
        return [[each.upper()] if len(each) <= self.limit else [] for each in sentences]


def shouting(limit=999):
    translator = Translator("de")
    translator._engine = Shouter(limit)
    return translator


@pytest.mark.parametrize(
    "sentences",
    [
        ["A dog runs. ", "Does it? ", "Yes!"],
        ["Dr. Ames and J. R. Lee, e.g. at No. 5 in St. Ives."],
        ["It costs 3.50 or 4. ", "So do I. ", "We pay."],
        ['"Stop!" he said. ', 'It says "Go." ', "We go."],
        ["the dog runs. ", "the cat sleeps.", "A bird sings"],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


def test_a_long_sentence_is_cut_between_clauses():
    assert (
        split_at_pause("A tall, thin man walks, while a dog barks at him.")[1] == "while a dog barks at him."
    )


@pytest.mark.parametrize(
    "span",
    [
        "https://example.org/a-b?c=d",
        "me@example.org",
        "@some_one",
        "#sea",
        "€4.50",
        "{name}",
        "%s",
        "<b>",
        "👩‍👩‍👧 🌊",
        "Łódź",
        "IMG_12.jpg",
        "<extra_id_0>",
        "\U000f0001",
        "Rose Baker",
        "Salt Lake City",
        "28 7/8 x 36 in. (73.2 × 93 cm)",
        "inv. no. 1963.10.94a",
        "© 2021 Hazel Wood, CC BY-SA 4.0",
        "AP Photo/Jack Fisher",
        "Photo: Dawn Reed",
    ],
)
def test_spans_come_through_as_typed(span):
    assert shouting().translate(f"see {span}, then rest.").text == f"SEE {span}, THEN REST."


def test_kept_terms():
    assert (
        shouting().translate("a red Bull by the bull ring", keep=["red bull"]).text
        == "A red Bull BY THE BULL RING"
    )


@pytest.mark.parametrize(
    ("sentence", "names", "plain"),
    [
        ("Mark Hunter walks along Baker Street with Daisy.", ["Mark Hunter", "Baker Street", "Daisy"], None),
        ("Daisy chases a ball in Venice on Monday.", ["Daisy"], None),
        (
            "Portrait of President Lily Green at the Museum of Modern Art, sitting",
            ["Lily Green", "Museum of Modern Art"],
            None,
        ),
        ("Summer is here, said Dr. Bell.", ["Bell"], None),
        ("Two Asian girls with a German Shepherd and a Red ball.", [], None),
        ("Sunset Over Lake Tahoe", ["Lake Tahoe"], "Sunset over Lake Tahoe"),
        ("Rose Garden In The Rain", [], "Rose garden in the rain"),
        ("JOHN SMITH'S DOG IS SLEEPING", ["JOHN SMITH"], "JOHN SMITH's dog is sleeping"),
        ("It is VERY cold in the USA.", [], "It is very cold in the USA."),
    ],
)
def test_names_are_told_from_other_capitals(sentence, names, plain):
    text, spans = read_names(sentence)
    assert ([sentence[slice(*span)] for span in spans], text) == (names, plain or sentence)


PIECES = st.sampled_from(
    [*"ab .,!?\n\t;-(){}\"'*|12é🌊", " and ", "Dr. ", "#x", "www.x.org", " Ann Lee", "3x4"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.lists(PIECES, max_size=40).map("".join), max_size=3), st.integers(0, 30))
def test_nothing_is_lost_or_reordered_however_often_the_model_fails(texts, limit):
    together = [each.text for each in shouting(limit).translate(texts)]
    assert [text.lower() for text in together] == [text.lower() for text in texts]
    assert together == [shouting(limit).translate(text).text for text in texts]


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["M"])))
def test_every_mark_stands_for_its_own_span(text):
    line = Protected(text, str.isascii)
    marks = MARK.findall(line.text)
    assert len(set(marks)) == len(marks)
    assert MARK.findall(line.restore(line.text)) == MARK.findall(text)


@pytest.mark.parametrize(
    ("translation", "sound"),
    [
        ("Ein Mann verkauft 1.200 Äpfel an \U000f0000.", True),
        ("Ein Mann verkauft 1.300 Äpfel an \U000f0000.", False),
        ("Ein Mann verkauft 1.200 Äpfel an jemanden.", False),
        ("Ein Mann verkauft 1.200 <unk>pfel an \U000f0000.", False),
        ("1.200 \U000f0000.", False),
        ("Ein Mann an an an an an an 1.200 \U000f0000.", False),
    ],
)
def test_unsound_translations_are_recognised(translation, sound):
    assert is_sound("A man sells 1,200 apples to \U000f0000.", translation) is sound


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Ältere Ärzte aus Österreich öffnen Öl, Öfen, Äste und Äpfel in der Öffentlichkeit."),
        ("fr", "À Noël, sa sœur naïve a l'œil sur le maïs du canoë. Ça va."),
    ],
)
def test_missing_letters_are_restored(language, text):
    assert spell_out(text.translate(dict.fromkeys(map(ord, "ÄÖÀÇœïë"), "<unk>")), language) == text


def test_french_does_not_elide_before_a_slot():
    assert spell_out("Photo d'\U000f0000 près d'un lac", "fr") == "Photo de \U000f0000 près d'un lac"


def test_refusals():
    with pytest.raises(UsageError, match="de, fr"):
        Translator("xx")
    with pytest.raises(UsageError, match="cannot use an image"):
        shouting().translate("A bat.", image=Image.new("RGB", (9, 9)))
    with pytest.raises(InputError, match=r"bat\.jpg"):
        shouting().translate("A bat.", image="bat.jpg")
    with pytest.raises(UsageError, match="2 images for 1"):
        shouting().translate(["A bat."], image=[None, None])
    with pytest.raises(InputError, match="50,000"):
        shouting().translate("a " * 30_000)


@pytest.mark.parametrize(
    ("source", "translation", "sound"),
    [
        ("3 dogs on 5 May", "Drei Hunde am 5. Mai", True),
        ("3 dogs on 5 May", "Drei Hunde am 6. Mai", False),
        ("It is 12.40 at 9:30 pm", "Es ist 12,40 um 21.30 Uhr", True),
        ("Born in 1921", "Geboren 19211", False),
        ("A small dog runs along the beach.", "一只小狗沿着海滩奔跑。", True),
    ],
)
def test_numbers_may_change_their_form_but_not_their_value(source, translation, sound):
    assert is_sound(source, translation) is sound


def test_a_word_that_fails_is_reported():
    assert shouting(5).translate("a sesquipedalian word").untranslated == ("sesquipedalian",)
