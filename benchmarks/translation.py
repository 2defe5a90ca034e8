"""The built-in translators on Multi30k's test sets, at default settings."""

import time
from pathlib import Path

import limner
from limner.data.parallel import read_pairs
from limner.evaluation.bleu import bleu


def measure(data: Path, out: Path) -> dict:
    scores = {}
    for to in ("de", "fr"):
        translator = limner.Translator(to)
        translator.translate("A dog runs.")
        for split in ("test_2016", "test_2017"):
            sources, references = zip(
                *read_pairs(data / f"multi30k/data/task1/raw/{split}_flickr", "en", to), strict=True
            )
            started = time.perf_counter()
            outputs = [each.text for each in translator.translate(list(sources))]
            speed = len(sources) / (time.perf_counter() - started)
            score, signature = bleu(outputs, references)
            scores[f"{split} en-{to}"] = {
                "bleu": round(score, 2),
                "signature": signature,
                "sentences_per_second": round(speed),
            }
            (out.parent / f"translate-{to}").mkdir(exist_ok=True)
            (out.parent / f"translate-{to}/{split}.{to}").write_text("\n".join(outputs) + "\n", "utf-8")
    return scores
