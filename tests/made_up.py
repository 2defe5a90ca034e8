"""A made-up corpus of coloured animals, whose pictures show the colour, and a tiny ResNet to look at them."""

import json
import random

import torch
from PIL import Image

COLOURS = {"red": "rote", "green": "grüne", "blue": "blaue"}
ANIMALS = {"cat": "Katze", "goat": "Ziege", "duck": "Ente", "cow": "Kuh", "mouse": "Maus"}
VERBS = {"sleeps": "schläft", "runs": "rennt", "waits": "wartet", "eats": "frisst"}
PLACES = {"here": "hier", "outside": "draußen", "today": "heute"}
SMALL = "hidden=32 embedding=24 attention=16 dropout=0 annotation_dropout=0 output_dropout=0".split()


def sentence(rng):
    colour, animal, verb, place = (rng.choice(list(each)) for each in (COLOURS, ANIMALS, VERBS, PLACES))
    english = f"A {colour} {animal} {verb} {place}."
    return colour, english, f"Eine {COLOURS[colour]} {ANIMALS[animal]} {VERBS[verb]} {PLACES[place]}."


def corpus(folder, sizes=(("train", 240), ("val", 20), ("test", 100))):
    """Every fourth line's picture is missing."""
    (folder / "images").mkdir(parents=True)
    rng = random.Random(0)
    for split, size in sizes:
        colours, english, german = zip(*(sentence(rng) for _ in range(size)), strict=True)
        names = [f"{colour}{line % 5}.jpg" if line % 4 else "lost.jpg" for line, colour in enumerate(colours)]
        for ending, lines in (("en", english), ("de", german), ("images", names)):
            (folder / f"{split}.{ending}").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    for colour in COLOURS:
        for size in range(5):
            Image.new("RGB", (20 + size, 20), colour).save(folder / "images" / f"{colour}{size}.png")
    return folder


def resnet(folder):
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    config = ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1, 1, 2, 1], layer_type="basic"
    )
    model = ResNetModel(config)
    model(torch.randn(4, 3, 32, 32))  # so that the batch norms have statistics to fold
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
    )
    return folder


def quick(stage, epochs, rate=0.02):
    loop = f"{{epochs={epochs}, batch_tokens=256, validate_every=1000, average=1}}"
    return [f"{stage}.loop={loop}", f"{stage}.optimiser={{rate={rate}, warmup=5}}"]
