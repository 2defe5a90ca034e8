import re

import numpy as np
import pytest
import tiny

from limner import Clues, InputError, UsageError
from limner.data import CORPUS
from limner.data.lyrics import read_lyrics
from limner.poetry.clues import Vocabulary
from limner.poetry.phrases import KnownPhrases, save_phrases
from limner.poetry.pieces import Pieces
from limner.poetry.ranking import faults
from limner.poetry.request import Request
from limner.poetry.sounds import sounds
from limner.poetry.verse import VerseRules
from limner.poetry.words import mentions
from limner.poetry.writer import Writer
from limner.runtime.catalogue import poet_files
from limner.runtime.decency import blocked_word
from limner.runtime.tensors import save_tensors
from limner.training.recipe import load_recipe

WORDS = [*tiny.NOUNS, *tiny.VERBS, "shit", "lamps", "rivers", "old", "slow", "blue", "far"]
TOKENIZER = tiny.byte_tokenizer([f" {word} {word.title()}" for word in WORDS] * 9)


class Babbler:
    """Words, line breaks and endings at random: only the rules can make a poem of this."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.usual = np.full(TOKENIZER.get_vocab_size(), -9, np.float32)
        for word in WORDS:
            self.usual[TOKENIZER.encode(f" {word} {word.title()}").ids] = 0
        self.usual[TOKENIZER.encode("\n.</s>").ids] = 2

    def embed(self, tokens):
        return np.array(tokens)

    def start(self, prompt, room):
        return self.step(None, [0])

    def step(self, state, tokens):
        return self.usual + self.rng.normal(size=(len(tokens), len(self.usual))).astype(np.float32) / 2, None

    def select(self, state, rows):
        return None


@pytest.fixture
def known(tmp_path):
    save_phrases(tmp_path / "phrases", ["One two three four,\nfive six seven eight nine."])
    return KnownPhrases(tmp_path / "phrases")


@pytest.mark.parametrize("lines", range(2, 11))
def test_the_rules_hold_whatever_the_model_wants(known, lines):
    brief = Request(lines, including="Zoë", avoid=["lamp", "River"]).brief(Clues(("heron",)), 0)
    for draft in Writer(Babbler(lines), TOKENIZER, 0, known).drafts(brief, 8, seed=lines):
        assert len(draft.text.split("\n")) == lines
        assert re.fullmatch(r"[A-Z][^\d]+\.", draft.text)
        assert not re.search(r"\.\s+[a-z]", draft.text)
        assert "Zoë" in draft.text
        assert "heron" in draft.text.lower()
        assert not re.search(r"\b(lamp|river|shit\b)", draft.text.lower())
        found = re.findall(r"\w+", draft.text.lower())
        triples = list(zip(found, found[1:], found[2:], strict=False))
        assert len(set(triples)) == len(triples)


def test_lines_keep_to_a_width(known):
    for draft in Writer(Babbler(1), TOKENIZER, 0, known).drafts(
        Request(4, width=22).brief(Clues(("heron",)), 0), 8, 1
    ):
        assert [len(line) <= 22 for line in draft.text.split("\n")] == [True] * 4


def test_a_haiku_scans(known):
    two = "heron river window garden apple kettle listens rises rivers".split()
    for draft in Writer(Babbler(2), TOKENIZER, 0, known).drafts(
        Request(form="haiku").brief(Clues(("heron",)), 0), 8, 1
    ):
        lines = [re.findall(r"\w+", line.lower()) for line in draft.text.split("\n")]
        assert [sum(1 + (word in two) for word in line) for line in lines] == [5, 7, 5]


def test_rhymes_go_by_sound():
    assert {"white", "night", "kite"} <= set(sounds().rhymes("light"))
    assert not {"light", "sunlight", "eight"} & set(sounds().rhymes("light"))
    assert "move" not in sounds().rhymes("love")
    assert sounds().rhymes("wind") == []  # it is said in two ways
    assert [sounds().syllables(word) for word in ("quiet", "bridge's", "walked", "zzq")] == [2, 2, 1, None]


def test_the_subject_is_not_likened_to_itself():
    rules = VerseRules(Pieces(TOKENIZER), 0, Request(2).brief(Clues(("heron",)), 0), 1)
    written, (heron, stone) = TOKENIZER.encode(" Slow as a").ids, TOKENIZER.encode(" heron stone").ids
    assert rules.allows(written, stone)
    assert not rules.allows(written, heron)


def test_an_avoided_word_is_stopped_at_its_start_and_never_misspelt():
    rules = VerseRules(Pieces(TOKENIZER), 0, Request(2, avoid="lamplit").brief(Clues(("heron",)), 0), 1)
    written, (first, *middle, last) = TOKENIZER.encode(" The").ids, TOKENIZER.encode(" lamplit").ids
    assert not rules.allows(written, first)
    assert rules.allows([*written, first, *middle], last)


def test_drafts_that_the_writer_doubts_give_way_to_those_it_does_not(known):
    stop, flaw = TOKENIZER.encode(".#").ids

    class Doubter(Babbler):
        def step(self, state, tokens):
            logits, _ = super().step(state, tokens)
            logits[:, flaw] = np.where(np.array(tokens) == stop, 4, -20)
            return logits, None

    def stops_within(decoder):
        writer, brief = Writer(decoder, TOKENIZER, 0, known), Request(2).brief(Clues(("heron",)), 0)
        return sum(".\n" in draft.text for seed in range(8) for draft in writer.drafts(brief, 8, seed))

    assert stops_within(Doubter(0)) == 0 < stops_within(Babbler(0))


def test_copied_poems_are_never_returned():
    class Everything:
        def found_in(self, text):
            return True

    with pytest.raises(InputError, match="no poem"):
        Writer(Babbler(0), TOKENIZER, 0, Everything()).drafts(Request(2).brief(Clues(("heron",)), 0), 2, 0)


def test_eight_words_count_as_copied_and_seven_do_not(known):
    assert known.found_in("Oh, TWO three\nfour five; six seven eight nine ten")
    assert not known.found_in("Oh, three four five six seven eight nine ten")
    assert not known.found_in("")


def test_the_shipped_hashes_cover_the_shipped_poems():
    known = KnownPhrases(poet_files()["phrases.safetensors"])
    names = load_recipe("poet")["phrases"].poems
    poems = [lyric.poem for lyric in read_lyrics(CORPUS / name.removeprefix("limner:") for name in names)]
    assert len(poems) > 5000
    assert all(known.found_in(poem) for poem in poems if len(poem.split()) >= 8)


@pytest.mark.parametrize(
    ("avoid", "caught", "spared"),
    [
        ("sun", "Sun suns sunlight sun's", "season"),
        ("leaves", "leaf leaves", "lean"),
        ("leaf", "leaf leaves", "lean"),
        ("berry", "berries strawberry", "beer"),
        ("light", "moonlight lighting", "lit"),
        ("rose", "roses", "roster"),
        ("dance", "dancing danced", "danger"),
        ("the", "the", "there"),
    ],
)
def test_avoiding_takes_inflections_and_compounds(avoid, caught, spared):
    pattern = Request(avoid=avoid).brief(Clues(("x",)), 0).avoided
    assert all(pattern.search(word) for word in caught.split())
    assert not pattern.search(spared)


def test_the_users_wishes_outrank_the_picture():
    seen = Clues(("dog", "ball"), "sunset", "calm")
    brief = Request(mood="Sad", avoid="dog,sun", including=["sunday"]).brief(seen, 0)
    assert (brief.prompt, brief.subject) == ("Poem about ball; sad; with sunday:\n", "ball")
    assert not brief.avoided.search("Sunday")
    brief = Request(about="Oma’s garden").brief(seen, 0)
    assert brief.prompt == 'Poem about "Oma\'s garden", dog; in sunset; calm:\n'
    assert brief.required == ("Oma", "garden")


@pytest.mark.parametrize(
    "options",
    [
        {"lines": 1},
        {"lines": 11},
        {"about": " "},
        {"about": "x" * 99},
        {"including": "shit"},
        {"including": list("abcdef")},
        {"including": "roses", "avoid": "rose"},
    ],
)
def test_impossible_requests_are_usage_errors(options):
    with pytest.raises(UsageError):
        Request(**options)


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("wolf", "wolves"),
        ("daisy", "daisies"),
        ("box", "boxes"),
        ("glass", "glasses"),
        ("horse", "horses"),
        ("wave", "waves"),
        ("bus", "buses"),
        ("sky", "skies"),
    ],
)
def test_a_subject_is_named_in_either_number(one, many):
    assert mentions(f"The {many} wait.", one)
    assert mentions(f"A {one}'s shadow", many)
    assert not mentions(f"The {many} wait.", one, exactly=True)


def test_blocked_words_are_whole_words():
    assert blocked_word("What BULLSHIT.") == "BULLSHIT"
    assert not blocked_word(
        "Uncle Dick passes a cockatoo, a raccoon and spices in Scunthorpe, with a shiitake."
    )


def test_an_empty_simile_is_a_fault():
    assert (
        faults("The waterfall rises like a white waterfall.")
        > faults("The waterfall rises like a veil.")
        == 0
    )


@pytest.mark.parametrize(
    ("picture", "objects"),
    [
        ({"heron": 1}, ("heron",)),
        ({"heron": 1, "egret": 1}, ("bird",)),
        ({"heron": 1, "boat": 0.995}, ("heron", "boat")),
        ({"heron": 1, "dog": 0.995}, ("heron",)),
        ({"heron": 1, "sky": 1.05}, ("heron",)),  # the sky scores well on any picture
    ],
)
def test_clues_are_as_specific_as_the_picture_allows(tmp_path, picture, objects):
    rows = [("bird", "bird", "animal"), ("heron", "bird", "animal"), ("egret", "bird", "animal")]
    rows += [("dog", "dog", "animal"), ("boat", "boat", "vehicle"), ("sky", "sky", "sky")]
    axes = np.eye(6, dtype=np.float32)
    tensors = {"objects": axes, "objects.bias": axes[5] / 2, "scenes": axes * 0, "scenes.bias": axes[0] * 0}
    tensors |= {"moods": axes[1:2], "moods.bias": np.zeros(1, np.float32)}
    save_tensors(tmp_path / "clues", tensors, {"objects": rows, "scenes": list("abcdef"), "moods": ["calm"]})
    vector = np.float32([picture.get(word, 0) for word, _, _ in rows])
    assert Vocabulary(tmp_path / "clues").clues(vector) == Clues(objects, None, "calm")


def test_a_learnt_couplet_is_decoded_as_it_was_taught():
    from limner.poetry.rhymes_first import RhymesFirst
    from limner.training.lessons import encode_poem

    lines = ["The heron stands alone in morning light,", "and lifts her wings to take a quiet flight."]
    rhymes = " light flight night bright sight white kite height stone"
    pieces = Pieces(tokenizer := tiny.byte_tokenizer([f" {' '.join(lines)}{rhymes}"] * 9))
    brief = Request(form="couplet").brief(Clues(("heron",)), 0, ["couplet"])
    rules = RhymesFirst(VerseRules(pieces, 0, brief, 1), pieces, brief)
    tokens, labels = encode_poem(tokenizer, brief.prompt, lines, 0, ["light", "flight"])
    opening = len(rules.opening())
    assert (tokens[:opening], brief.prompt.split()[0]) == (rules.opening(), "Couplet")
    for place in range(opening, len(tokens)):
        so_far, token = tokens[opening:place], tokens[place]
        assert rules.given(so_far) == (token if labels[place] < 0 else None)
        assert labels[place] < 0 or rules.allows(so_far, token)
    assert rules.text(tokens[opening:-1]) == "\n".join(lines)
    assert not rules.allows(pieces.encode(" light"), *pieces.encode(" stone"))
    assert Request(form="couplet").brief(Clues(("heron",)), 0).prompt.startswith("Poem")
