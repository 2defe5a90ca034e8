"""Reading and preparing translation corpora."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limner.data import moses
from limner.data.compounds import Splitter, stitch
from limner.data.splits import Layout, find_pictures
from limner.errors import InputError
from limner.nets.pictures import NO_PICTURE, Pictures
from limner.training.stage import Workspace
from limner.training.stages.parallel_text import ParallelText, Prepared

MULTI30K = Path(__file__).parents[2] / "shared/data/multi30k"
COUNTS = {"arbeit": 40, "kleidung": 30, "fußball": 90, "spieler": 80, "fußballspieler": 50, "feld": 70}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def prepare(folder, **settings):
    (out := folder / "out").mkdir(exist_ok=True)
    ParallelText(kind="parallel-text", validation="train", **settings).run(Workspace(folder, out, {}))
    return Prepared.load(out)


def test_moses_tokens_and_the_way_back():
    words = moses.tokenise("A man's „Dog“ | runs, fast!", "en")
    assert " ".join(words) == "a man &apos;s &quot; dog &quot; &#124; runs , fast !"
    assert moses.detokenise(words, "en") == 'a man\'s "dog" | runs, fast!'


@pytest.mark.skipif(not MULTI30K.is_dir(), reason="needs Multi30k")
@pytest.mark.parametrize("lang", ["en", "de"])
def test_tokens_match_moses_own(lang):
    lines = Layout.find(MULTI30K).read("val", None, lang).references
    theirs = (MULTI30K / f"data/task1/tok/val.lc.norm.tok.{lang}").read_text("utf-8").splitlines()
    assert (
        sum(moses.tokenise(own[0], lang) != line.split() for own, line in zip(lines, theirs, strict=True))
        <= 2
    )


def test_capitals_come_back():
    casing = moses.learn_casing(["Ein roter Ball liegt.", "Der Ball ist ein roter."])
    assert (
        moses.recase("ein roter wasserball . ein ball".split(), casing)
        == "Ein roter Wasserball . Ein Ball".split()
    )


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("arbeitskleidung", "arbeit@@ @s@@ kleidung"),
        ("fußball-feld", "fußball@@ @-@@ feld"),
        ("fußballspieler", "fußballspieler"),
        ("feldweg", "feldweg"),
    ],
)
def test_rare_compounds_are_split(word, parts):
    assert Splitter(COUNTS, keep_from=5).split([word]) == parts.split()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*COUNTS, "s", "en", "-", "x"]), min_size=1, max_size=5).map("".join))
)
def test_stitching_undoes_splitting(words):
    assert stitch(Splitter(COUNTS, keep_from=5).split(words)) == words


def test_a_stray_part_becomes_a_word():
    assert stitch(["feld@@", ".", "arbeit@@", "@s@@"]) == ["feld", ".", "arbeits"]


@pytest.mark.parametrize("data", ["", "multi30k", "multi30k/data"])
@pytest.mark.parametrize("split", ["test2016", "test_2016", "test_2016_flickr"])
def test_multi30k_is_found_from_any_of_its_folders(tmp_path, data, split):
    task = tmp_path / "multi30k/data/task1"
    write(task, {"raw/test_2016_flickr.en.gz": "A\n", "raw/test_2016_flickr.de.gz": "B\n"})
    write(task, {"image_splits/test_2016_flickr.txt": "1.jpg\n"})
    layout = Layout.find(tmp_path / data)
    assert vars(layout.read(split, "en", "de")) == {
        "sources": [("A",)],
        "references": [("B",)],
        "pictures": ["1.jpg"],
    }
    assert layout.root == tmp_path / "multi30k"


def test_files_as_people_save_them_line_up(tmp_path):
    write(
        tmp_path, {"train.en": "\ufeffOne\r\n\r\nTwo\u2028too\r\n\r\n\r\n", "train.de": "Eins\n\nZwei\tauch"}
    )
    split = Layout.find(tmp_path).read("train", "en", "de")
    assert (split.sources, split.references) == (
        [("One",), ("",), ("Two too",)],
        [("Eins",), ("",), ("Zwei auch",)],
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"train.en": "a\nb\n", "train.de": "a\n"}, "has 2 lines but .* has 1"),
        ({"train.en": "a\n", "train.de": "a\n", "train.images": "1\n2\n"}, "train.images has 2"),
        ({"trian.en": "a\n", "trian.de": "a\n"}, "did you mean trian"),
        ({"train.en": "", "train.de": ""}, "empty"),
    ],
)
def test_files_that_do_not_line_up_are_refused(tmp_path, files, cause):
    write(tmp_path, files)
    with pytest.raises(InputError, match=cause):
        Layout.find(tmp_path).read("train", "en", "de")


def test_task_2_pairs_filters_and_vocabulary(tmp_path):
    texts = {"1.en": "a b c", "2.en": "a b", "1.de": "x x y", "2.de": "x x x x y y y z z w"}
    write(tmp_path, {f"train.{name}": text for name, text in texts.items()})
    assert [len(prepare(tmp_path, pairs=each).pairs) for each in ("pairwise", "cross-product")] == [2, 4]
    assert len(prepare(tmp_path, pairs="cross-product", lengths=(3, 50), length_ratio=3).pairs) == 1
    segmenter = prepare(tmp_path, target_words=2).segmenter
    assert segmenter.decode(segmenter.encode_target(["y", "z", "x"])) == "Y <unk> x"


def test_pieces_spell_words_that_training_lacked(tmp_path):
    write(
        tmp_path, {"train.en": "the dog runs\nthe cat naps\n", "train.de": "der hund rennt\nd e r h u n t\n"}
    )
    segmenter = prepare(tmp_path, pieces=40).segmenter
    assert segmenter.decode(segmenter.encode_target(["der", "hund", "rennt"])) == "Der hund rennt"
    assert segmenter.source_tokens[: len(segmenter.target_tokens)] == segmenter.target_tokens


def test_namesakes_are_told_apart_or_refused(tmp_path):
    write(tmp_path, {"a/1.png": "", "b/1.png": "", "b/v1.2.webp": ""})
    assert find_pictures(["b/1.jpg", "v1.2", "3.jpg", ""], tmp_path) == [
        tmp_path / "b/1.png",
        tmp_path / "b/v1.2.webp",
        None,
        None,
    ]
    with pytest.raises(InputError, match="could be"):
        find_pictures(["1.jpg"], tmp_path)


@pytest.mark.parametrize(
    ("shape", "regions"), [((2, 6), (1, 6)), ((2, 4, 6), (4, 6)), ((2, 6, 2, 2), (4, 6))]
)
def test_given_features_are_matched_by_their_ids(tmp_path, shape, regions):
    np.save(tmp_path / "val.npy", array := np.random.default_rng(0).normal(size=shape))
    write(tmp_path, {"val.ids": "7.jpg\n8.jpg\n"})
    pictures = Pictures(features="{split}.npy", ids="{split}.ids")
    bank = pictures.open(tmp_path, "val", ["8", "9.jpg", "7.png"])
    assert (bank.rows, bank.regions.shape[1:]) == ([1, NO_PICTURE, 0], regions)
    assert bank.pooled[1].mean() == pytest.approx(array[1].mean(), abs=1e-6)
    write(tmp_path, {"val.ids": "7.jpg\n"})
    with pytest.raises(InputError, match="2 rows"):
        pictures.open(tmp_path, "val", ["7"])
