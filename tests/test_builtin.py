"""The shipped weights on their real bases: `pytest -m builtin`."""

import json
import re
from pathlib import Path

import pytest

import limner

pytestmark = pytest.mark.builtin
CAT = Path(__file__).parents[1] / "examples/cat.jpg"
COFFEE = CAT.with_name("coffee.jpg")


@pytest.fixture(scope="module")
def poet():
    return limner.Poet()


@pytest.mark.parametrize(("photo", "subject"), [(CAT, "cat|tabby"), (COFFEE, "coffee|espresso")])
def test_a_poem_names_its_subject_and_ends(poet, photo, subject):
    text = poet.write(photo, seed=1).text
    assert re.search(subject, text.lower())
    assert re.fullmatch(r"[A-Z].+(\n.+){3,5}[.?!]", text)


@pytest.mark.parametrize("lines", [2, 7, 10])
def test_options(poet, lines):
    poem = poet.write(
        COFFEE, lines=lines, about="Oma's kitchen", including="rain", avoid="cup", mood="sad", seed=2
    )
    assert len(poem.text.splitlines()) == lines
    assert all(word in poem.text.lower() for word in ("oma", "kitchen", "rain"))
    assert "cup" not in poem.text.lower()
    assert poem.clues.mood == "sad"


def test_a_description_in_three_languages(command):
    done = command("describe", CAT, "--lang", "en,de,fr", "--json")
    texts = {record["lang"]: record["text"] for record in map(json.loads, done.stdout.splitlines())}
    for lang, word in {"en": "cat", "de": "katze", "fr": "chat"}.items():
        assert word in texts[lang].lower()
        assert re.fullmatch(r"[A-Z][^.\n]+\.", texts[lang])


@pytest.mark.parametrize(
    ("to", "source", "expected"),
    [
        ("de", "Two girls are eating apples. Where is my dog?", ["Mädchen", "Äpfel", "mein Hund?"]),
        ("de", "A horse in Győr 🐴, seen by @pia_k in 2019", ["Pferd", "Győr 🐴", "@pia_k", "2019"]),
        ("de", "A WOMAN IS READING A BOOK", ["Frau", "Buch"]),
        ("fr", "My sister is eating an egg.", ["sœur", "œuf"]),
    ],
)
def test_translations(to, source, expected):
    text = limner.Translator(to).translate(source).text
    assert [part for part in expected if part not in text] == []
