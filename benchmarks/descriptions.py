"""Descriptions of the pictured Task 2 test images: English by CIDEr, German with and without `--from`."""

import json
from pathlib import Path

from inputs import described_pictures

import limner
from limner.description.consensus import most_agreed
from limner.evaluation.bleu import bleu_1_to_4
from limner.evaluation.meteor import Meteor
from limner.evaluation.metrics import METRICS, Texts


def measure(data: Path, out: Path) -> dict:
    lines = described_pictures(data)
    english, german = ([each.captions[part] for each in lines] for part in (slice(5), slice(5, 10)))
    describer, meteor = limner.Describer(), Meteor("de")
    own = [each.text for each in describer.describe([each.picture for each in lines])]
    # What `--from` does, without looking at every picture a second time. A sample is checked below.
    translated = [
        [each.text for each in describer.translator("de").translate([*sources, text], line.picture)]
        for line, sources, text in zip(lines, english, own, strict=True)
    ]
    systems = {
        "first source translated": [texts[0] for texts in translated],
        "photo alone": [texts[-1] for texts in translated],
        "from five sources": [most_agreed(texts[:-1], texts[-1]) for texts in translated],
    }
    whole = [describer.describe(each.picture, "de", sources=each.captions[:5]).text for each in lines[:10]]
    english_cider = METRICS["cider"](Texts(own, english, "en"))
    scores = {
        "pictures": len(lines),
        "english_cider": round(english_cider.value, 1),
        "same as describe(sources=...), of 10": sum(
            map(str.__eq__, whole, systems["from five sources"], strict=False)
        ),
    }
    for name, texts in systems.items():
        (*_, bleu), signature = bleu_1_to_4(texts, german)
        scores[name] = {
            "bleu": round(bleu, 2),
            "meteor": round(meteor.score(texts, german), 2),
            "cider": round(METRICS["cider"](Texts(texts, german, "de")).value, 1),
        }
    rows = (
        {"image": each.picture.stem, "en": text, "de": chosen}
        for each, text, chosen in zip(lines, own, systems["from five sources"], strict=True)
    )
    (out / "descriptions.jsonl").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
    )
    return scores | {"signatures": [signature, meteor.signature, english_cider.signature]}
