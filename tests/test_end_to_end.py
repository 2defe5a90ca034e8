"""Recipe, run, export and command, on tiny models, checked against torch."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from PIL import Image

from limner import Clues, Matcher, Poet, Translator, UsageError
from limner.cli.main import main
from limner.nets.adapters import merge_adapter
from limner.nets.balance import balance
from limner.nets.causal import TorchDecoder, load_causal, next_token_loss
from limner.nets.dropout import ByteDropout
from limner.nets.siglip import text_tower, vision_tower
from limner.nets.smolvlm import captions_loss, language_model, load_smolvlm
from limner.nets.t5 import load_t5, translation_loss
from limner.photos.reading import read_picture
from limner.runtime import catalogue, encoders
from limner.runtime.onnx_decoder import OnnxDecoder
from limner.runtime.store import prepare
from limner.runtime.tensors import load_tensors
from limner.training.recipe import load_recipe
from limner.training.runner import train


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("tiny")
    tiny.llama(home / "llama"), tiny.siglip(home / "siglip"), tiny.t5(home / "t5")
    tiny.write_poems(home / "poems.jsonl")
    tiny.write_pictures(home / "pictures")
    return home


@pytest.fixture(scope="module")
def poet(home):
    (home / "words.toml").write_text(
        'scenes = ["park"]\nmoods = ["calm"]\n[objects.all]\nheron = []\nlamp = []'
    )
    (home / "poet.toml").write_text(f"""
        extends = ["clues", "poet"]
        phrases.poems = ["poems.jsonl"]
        background = {{ base = '{home / "siglip"}', pictures = "pictures" }}
        words = {{ base = '{home / "siglip"}', vocabulary = "words.toml" }}
        writer = {{ base = '{home / "llama"}', poems = ["poems.jsonl"], held_out = 0.2 }}
        plain = {{ base = '{home / "llama"}', poems = ["poems.jsonl"], held_out = 0.2 }}
    """)
    assert main(["train", str(home / "poet.toml"), "--data", str(home), "--out", str(home / "poet")]) == 0
    return home / "poet"


@pytest.fixture(scope="module")
def translator(home):
    for language, lines in zip(("en", "de"), zip(*tiny.pairs(), strict=True), strict=True):
        (home / f"toy.{language}").write_text("\n".join(lines))
    settings = [
        f"base={home / 't5'}",
        "train=['toy']",
        "val=toy",
        "dropout=0",
        "captions.rank=8",
        "adapter.rank=16",
    ]
    settings += ["adapter.shares={rare=0, hint=0, swap=0, word=0, slot=0}"]
    settings += ["adapter.loop.epochs=400", "adapter.optimiser.rate=0.005"]
    options = [f"--set={setting}" for setting in settings]
    assert main(["train", "translate-de", "--data", str(home), "--out", str(home / "de"), *options]) == 0
    return home / "de"


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_the_lean_loss_and_its_gradient_match_transformers(home, kind):
    model = (load_causal if kind == "llama" else load_t5)(home / kind, torch.float32)
    tokens = torch.randint(3, 40, (30, 12), generator=torch.Generator().manual_seed(0))
    labels = tokens.masked_fill(tokens < 9, -100)
    ours = (next_token_loss if kind == "llama" else translation_loss)(model, tokens, labels)
    theirs = model(tokens, labels=labels).loss
    weight = list(model.parameters())[2]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, weight), torch.autograd.grad(theirs, weight))


def test_a_stage_continues_the_adapter_before_it(home, poet):
    shutil.copytree(poet, home / "continued")
    recipe = load_recipe(str(home / "poet.toml"), ["plain.optimiser.rate=1e-12"])
    folders = train(recipe, home, home / "continued")
    first, second = (load_tensors(folders[name] / "adapter.safetensors")[0] for name in ("writer", "plain"))
    for name, matrix in first.items():
        assert matrix.any()
        np.testing.assert_allclose(second[name], matrix, atol=1e-7)


def test_cached_onnx_and_torch_steps_match_uncached_torch(home, poet):
    files = catalogue.poet_files(poet)
    model = load_causal(home / "llama", torch.float32)
    merge_adapter(model, files["adapter.safetensors"])
    fast = OnnxDecoder(prepare(catalogue.poem_writer(files)))
    prompt = fast.tokenizer.encode("Poem about lamp; in park; calm:\n1").ids
    expected = model(torch.tensor([[*prompt, 12, 13], [*prompt, 10, 14]])).logits[:, -1].detach().numpy()
    for decoder, tolerance in ((fast, 0.1), (TorchDecoder(model), 1e-4)):
        _, state = decoder.start(decoder.embed(prompt)[None], 4)
        _, state = decoder.step(decoder.select(state, [0, 0, 0]), np.array([10, 11, 12]))
        logits, _ = decoder.step(decoder.select(state, [2, 0]), np.array([13, 14]))
        np.testing.assert_allclose(logits, expected, atol=tolerance)


@torch.no_grad()
def test_exported_encoders_match_torch(home, poet):
    folder = prepare(catalogue.clue_finder(catalogue.poet_files(poet)))
    picture = read_picture(home / "pictures/red.png")
    expected = vision_tower(home / "siglip")(torch.tensor(encoders.pixels(picture, 32)[None]))[0].numpy()
    assert encoders.ImageEncoder(folder)(picture) @ expected > 0.999
    expected = text_tower(home / "siglip")(torch.tensor(encoders.SiglipTokens(folder, 16)(["a heron"])))[
        0
    ].numpy()
    assert encoders.TextEncoder(folder)("a heron") @ expected > 0.999


def test_a_batch_of_poems_goes_on_past_a_bad_file(home, poet, command, tmp_path):
    (tmp_path / "empty.jpg").touch()
    done = command(
        "poem",
        tmp_path / "empty.jpg",
        home / "pictures",
        "--model",
        poet,
        "--json",
        "--lines=2",
        "--seed=4",
        "--count=2",
    )
    bad, *poems = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert bad == {
        "image": str(tmp_path / "empty.jpg"),
        "error": f"{tmp_path / 'empty.jpg'}: the file is empty",
    }
    assert [poem["seed"] for poem in poems] == [4, 5] * 3
    for poem in poems:
        assert poem["text"].count("\n") == 1
        assert poem["clues"]["objects"][0] in poem["text"]
    assert Poet(poet).write(poems[3]["image"], lines=2, seed=5).text == poems[3]["text"]


def test_python_takes_paths_bytes_images_and_clues(home, poet):
    writer, path = Poet(poet), home / "pictures/red.png"
    poems = writer.write([path, path.read_bytes(), read_picture(path)], lines=2, seed=1)
    assert {poem.text for poem in poems} == {
        writer.write(path, clues=writer.clues(path), lines=2, seed=1).text
    }
    assert "kettle" in writer.write(path, clues=Clues(("kettle",), "park", "calm"), lines=2, seed=1).text


def test_a_trained_translator_answers_line_for_line(translator, command):
    done = command(
        "translate", "--model", translator, stdin="A dog runs. A cat sleeps. 🐈\r\n\r\nA man runs."
    )
    assert done.stdout == "Ein Hund rennt. Ein Kater ruht. 🐈\n\nEin Mann rennt.\n"
    assert done.returncode == 0


def test_translating_leaves_torch_its_threads(translator):
    threads = torch.get_num_threads()
    assert Translator(model=translator).translate("A dog runs.").text == "Ein Hund rennt."
    assert torch.get_num_threads() == threads


@torch.no_grad()
def test_balancing_changes_no_probability(home):
    model = load_t5(home / "t5", torch.float32)
    tokens = torch.randint(3, 40, (4, 9), generator=torch.Generator().manual_seed(0))
    before = model(tokens, labels=tokens).logits.log_softmax(-1)
    norm = model.decoder.final_layer_norm.weight.clone()
    balance(model, lambda: model(tokens, labels=tokens))
    assert not torch.allclose(norm, model.decoder.final_layer_norm.weight)
    torch.testing.assert_close(model(tokens, labels=tokens).logits.log_softmax(-1), before, atol=1e-4, rtol=0)


def test_byte_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = ByteDropout(0.25)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_a_marian_checkpoint(tmp_path, command):
    folder = tiny.marian(tmp_path / "marian")
    sources, targets = zip(*tiny.spanish_pairs(), strict=True)
    assert command("translate", "--model", folder, stdin="\n".join(sources)).stdout.splitlines() == list(
        targets
    )
    for wrong, cause in (
        (lambda: Translator("fr", folder), "languages are es"),
        (lambda: Translator(model=folder, glossary={"dog": "can"}), "glossary"),
        (
            lambda: Translator(model=folder).translate("A dog.", Image.new("RGB", (9, 9))),
            "cannot use an image",
        ),
    ):
        with pytest.raises(UsageError, match=cause):
            wrong()


def test_an_nllb_checkpoint(tmp_path):
    folder = tiny.nllb(tmp_path / "nllb")
    assert (
        Translator("es", folder).translate("A cat runs. A man sleeps.").text
        == "Un gato corre. Un hombre duerme."
    )
    assert Translator("deu_Latn", folder).translate("A cat runs.").text == "Ein Kater rennt."
    assert [Translator(to, folder).to for to in ("zh", "zh-Hant", "ar")] == [
        "zho_Hans",
        "zho_Hant",
        "arb_Arab",
    ]
    with pytest.raises(UsageError, match="spa_Latn"):
        Translator(model=folder)


def test_a_t5_that_cannot_translate_says_what_it_left(home, command):
    done = command("translate", "A dog runs.", "--model", home / "t5", "--json")
    assert json.loads(done.stdout)["untranslated"] == ["A", "dog", "runs."]
    assert "left untranslated" in done.stderr


def test_a_trained_describer_tells_its_pictures_apart(describer_run, command):
    done = command("describe", describer_run.parent / "colours", "--model", describer_run, "--json")
    found = {Path(each["image"]).stem: each["text"] for each in map(json.loads, done.stdout.splitlines())}
    assert found == tiny.CAPTIONS


def test_captions_that_share_a_row_score_as_they_do_alone(describer_run):
    model = language_model(load_smolvlm(describer_run.parent / "smolvlm", torch.float32))
    tiles = torch.randn(2, 4, 64, generator=torch.Generator().manual_seed(0))
    captions, losses = [[[7, 8, 9], [10, 11]], [[12, 13, 14, 15]]], []
    for tile, own in zip(tiles, captions, strict=True):
        for caption in own:
            words = model.get_input_embeddings()(torch.tensor([1, 2, 3, 4, *caption]))
            labels = torch.tensor([[-100] * 8 + caption])
            inputs = torch.cat([words[:2], tile, words[2:]])[None]
            losses += [model(inputs_embeds=inputs, labels=labels).loss] * len(caption)
    torch.testing.assert_close(
        captions_loss(model, [1, 2], tiles, [3, 4], captions), torch.stack(losses).mean()
    )


def test_a_run_refuses_what_it_cannot_do(poet, translator):
    for wrong in (
        lambda: Translator("fr", translator),
        lambda: Translator("de", poet),
        lambda: Poet(translator),
    ):
        with pytest.raises(UsageError):
            wrong()


def test_prepared_commands_need_no_torch_or_network_and_leave_home_empty(
    home, poet, translator, shared_cache, tmp_path, monkeypatch
):
    picture = home / "pictures/red.png"
    Poet(poet).write(picture, lines=2, seed=1), Translator(model=translator).translate("A dog runs.")
    monkeypatch.setenv("LIMNER_CACHE", str(shutil.copytree(shared_cache, tmp_path / "copied")))
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"):
        monkeypatch.delenv(name, raising=False)
    script = f"""if True:
        import sys
        sys.addaudithook(lambda event, _: event in ("socket.connect", "subprocess.Popen") and sys.exit(event))
        from limner.cli.main import main
        assert main(["poem", r"{picture}", "--lines=2", "--seed=1", "--model", r"{poet}"]) == 0
        assert main(["translate", "A dog runs.", "--model", r"{translator}"]) == 0
        assert not {{"torch", "transformers", "huggingface_hub"}} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True)
    assert list((tmp_path / "home").iterdir()) == []


