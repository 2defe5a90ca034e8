"""The poet trained by its critics, on tiny models."""

import json
import random

import numpy as np
import pytest
import tiny
import torch
from PIL import Image

from limner import Clues, Matcher, Poet
from limner.nets.adapters import merge_adapter
from limner.nets.causal import load_causal
from limner.nets.poem_critics import PoemCritics
from limner.nets.rounding import BLOCK, rounded
from limner.poetry.coupling import Coupling
from limner.poetry.pieces import Pieces
from limner.poetry.ranking import signs
from limner.poetry.soundness import Verdicts
from limner.runtime import catalogue, runs
from limner.runtime.encoders import Critics
from limner.runtime.onnx_decoder import OnnxDecoder
from limner.runtime.store import prepare
from limner.runtime.tensors import load_tensors
from limner.training.drafting import load_writer
from limner.training.recipe import load_recipe
from limner.training.runner import train
from limner.training.spoiling import faulty

COLOURS = {"red": "apple", "green": "garden", "blue": "river"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home, rng = tmp_path_factory.mktemp("critics"), random.Random(0)
    marked = [f"Poem about {noun}:\n1 The {noun} waits#" for noun in tiny.NOUNS] * 8  # a real base knows it
    llama, siglip = tiny.llama(home / "llama", marked), tiny.siglip(home / "siglip")
    tiny.write_poems(home / "poems.jsonl")
    # Here a line makes no sense if it asks whether its thing sleeps.
    drafts = [tiny.poem(rng) for _ in range(200)]
    for draft in drafts:
        draft["poem"] = draft["poem"].replace("sleeps.", "sleeps?")
        lines = enumerate(draft["poem"].splitlines(), 1)
        draft["senseless_line"] = next((number for number, line in lines if "?" in line), None)
    (home / "drafts.jsonl").write_text("".join(json.dumps(each) + "\n" for each in drafts))
    (home / "multim_poem").mkdir()
    tiny.write_pictures(home / "multim_poem/images")
    for split, size in (("train", 12), ("val", 1)):
        pairs = (
            {"image": f"images/{c}.png", "poem": f"{n} {rng.choice(tiny.VERBS)}"}
            for c, n in list(COLOURS.items()) * size
        )
        (home / f"multim_poem/{split}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in pairs))
    (home / "paragraphs.jsonl").write_text('{"paragraph": "There is a man. He has a hat."}\n' * 4)
    (home / "words.toml").write_text(
        'scenes = ["park"]\nmoods = ["calm"]\n[objects.all]\nheron = []\nlamp = []'
    )
    (home / "all.toml").write_text('extends = ["clues", "poet-large"]')
    settings = [f"{stage}.base={siglip}" for stage in ("background", "words", "vectors")]
    settings += [f"{stage}.base={llama}" for stage in ("writer", "plain", "verdicts")]
    settings += [
        "poems=['poems.jsonl']",
        "vocabulary=words.toml",
        "clues=words",
        "paragraphs=paragraphs.jsonl",
    ]
    settings += [
        "writer.held_out=0.2",
        "plain.held_out=0.2",
        "verdicts={held_out=0.2, drafts=['drafts.jsonl'], rehearsed=2}",
        "verdicts.loop={epochs=10, batch_tokens=640, validate_every=200}",
        "verdicts.optimiser.rate=1e-2",
        "coupling.loop.epochs=60",
        "coupling.optimiser.rate=0.05",
    ]
    settings += [
        "critics.loop.steps=100",
        "policy.loop={steps=3, batch_size=3}",
        "policy.optimiser.rate=1e-2",
    ]
    train(load_recipe(str(home / "all.toml"), settings), home, home / "run")
    return home / "run"


def test_every_spoiling_shows_in_the_signs():
    poem, rng = "The heron waits.\nCold water turns,\nand light stays.", np.random.default_rng(0)
    assert not any(signs(poem))
    found = np.array([signs(faulty(poem, "a kettle", rng)) for _ in range(40)])
    assert found.any(1).mean() > 0.9
    assert found[:, [0, 1, 3]].any(0).all()


def test_the_embedding_learns_which_poem_goes_with_which_picture(run):
    matcher = Matcher([f"{noun} waits" for noun in COLOURS.values()], run)
    assert [matcher.match(Image.new("RGB", (32, 32), colour)).matches[0].index for colour in COLOURS] == [
        0,
        1,
        2,
    ]


def test_the_exported_critics_are_torchs_and_dislike_faults(run):
    files = catalogue.poet_files(run)
    stored, coupling = (
        load_tensors(runs.stages(run)["vectors"] / "pairs.safetensors")[0],
        Coupling(files[runs.COUPLING]),
    )
    picture, poem = (coupling(side, stored[f"val.{side}"][0]) for side in ("pictures", "poems"))
    exported, critics = Critics(prepare(catalogue.poem_critics(files))), PoemCritics.load(files[runs.CRITICS])
    inputs = torch.tensor(picture)[None], torch.tensor(poem)[None], torch.tensor([[1.0, 1, 0, 1]])
    assert exported(picture, poem, (1, 1, 0, 1)) == pytest.approx(critics(*inputs).item(), abs=1e-5)
    assert critics.styling(*inputs[1:]).argmax() == 4


def test_the_policy_gradient_moves_the_adapter_that_then_writes(run):
    stages = runs.stages(run)
    before, after = (load_tensors(stages[name] / runs.ADAPTER)[0] for name in ("verdicts", "policy"))
    assert any(np.abs(after[name] - before[name]).max() > 1e-3 for name in before)
    assert runs.products(run)[runs.ADAPTER].parent == stages["policy"]
    poem = Poet(run).write(Image.new("RGB", (32, 32)), clues=Clues("lamp", "park", "calm"), lines=3, seed=1)
    assert len(poem.text.splitlines()) == 3


def test_the_writer_learns_which_lines_make_no_sense(run):
    decoder = OnnxDecoder(prepare(catalogue.poem_writer(catalogue.poet_files(run))))
    pieces = Pieces(decoder.tokenizer)
    verdicts = Verdicts(pieces, decoder.end)

    def chance_of_sense(line):
        prompt = pieces.opening(f"Poem about lamp; in park; calm:\n2 {line}")
        logits = decoder.start(decoder.embed(prompt)[None], 1)[0]
        return np.exp(verdicts.soundness(pieces.encode("\n"), logits[:, verdicts.watched]))

    assert chance_of_sense("The lamp sleeps?") < 0.5 < chance_of_sense("The lamp waits.")


def test_a_four_bit_export_is_the_model_that_was_trained(run):
    files = catalogue.poet_files(run)
    fast, trained = OnnxDecoder(prepare(catalogue.poem_writer(files))), load_writer(files[runs.ADAPTER])
    unrounded = load_causal(run.parent / "llama", torch.float32)
    merge_adapter(unrounded, files[runs.ADAPTER])
    prompt = fast.tokenizer.encode("Poem about lamp; in park; calm:\n1 The").ids
    logits = fast.start(fast.embed(prompt)[None], 1)[0][0]
    near, far = (
        np.abs(model(torch.tensor([prompt])).logits[0, -1].float().detach().numpy() - logits).mean()
        for model in (trained.cpu().float(), unrounded)
    )
    assert near < min(0.03, far / 3)


@pytest.mark.parametrize("bits", [4, 8])
def test_rounding_is_within_a_step_and_changes_nothing_twice(bits):
    weight = torch.randn(8, 96, generator=torch.Generator().manual_seed(bits))
    weight[0] = 0
    steps, scales = rounded(weight, bits)
    once = (steps * scales).flatten(1)
    assert ((once - weight).abs().unflatten(1, (-1, BLOCK)) <= scales.abs()).all()
    assert torch.equal(rounded(once, bits)[0], steps)
