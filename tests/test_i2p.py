"""I2P-GAN: its equations and measures, then every system at toy size."""

import json
import random
import shutil

import made_up
import numpy as np
import pytest
import tiny
import torch
from PIL import Image

import limner
from limner.cli.main import main
from limner.data.poems import read_illustrated
from limner.data.segmenter import END, START
from limner.data.verse import BREAK, Words, text_of, usable_parts, verse_of
from limner.evaluation.poem_metrics import OVERALL_OF, Training, bleu_scores, overall, shuffle_test
from limner.evaluation.retrieval import recall
from limner.nets.i2p.critics import reward
from limner.nets.i2p.embedding import ranking_loss
from limner.nets.i2p.generator import Generator, Shape
from limner.runtime import runs
from limner.training.policy_gradient import policy_loss
from limner.training.recipe import load_recipe
from limner.training.runner import train
from limner.training.stages.extended_pairs import extended_pairs
from limner.translation.names import is_english_word

TABLE_3 = [
    (1.79, 43.66, 76.76, 11.88, 3.35, 0.76, 14.40),
    (1.91, 48.09, 81.37, 12.64, 3.34, 0.8, 34.34),
    (2.03, 47.52, 82.32, 13.40, 3.72, 0.76, 44.95),
    (1.81, 46.75, 79.90, 11.64, 2.5, 0.67, 8.01),
    (1.94, 45.25, 80.13, 13.35, 3.69, 0.88, 41.86),
    (2.07, 43.37, 78.98, 15.15, 4.13, 1.02, 63.00),
    (1.90, 60.66, 89.74, 12.91, 3.05, 0.72, 51.35),
    (2.25, 54.32, 85.37, 14.25, 3.84, 0.94, 77.23),
]
THEMES = {"red": "rose fire apple", "green": "tree leaf forest", "blue": "sea wave beach"}


def test_overall_reproduces_table_3():
    found = overall([dict(zip(OVERALL_OF, row, strict=False)) for row in TABLE_3])
    assert found == pytest.approx([row[-1] for row in TABLE_3], abs=0.006)


def test_the_ranking_loss_is_equation_5():
    x, m = torch.randn(2, 5, 3, generator=torch.Generator().manual_seed(0))
    expected = sum(
        max(0, 0.2 - x[i] @ m[i] + x[i] @ m[k]) + max(0, 0.2 - m[i] @ x[i] + m[i] @ x[k])
        for i in range(5)
        for k in range(5)
        if k != i
    )
    torch.testing.assert_close(5 * ranking_loss(x, m, 0.2), expected)


def test_the_reward_is_equation_13():
    paired, poetic = torch.tensor([0.5]), torch.tensor([1.0])
    assert [
        reward(*each, 0.8).item() for each in ((paired, poetic), (paired, None), (None, poetic))
    ] == pytest.approx([0.6, 0.5, 1])


def test_the_policy_gradient_is_unbiased():
    logits, rewards = torch.tensor([0.3, -0.2, 0.5], requires_grad=True), torch.tensor([5.0, 7.0, 5.5])
    chances = logits.softmax(0)
    expected = sum(
        (chances[a] * chances[b]).detach()
        * policy_loss(chances.log()[[a, b]], [1, 1], rewards[[a, b]], [0, 0])
        for a in range(3)
        for b in range(3)
    )
    torch.testing.assert_close(
        *(torch.autograd.grad(each, logits, retain_graph=True) for each in (expected, -chances @ rewards))
    )


def test_restraint_pulls_towards_the_starting_model():
    now = torch.tensor([-1.0, -3.0], requires_grad=True)
    policy_loss(now, [1, 1], torch.zeros(2), [0, 0], torch.tensor([-2.0, -2.0]), restraint=1).backward()
    assert now.grad[0] > 0 > now.grad[1]


@pytest.mark.parametrize("sight", ["embedding", "regions"])
def test_sampling_steps_see_what_training_sees(sight):
    torch.manual_seed(0)
    generator = Generator(Shape(sight=sight, embedding=6, hidden=8), list("abcdefghi"), 5).eval()
    seen, poem = torch.randn(1, 4 if sight == "regions" else 1, 5), [5, 6, BREAK, 7, BREAK, END]
    logits, state = generator.start(seen.numpy(), 9)
    stepped = [logits]
    for token in poem[:-1]:
        logits, state = generator.step(state, np.array([token]))
        stepped.append(logits)
    whole = generator(seen, [poem])[0] @ generator.words.weight.T
    np.testing.assert_allclose(np.concatenate(stepped), whole.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("poem", "kept"),
    [
        ("The sea\nis grey[1],\nit\ufffds cold &quot;now&quot;.", ["the sea\nis grey\nit's cold now"]),
        ("Only two\nlines here", []),
        ("Der Mond ist\naufgegangen, die\ngoldnen Sternlein prangen", []),
        ("The sea\nis grey\n© 2009 me", []),
        (
            "one\ntwo\nthree\nfour.\n" * 3,
            ["one\ntwo\nthree\nfour\none\ntwo\nthree\nfour", "one\ntwo\nthree\nfour"],
        ),
        ("A Title\n\n" + "red\nsky\nat night\n\n" * 4, ["red\nsky\nat night"] * 4),
    ],
)
def test_the_corpus_filter(poem, kept):
    assert list(map(text_of, usable_parts(poem, is_english_word))) == kept


