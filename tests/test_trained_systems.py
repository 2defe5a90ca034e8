"""The paper's recipes at toy size: trained, used and measured as a researcher would."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import made_up
import numpy as np
import pytest
import sacrebleu
from made_up import SMALL, quick

import limner
from limner.cli.main import main
from limner.evaluation.metrics import METRICS, Texts, paired_p
from limner.runtime import runs
from limner.runtime.tensors import load_tensors
from limner.training.recipe import BUILT_IN, load_recipe
from limner.training.runner import train

EXAMPLES = Path(__file__).parents[1] / "examples"
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs Java")


class Lab:
    def __init__(self, folder):
        self.folder, self.data = folder, made_up.corpus(folder / "data")
        self.backbone = f"backbone={made_up.resnet(folder / 'resnet')}"
        self.recipes = {
            "cgru": ("cgru", *quick("model", 8)),
            "seed-2": ("cgru", *quick("model", 1), "seed=2"),
            "seed-3": ("cgru", *quick("model", 1), "seed=3"),
            "masked": (
                "cgru-masked",
                *quick("text", 8),
                *quick("model", 14),
                f"model.pictures.{self.backbone}",
            ),
            "captioner": ("captioner", "target=de", *quick("model", 10), f"model.pictures.{self.backbone}"),
        }

    def train(self, name, recipe, *settings, reuse=()):
        train(load_recipe(recipe, settings), self.data, self.folder / name, reuse)
        return self.folder / name

    def __getitem__(self, name):
        recipe, *settings = self.recipes[name]
        return self.train(name, recipe, *SMALL, *settings, reuse=[self["cgru"]] if name == "masked" else [])

    def picture(self, colour):
        return self.data / "images" / f"{colour}0.png"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return call


@pytest.fixture
def evaluate(run, lab):
    def call(*arguments):
        printed = run("evaluate", *arguments, "--data", lab.data, "--split", "test", "--json")
        return list(map(json.loads, printed.splitlines()))

    return call


def test_a_run_translates_line_for_line(lab, run, tmp_path):
    (tmp_path / "in.txt").write_text("A red cat sleeps here.  A blue cow eats today.\n\n 42 \n")
    printed = run("translate", "--model", lab["cgru"], "--input", tmp_path / "in.txt")
    assert printed == "Eine rote Katze schläft hier.  Eine blaue Kuh frisst heute.\n\n 42 \n"


def test_nbest_lists_and_forced_scores_agree(lab):
    translator, source = (
        limner.Translator(model=[lab["cgru"], lab["seed-2"]], nbest=4),
        "A green duck waits outside.",
    )
    nbest = translator.translate(source).nbest
    assert nbest[0].text == "Eine grüne Ente wartet draußen."
    assert len({each.text for each in nbest}) == 4
    right, wrong = translator.score([source] * 2, [nbest[0].text, "Eine rote Ente wartet draußen."])
    assert wrong < right == pytest.approx(nbest[0].score * 7, rel=0.1)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("cgru", "translate cat --to fr", "into de, not fr"),
        ("cgru", "translate cat --keep cat", "cannot keep"),
        ("cgru", "translate cat --image PICTURE", "only the text"),
        ("cgru", "describe PICTURE", "--from"),
        ("captioner", "translate cat", "does not translate"),
        ("captioner", "describe PICTURE --lang en", "in de, not en"),
        ("captioner", "describe PICTURE --from cat", "picture alone"),
        ("cgru", "poem PICTURE", "not a run that writes poems"),
    ],
)
def test_what_a_run_cannot_do_is_wrong_usage(lab, run, name, arguments, cause):
    arguments = arguments.replace("PICTURE", str(lab.picture("red"))).split()
    assert cause in run(*arguments, "--model", lab[name], status=2)


def test_with_the_colour_masked_only_the_right_picture_supplies_it(lab, evaluate, tmp_path):
    text, masked = evaluate(
        lab["cgru"], lab["masked"], "--metrics", "bleu", "--save", tmp_path, "--plots", tmp_path
    )
    assert masked["pictured"]["lines"] == 75
    assert masked["pictured"]["right"] > masked["pictured"]["wrong-picture"]
    assert masked["pictured"]["p"] < 0.05
    assert text["pictured"]["no-picture"] == pytest.approx(100)
    (again,) = evaluate(tmp_path / "masked/test.de", "--metrics", "bleu")
    assert (again["scores"], again["pictured"]) == (masked["scores"], masked["pictured"])
    assert {"curves.png", "line-2-words.png", "line-2-picture.png"} <= {
        p.name for p in (tmp_path / "masked").iterdir()
    }
    translator = limner.Translator(model=lab["masked"])
    assert "blaue" in translator.translate("A red cat sleeps here.", lab.picture("blue")).text


def test_a_finished_stage_is_taken_from_another_run(lab):
    text, model = runs.stages(lab["masked"])["text"], runs.stages(lab["cgru"])["model"]
    assert (text / "done.json").stat().st_mtime > (model / "done.json").stat().st_mtime
    assert (text / runs.NETWORK).stat().st_mtime == (model / runs.NETWORK).stat().st_mtime


def test_describing_from_the_picture_or_from_descriptions(lab, run, evaluate):
    assert run("describe", lab.picture("green"), "--model", lab["captioner"]).startswith("Eine grüne ")
    sources = ["A blue goat runs here.", "A blue goat runs here, xyzzy."]
    described = limner.Describer(lab["cgru"]).describe(lab.picture("red"), sources=sources)
    assert (described.text, described.lang) == ("Eine blaue Ziege rennt hier.", "de")
    assert evaluate(lab["captioner"], "--metrics", "bleu-1")[0]["lines"] == 75


def test_runs_that_differ_only_in_seed_are_grouped(lab, evaluate):
    *rows, group = evaluate(lab["seed-2"], lab["cgru"], lab["seed-3"], "--metrics", "chrf", "--ensemble")
    scores = [rows[0]["scores"]["chrf"], rows[2]["scores"]["chrf"]]
    assert rows[3]["system"] == "ensemble"
    assert group["seeds"] == [str(lab["seed-2"]), str(lab["seed-3"])]
    assert (group["mean"]["chrf"], group["deviation"]["chrf"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )


def test_files_are_scored_as_sacrebleu_does_and_must_be_whole(lab, run, evaluate, tmp_path):
    references = (lab.data / "test.de").read_text("utf-8").splitlines()
    outputs = [line.replace("rote", "Blaue").upper() for line in references]
    (tmp_path / "out.de").write_text("\ufeff" + "\r\n".join(outputs) + "\r\n\r\n", "utf-8")
    (row,) = evaluate(tmp_path / "out.de", "--metrics", "bleu")
    assert row["scores"]["bleu"] == sacrebleu.corpus_bleu(outputs, [references], lowercase=True).score
    assert "case:lc" in row["signatures"]["bleu"]
    (tmp_path / "out.de").write_text("\n".join(outputs[1:]), "utf-8")
    assert "99 lines" in run("evaluate", tmp_path / "out.de", "--data", lab.data, "--split", "test", status=1)


def test_a_recipe_of_ones_own_beside_a_file_says_nothing_of_it(lab, evaluate, tmp_path):
    (tmp_path / "recipe.toml").write_text('extends = "cgru"\ntarget = "fr"\n')
    (row,) = evaluate(shutil.copy(lab.data / "test.de", tmp_path), "--metrics", "bleu")
    assert row["scores"]["bleu"] == pytest.approx(100)


def test_pictured_lines_are_found_in_the_folder_that_the_recipe_names(lab, run, tmp_path):
    data = shutil.copytree(lab.data, tmp_path / "data")
    (data / "images").rename(data / "photos")
    (data / "recipe.toml").write_text('[model]\nkind = "seq2seq"\npictures.folder = "photos"\n')
    arguments = data / "test.de", "--data", data, "--split", "test", "--metrics", "bleu", "--pictured"
    assert "75 lines of test" in run("evaluate", *arguments)


def test_without_java_meteor_is_named_and_never_zero(lab, run, evaluate, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert set(evaluate(lab.data / "test.de")[0]["scores"]) == {"bleu", "bleu-tok", "chrf", "cider"}
    arguments = lab.data / "test.de", "--data", lab.data, "--split", "test", "--metrics", "meteor"
    assert "needs Java" in run("evaluate", *arguments, status=1)


@needs_java
def test_meteor_normalises_only_when_asked():
    texts = Texts(["Ein Hund rennt, schnell."], [["Eine Katze", "ein Hund rennt , schnell ."]], "de")
    plain, normalised = METRICS["meteor"](texts), METRICS["meteor-norm"](texts)
    assert plain.value < normalised.value == pytest.approx(100)
    assert "-de-no_norm-" in plain.signature


def test_significance_counts_the_lines_that_differ():
    references = [[f"a b c d {line}"] for line in range(30)]
    right = [own[0] for own in references]
    for changed in (0, 1, 3, 12):
        worse = [text.replace("c", "x") for text in right[:changed]] + right[changed:]
        assert paired_p(Texts(right, references, "en"), worse) == pytest.approx(
            min(1, 2 / 2**changed), abs=0.02
        )


def test_a_fusion_of_ones_own_is_imported_only_with_consent(lab, run, evaluate, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    settings = (
        *quick("model", 14),
        "model.fusion=film_fusion:Film",
        f"model.pictures.{lab.backbone}",
        "mask=true",
    )
    own = lab.train("film", "cgru", *SMALL, *settings)
    del sys.modules["film_fusion"]
    arguments = "translate", "A red cat sleeps here.", "--image", lab.picture("green"), "--model", own
    assert "--trust-code" in run(*arguments, status=2)
    assert "film_fusion" not in sys.modules
    assert "grüne" in run(*arguments, "--trust-code")
    assert evaluate(own, "--trust-code", "--metrics", "bleu")[0]["pictured"]["p"] < 0.05


@pytest.mark.parametrize(
    ("folder", "cause"), [("nowhere", "no folder"), ("../resnet", "such as .*jpg, is in .*resnet")]
)
def test_a_multimodal_recipe_without_pictures_is_refused(lab, tmp_path, folder, cause):
    recipe = load_recipe("cgru-multimodal", [f"model.pictures.folder={folder}", "text.loop.steps=1"])
    with pytest.raises(limner.InputError, match=cause):
        train(recipe, lab.data, tmp_path)


@pytest.mark.parametrize(
    "name", [name for name in BUILT_IN if re.match("(cgru|task2|captioner|transformer).*-paper", name)]
)
def test_the_papers_settings_train(lab, tmp_path, name):
    settings = (
        "embedding=8",
        "hidden=8",
        "model.loop.steps=3",
        "beam=2",
        "validation_beam=1",
        "model.loop.validate_every=3",
    )
    train(load_recipe(name, [*settings, f"model.pictures.{lab.backbone}", "target=de"]), lab.data, tmp_path)
    (row,) = map(json.loads, (runs.stages(tmp_path)["model"] / "metrics.jsonl").read_text().splitlines())
    assert row["network_loss"] > 0


def test_two_processes_match_one(lab, tmp_path):
    settings = [
        *SMALL,
        *quick("model", 1, 0.001),
        "fusion=shared",
        f"model.pictures.{lab.backbone}",
        "beam=1",
    ]
    settings += ["model.optimiser={method='adadelta', rate=1}"]  # Adam would magnify rounding
    (tmp_path / "still.py").write_text(
        "import sys, torch\nfrom limner.nets import dropout, hardware\nfrom limner.cli.main import main\n"
        "hardware.compute_dtype = lambda _: torch.float32\ndropout.ByteDropout.forward = lambda _, x: x\n"
        "sys.exit(main())"
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    for name, launcher in (("one", []), ("two", torchrun)):
        arguments = [
            "train",
            "cgru",
            "--data",
            lab.data,
            "--out",
            tmp_path / name,
            *(f"--set={each}" for each in settings),
        ]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
        subprocess.run(
            [sys.executable, *launcher, tmp_path / "still.py", *arguments], check=True, env=environment
        )
    one, two = (load_tensors(runs.products(tmp_path / name)[runs.NETWORK])[0] for name in ("one", "two"))
    assert np.abs(one["readout.bias"]).max() > 0
    for name in one:
        np.testing.assert_allclose(two[name], one[name], atol=1e-5)


def test_the_probe_labels_by_captions_and_scores_every_block(lab, tmp_path):
    scenes = "probe.scenes={" + ", ".join(f"{colour}=['{colour}']" for colour in made_up.COLOURS) + "}"
    stage = train(
        load_recipe("layer-probe", [lab.backbone, scenes, "probe.optimiser.rate=0.05"]), lab.data, tmp_path
    )["probe"]
    record = json.loads((stage / "probe.json").read_text())
    assert record["accuracy"] == dict.fromkeys(["res2a", "res3a", "res4a", "res4b", "res5a"], 100)
    assert record["commonest"] < 60


def test_the_backbone_gives_transformers_own_features(lab):
    import torch
    from PIL import Image
    from transformers import ResNetModel

    from limner.nets.backbones import Backbone

    backbone, image = Backbone(str(lab.folder / "resnet")), Image.effect_noise((50, 40), 80).convert("RGB")
    theirs = ResNetModel.from_pretrained(lab.folder / "resnet")(
        backbone.pixels([image]).float(), output_hidden_states=True
    )
    regions, pooled = backbone([image])
    assert regions.shape == (1, 196, 16)
    torch.testing.assert_close(
        regions[0, 15].float(), theirs.hidden_states[3][0, :, 1, 1], atol=0.1, rtol=0.05
    )
    torch.testing.assert_close(pooled.float(), theirs.pooler_output.flatten(1), atol=0.1, rtol=0.05)


PHRASE = "iterations=2", "restarts=2"


def test_the_phrase_system_translates_and_passes_new_words_through(lab, run):
    model = lab.train("phrase", "phrase", *PHRASE)
    assert (
        run("translate", "A red Zorblat sleeps here.", "--model", model)
        == "Eine rote Zorblat schläft hier.\n"
    )
    lines = [
        line.split(" ||| ")
        for line in run("translate", "A red cat.", "--model", model, "--nbest", 3).splitlines()
    ]
    assert len({text for _, text, _, _ in lines}) == 3
    assert lines[0][2].startswith("TranslationModel0= ")
    assert [float(each[3]) for each in lines] == sorted((float(each[3]) for each in lines), reverse=True)


@needs_java
def test_tuning_on_meteor(lab):
    stage = runs.stages(
        lab.train("meteor", "phrase", "iterations=1", "restarts=1", "nbest=5", "metric=meteor")
    )["tuning"]
    assert json.loads((stage / "metrics.jsonl").read_text())["meteor"] > 90


def test_reranking_reorders_only_the_decoders_own_list(lab, evaluate):
    models = ("nmt", "source-cslm", "image-cslm", "rnnlm")
    settings = *PHRASE, *SMALL, "size=20", "margin=999", *(each for name in models for each in quick(name, 8))
    settings += (f"image-cslm.pictures.{lab.backbone}",)
    base = lab.train("phrase", "phrase", *PHRASE)
    four = lab.train("four", "phrase-rerank", *settings, reuse=[base, lab["cgru"]])
    three = lab.train("three", "phrase-rerank", *settings, "without=['image-cslm']", reuse=[four])
    source = "A blue mouse eats outside."
    own = limner.Translator(model=base, nbest=20).translate(source).nbest
    reranked = limner.Translator(model=four, nbest=20).translate(source, lab.picture("blue")).nbest
    assert {each.text for each in reranked} == {each.text for each in own}
    assert all(f"{name}= -" in reranked[0].features for name in models)
    rows = evaluate(three, four, "--metrics", "bleu")
    assert [row["scores"]["bleu"] for row in rows] == pytest.approx([100, 100])
    assert ["right" in row["pictured"] for row in rows] == [False, True]
