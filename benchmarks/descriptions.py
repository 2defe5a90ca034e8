"""Descriptions of the pictured Task 2 test images: English by CIDEr, German with and without `--from`."""

import json
from pathlib import Path

from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

import limner
from limner.data.captions import read_captioned
from limner.description.consensus import most_agreed
from limner.evaluation.bleu import bleu_1_to_4
from limner.evaluation.meteor import Meteor


def cider(outputs: list[str], references: list) -> float:
    tokenised = (
        PTBTokenizer().tokenize(
            {number: [{"caption": text} for text in texts] for number, texts in enumerate(side)}
        )
        for side in (references, [[text] for text in outputs])
    )
    return round(100 * float(Cider().compute_score(*tokenised)[0]), 1)


def measure(data: Path, out: Path) -> dict:
    task = data / "multi30k/data/task2"
    files = [task / f"raw/test_2016.{number}.{lang}.gz" for lang in ("en", "de") for number in range(1, 6)]
    lines = read_captioned(task / "image_splits/test_2016_images.txt", files, data / "multi30k/images")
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
    scores = {
        "pictures": len(lines),
        "english_cider": cider(own, english),
        "same as describe(sources=...), of 10": sum(
            map(str.__eq__, whole, systems["from five sources"], strict=False)
        ),
    }
    for name, texts in systems.items():
        (*_, bleu), signature = bleu_1_to_4(texts, german)
        scores[name] = {
            "bleu": round(bleu, 2),
            "meteor": round(meteor.score(texts, german), 2),
            "cider": cider(texts, german),
        }
    rows = (
        {"image": each.picture.stem, "en": text, "de": chosen}
        for each, text, chosen in zip(lines, own, systems["from five sources"], strict=True)
    )
    (out / "descriptions.jsonl").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
    )
    return scores | {"signatures": [signature, meteor.signature]}
