"""The shipped weights on their real bases: `pytest -m builtin`."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import limner
from limner.poetry.sounds import sounds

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


@pytest.mark.parametrize(("form", "lines"), [("haiku", 3), ("couplet", 2), ("quatrain", 4)])
def test_forms(poet, form, lines):
    found = [
        re.findall(r"[a-z']+", line) for line in poet.write(CAT, form=form, seed=3).text.lower().split("\n")
    ]
    assert len(found) == lines
    if form == "haiku":
        assert [sum(map(sounds().syllables, line)) for line in found] == [5, 7, 5]
    else:
        assert found[-1][-1] in sounds().rhymes(found[lines // 2 - 1][-1])


def test_the_poetry_camera_prints_short_lines(tmp_path):
    script = CAT.with_name("poetry_camera.py")
    options = ["--camera", shlex.join(["cat", str(CAT)]), "--printer", tmp_path / "printer"]
    subprocess.run([sys.executable, script, *options], input=b"\n", check=True)
    lines = re.fullmatch(rb"\x1b@(.+?)\n+\x1dV\x01", (tmp_path / "printer").read_bytes(), re.DOTALL)[1].split(
        b"\n"
    )
    assert len(lines) >= 4
    assert max(map(len, lines)) <= 32


def test_a_chart_is_called_one():
    chart = Image.new("RGB", (600, 400), "white")
    draw = ImageDraw.Draw(chart)
    draw.line([40, 20, 40, 360, 580, 360], "black", 2)
    for place, height in enumerate((120, 250, 180, 310)):
        draw.rectangle([80 + 120 * place, 360 - height, 160 + 120 * place, 360], "teal")
    assert re.search("chart|graph", limner.Describer().describe(chart).text)


def test_a_description_from_several_follows_the_photo():
    sources = ["A red bus waits at a stop.", "A tabby cat with green eyes."]
    assert "katze mit grünen augen" in limner.Describer().describe(CAT, "de", sources=sources).text.lower()


def test_the_picture_chooses_the_sense():
    letters = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(letters).text((20, 20), "Aa", "black", font_size=200)
    translator = limner.Translator("de")
    assert "den Buchstaben" in translator.translate("Look at the letter!", letters).text
    assert (
        translator.translate("Look at the letter!", CAT).text
        == translator.translate("Look at the letter!").text
    )
    assert "Brief" in translator.translate("The postman put the letter in an envelope.", letters).text


def test_a_glossary_term_is_inflected():
    translator = limner.Translator("de", glossary={"dog": "die Töle", "bench": "das Sitzmöbel"})
    assert (
        translator.translate("A small dog sleeps on a bench.").text
        == "Eine kleine Töle schläft auf einem Sitzmöbel."
    )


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
        ("de", "Rose Baker gave the hedgehogs a saucer.", ["Rose Baker", "den Igeln", "eine Untertasse"]),
        (
            "fr",
            "Mark Hunter at Baker Street, 24 × 36 cm. © Dawn Reed",
            ["Mark Hunter", "Baker Street", "24 × 36 cm", "© Dawn Reed"],
        ),
        ("fr", "My sister is eating an egg.", ["sœur", "œuf"]),
    ],
)
def test_translations(to, source, expected):
    text = limner.Translator(to).translate(source).text
    assert [part for part in expected if part not in text] == []