def test_words_and_lines_survive_the_vocabulary():
    verse = verse_of("The sea, the sea!\n\nIt’s grey")
    assert (
        Words.commonest([verse], 9).decode([START, *Words.commonest([verse], 9).encode(verse)])
        == "the sea the sea\nit's grey"
    )


def test_novelty_both_ways_and_copying(monkeypatch):
    monkeypatch.setattr("limner.evaluation.poem_metrics.FREQUENT", 1)
    training = Training([verse_of("a b a b\nc d e f g")])
    found = training.measure([verse_of("a b c\nz z")])
    assert (found["novelty-2"].value, found["infrequent-2"].value, found["copied"].value) == (25, 75, 0)
    assert training.measure([verse_of("b a b c d e f g")])["copied"].value == 100


def test_bleu_1_is_clipped_precision_with_brevity():
    found = bleu_scores([verse_of("the the sea")], [verse_of("the sea\nis grey")])
    assert found["bleu-1"].value == pytest.approx(100 * 2 / 3 * np.exp(1 - 4 / 3))


def test_recall_and_the_shuffle_give_a_constant_poem_nothing():
    constant = np.arange(20, dtype=np.float32)[:, None].repeat(20, 1)
    assert (recall(constant)["r@5"], shuffle_test(constant)[1]) == (25, 1)
    assert recall(constant + np.eye(20))["r@1"] == 100
    assert shuffle_test(constant + np.eye(20))[1] < 0.01


