"""What the runtime changes, against the same weights in float32. Validation data only."""

import json
from pathlib import Path

import numpy as np
import torch

from limner.data import CORPUS
from limner.data.batches import bucket
from limner.data.lyrics import read_lyrics
from limner.data.parallel import read_pairs
from limner.description.describer import captions
from limner.evaluation.bleu import bleu
from limner.nets.adapters import merge_adapter
from limner.nets.causal import TorchDecoder
from limner.nets.siglip import vision_tower
from limner.nets.smolvlm import TileEncoder, language_model, load_smolvlm
from limner.nets.t5 import load_t5, translate_greedily
from limner.photos.reading import read_picture
from limner.poetry.clues import Vocabulary
from limner.poetry.prompt import poem_prompt
from limner.runtime import catalogue, runs
from limner.runtime.bases import fetch
from limner.runtime.encoders import ImageEncoder, pixels
from limner.runtime.onnx_decoder import OnnxDecoder
from limner.runtime.store import prepare
from limner.training.drafting import load_writer
from limner.training.lessons import encode_poem
from limner.translation.engine import Engine
from limner.translation.markup import load_tokenizer, task_prefix


@torch.no_grad()
def measure(data: Path, out: Path) -> dict:
    lines = (data / "multim_poem/val.jsonl").read_text().splitlines()
    pictures = [read_picture(data / "multim_poem" / json.loads(line)["image"]) for line in lines[-50:]]
    return {
        "clues": _clues(pictures),
        "poet": _poet(),
        "describer": _describer(pictures[:12], out),
        "translate-de": _translator(data),
    }


def _clues(pictures: list) -> dict:
    files = catalogue.poet_files()
    build, vocabulary = catalogue.clue_finder(files), Vocabulary(files[runs.CLUES])
    fast, exact = ImageEncoder(prepare(build)), vision_tower(fetch(build.base))
    pairs = [(fast(each), exact(torch.tensor(pixels(each, fast.side)[None]))[0].numpy()) for each in pictures]
    return {
        "pictures": len(pairs),
        "lowest_cosine": round(float(min(a @ b for a, b in pairs)), 4),
        "same_subject": sum(
            vocabulary.clues(a).objects[0] == vocabulary.clues(b).objects[0] for a, b in pairs
        ),
    }


def _poet() -> dict:
    build = catalogue.poem_writer(catalogue.poet_files())
    fast, exact = OnnxDecoder(prepare(build)), load_writer(build.adapter).cpu().float()
    held_out = [lyric for lyric in read_lyrics([CORPUS / "lyrics_plain.jsonl"]) if lyric.held_out(0.03)][::6]
    losses, agreed = [], []
    for lyric in held_out:
        prompt = poem_prompt(lyric.objects, lyric.scene, lyric.mood, lyric.about, [])
        tokens, labels = encode_poem(fast.tokenizer, prompt, lyric.lines, fast.end)
        expected = exact(torch.tensor([tokens])).logits[0]
        logits, state = fast.start(fast.embed(tokens[:1])[None], len(tokens))
        for place, (token, label) in enumerate(zip(tokens[1:], labels[1:], strict=True)):
            if label == token:
                both = torch.stack([expected[place], torch.tensor(logits[0])]).log_softmax(1)
                losses.append(-both[:, token].numpy())
                agreed.append(bool(both[0].argmax() == both[1].argmax()))
            logits, state = fast.step(state, np.array([token]))
    float32, int8 = np.exp(np.mean(losses, axis=0)).tolist()
    return {
        "poems": len(held_out),
        "perplexity_float32": round(float32, 2),
        "perplexity_int8": round(int8, 2),
        "same_likeliest_token": round(float(np.mean(agreed)), 3),
    }


def _describer(pictures: list, out: Path) -> dict:
    build = catalogue.captioner()
    eye, fast = ImageEncoder(prepare(build)), OnnxDecoder(prepare(build))
    model = load_smolvlm(fetch(build.base), torch.float32)
    exact_eye, exact = TileEncoder(model), language_model(model)
    merge_adapter(exact, build.adapter)
    tiles = [exact_eye(torch.tensor(pixels(each, eye.side)[None]))[0].numpy() for each in pictures]
    both = (
        captions(TorchDecoder(exact), fast.tokenizer, tiles),
        captions(fast, fast.tokenizer, list(map(eye, pictures))),
    )
    rows = [{"float32": float32, "int8": int8} for float32, int8 in zip(*both, strict=True)]
    (out / "quantised_descriptions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return {"pictures": len(rows), "same_sentence": sum(row["float32"] == row["int8"] for row in rows)}


def _translator(data: Path) -> dict:
    sources, references = zip(*read_pairs(data / "multi30k/data/task1/raw/val", "en", "de"), strict=True)
    build, _ = catalogue.translator("de")
    exact, tokenizer = load_t5(fetch(build.base), torch.float32), load_tokenizer(fetch(build.base))
    merge_adapter(exact, build.adapter)
    tokens = [tokenizer.encode(task_prefix("de") + source).ids for source in sources]
    float32 = translate_greedily(exact, tokenizer, tokens, bucket(list(map(len, tokens)), 2048))
    found = Engine(prepare(build), "de").translate(sources, 1, quick=False)
    int8 = [texts[0] if texts else "" for texts in found]
    return {
        "greedy_bleu_float32": round(bleu(float32, references)[0], 2),
        "greedy_bleu_int8": round(bleu(int8, references)[0], 2),
    }