def test_match_reads_any_collection_and_encodes_each_poem_once(home, poet, tmp_path, monkeypatch, capsys):
    poems = ["a heron\nstands", "", "the lamp, lit", "a heron\nstands", "word " * 500]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"Poem": text}) + "\n" for text in poems))
    (tmp_path / "b.csv").write_text(
        "\ufeffMine\r\nn;POEM\r\n" + "".join(f'1;"{text}"\r\n' for text in poems), "utf-8"
    )
    (tmp_path / "c").mkdir()
    for number, text in enumerate(poems):
        (tmp_path / f"c/{number}.TXT").write_text(text + "\n")
    photo = next((home / "pictures").iterdir())
    found = Matcher(poems, poet).match(photo, top=9).matches
    assert sorted(each.index for each in found) == [0, 2, 4]
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    pixels = torch.from_numpy(encoders.pixels(read_picture(photo), 32))[None]
    tokens = torch.from_numpy(encoders.SiglipTokens(home / "siglip", 16)(["the lamp lit"]))
    cosine = (vision_tower(home / "siglip")(pixels) @ text_tower(home / "siglip")(tokens).T).item()
    assert next(each.score for each in found if each.index == 2) == pytest.approx(cosine, abs=0.02)
    for name in ("a.jsonl", "b.csv", "c"):
        capsys.readouterr()
        assert (
            main(
                [
                    "match",
                    str(photo),
                    "lost.jpg",
                    "--poems",
                    str(tmp_path / name),
                    "--model",
                    str(poet),
                    "--json",
                ]
            )
            == 1
        )
        good, bad = map(json.loads, capsys.readouterr().out.splitlines())
        assert [(each["index"], each["score"]) for each in good["matches"]] == [
            (each.index, each.score) for each in found
        ]
        assert "error" in bad

    read, encode = [], encoders.TextEncoder.__call__
    monkeypatch.setattr(
        encoders.TextEncoder, "__call__", lambda self, text: read.append(text) or encode(self, text)
    )
    (tmp_path / "c/5.txt").write_text("A new one")
    assert len(Matcher(tmp_path / "c", poet).match(photo, top=9).matches) == 4
    assert read == ["a new one"]


def test_an_instruction_tuned_model_writes_behind_the_same_clues(home, poet, tmp_path, monkeypatch):
    files = catalogue.poet_files(poet)
    monkeypatch.setattr(catalogue, "poet_files", lambda _: files)
    photo, chat = next((home / "pictures").iterdir()), shutil.copytree(home / "llama", tmp_path / "chat")
    with pytest.raises(UsageError, match="no chat template"):
        Poet(chat).write(photo)
    # The tiny model knows only its own kind of prompt, so the template keeps just that line.
    (chat / "chat_template.jinja").write_text("{{ messages[-1].content.splitlines()[1] + '\\n' }}")
    written = Poet(chat).write(photo, clues=Clues("lamp", "park", "calm"), lines=3, seed=1)
    assert len(written.text.splitlines()) == 3
    assert "lamp" in written.text