def poem(rng, colour):
    things, feelings = THEMES[colour].split(), "sweet cold happy soft lonely bright".split()
    return "\n".join(
        f"{rng.choice(feelings)} {rng.choice(things)} {rng.choice(things)}" for _ in range(rng.randint(3, 4))
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("poems"), random.Random(0)
    (folder / "multim_poem/images").mkdir(parents=True)
    number = 0
    for split, size in (("train", 60), ("val", 12), ("test", 30)):
        with (folder / f"multim_poem/{split}.jsonl").open("w") as file:
            for colour in list(THEMES) * (size // 3):
                number += 1
                Image.new("RGB", (16, 16), colour).save(folder / f"multim_poem/images/{number}.png")
                print(
                    json.dumps({"id": number, "image": f"images/{number}.png", "poem": poem(rng, colour)}),
                    file=file,
                )
    leaked = read_illustrated(folder / "multim_poem", "test")[0].text
    corpus = [leaked.upper(), *(poem(rng, colour) for colour in list(THEMES) * 80)]
    (folder / "unim_poem.json").write_text(
        json.dumps([{"id": n, "poem": text} for n, text in enumerate(corpus * 2)])
    )
    (folder / "paragraphs.jsonl").write_text(
        json.dumps({"paragraph": "A man stands. There is a tree."}) + "\n"
    )
    made_up.resnet(folder / "resnet")
    return folder


def trained(data, name, *settings, reuse=("i2p-gan",)):
    small = ["poems=['unim_poem.json']", f"backbone={data / 'resnet'}", "embedding.width=16", "negatives=29"]
    small += [
        f"{stage}.{size}=16" for stage in ("sentences", "generator") for size in ("embedding", "hidden")
    ]
    small += [
        *made_up.quick("sentences", 6),
        "embedding.optimiser.rate=0.02",
        *made_up.quick("generator", 12),
    ]
    if "adversarial" in load_recipe(name):
        small += [
            "paragraphs=paragraphs.jsonl",
            "adversarial.hidden=16",
            "adversarial.warm_up.steps=8",
            "adversarial.loop.steps=4",
        ]
    out = data / "runs" / name
    train(
        load_recipe(name, [*small, *settings]),
        data,
        out,
        [trained(data, each, reuse=()) for each in reuse if each != name],
    )
    return out


def test_the_corpus_has_no_repeat_and_no_test_poem(data):
    stages = runs.stages(trained(data, "i2p-gan"))
    corpus = json.loads((stages["corpus"] / "corpus.json").read_text())["corpus"]
    assert len(corpus) == len(set(corpus)) == 240
    symbols = json.loads((stages["symbols"] / "symbols.json").read_text())
    assert (
        "apple" in symbols["objects"],
        "forest" in symbols["scenes"],
        "lonely" in symbols["sentiments"],
    ) == (True,) * 3


def test_each_picture_gains_its_nearest_poems_once(data):
    pairs = extended_pairs(runs.stages(trained(data, "i2p-gan"))["extended"])
    assert len(pairs) == len({text_of(verse) for _, verse in pairs}) == 4 * 60
    fitting = [verse[0][1] in list(THEMES.values())[picture % 3] for picture, verse in pairs[60:]]
    assert np.mean(fitting) > 0.8


@pytest.mark.parametrize(
    "name",
    [
        "i2p-gan",
        "i2p-gan-dm",
        "i2p-gan-dp",
        "i2p-generator",
        "show-and-tell-1cnn",
        "seqgan",
        "regions-hierarchical",
    ],
)
def test_every_system_writes_about_its_picture(data, name):
    poet = limner.Poet(trained(data, name))
    for colour, things in THEMES.items():
        poems = poet.write(Image.new("RGB", (16, 16), colour), seed=3, count=4, lines=4)
        lines = [line for each in poems for line in each.text.splitlines()]
        assert len(lines) == 16
        assert sum(line.split()[-1] in things for line in lines) >= 10
    assert poet.write(Image.new("RGB", (16, 16), colour), seed=4, lines=4).text == poems[1].text
    with pytest.raises(limner.UsageError, match="cannot honour form"):
        poet.write(Image.new("RGB", (16, 16)), form="haiku")


def test_the_papers_preset_and_a_pretrained_encoder_train(data, tmp_path):
    folder = tiny.bert(tmp_path / "encoder", " ".join(THEMES.values()))
    run = trained(
        data, "i2p-gan-paper", f"sentences.pretrained={folder}", "networks.fine_tune=false", reuse=()
    )
    assert 3 <= len(limner.Poet(run).write(Image.new("RGB", (16, 16), "red")).text.splitlines()) <= 10


def test_saved_outputs_score_as_their_runs_did(data, tmp_path, capsys):
    def evaluate(*arguments):
        capsys.readouterr()
        assert (
            main(
                list(
                    map(
                        str,
                        [
                            "evaluate",
                            *arguments,
                            "--data",
                            data,
                            "--split",
                            "test",
                            "--judge",
                            judge,
                            "--json",
                        ],
                    )
                )
            )
            == 0
        )
        return {row["system"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}

    judge, full, plain = (
        tiny.siglip(tmp_path / "siglip"),
        trained(data, "i2p-gan"),
        trained(data, "i2p-generator"),
    )
    rows = evaluate(full, plain, "--controls", "--save", tmp_path)
    assert rows[str(full)]["scores"]["relevance"] > rows["random training poems"]["scores"]["relevance"] + 5
    assert rows["human poems"]["scores"]["bleu-3"] == pytest.approx(100)
    assert rows["constant poem"]["scores"]["distinct"] == pytest.approx(100 / 30)
    assert rows[str(full)]["retrieval"]["r@10"] > 80
    files = [tmp_path / name / "multim_test.jsonl" for name in ("i2p-gan", "i2p-generator")]
    assert evaluate(*files, "--reference", full)[str(files[0])]["scores"] == rows[str(full)]["scores"]
    assert "relevance" not in evaluate(files[0])[str(files[0])]["scores"]
    # A saved file finds its pairs by the recipe beside it.
    shutil.copytree(data / "multim_poem", data / "own")
    (data / "own/test.jsonl").write_text((data / "own/val.jsonl").read_text())
    recipe = files[1].with_name("recipe.toml")
    recipe.write_text(recipe.read_text().replace('pairs = "multim_poem"', 'pairs = "own"'))
    assert main(list(map(str, ["evaluate", files[1], "--data", data, "--split", "test"]))) == 1
    assert "the split test has 12" in capsys.readouterr().err
    files[0].write_text("".join(files[0].read_text().splitlines(keepends=True)[1:]))
    assert main(list(map(str, ["evaluate", files[0], "--data", data, "--split", "test"]))) == 1
    assert "29 poems" in capsys.readouterr().err


def test_the_published_pairs_are_split_by_their_text(data, tmp_path):
    (tmp_path / "images").symlink_to(data / "multim_poem/images")
    records = [{"id": number, "image_url": "unused", "poem": f"poem {number}"} for number in range(1, 200)]
    (tmp_path / "multim_poem.json").write_text(json.dumps(records))
    splits = [read_illustrated(tmp_path / "multim_poem.json", split) for split in ("train", "val", "test")]
    assert sorted(int(pair.id) for split in splits for pair in split) == list(range(1, 103))
