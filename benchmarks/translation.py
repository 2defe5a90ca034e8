"""The built-in translators at default settings, beside their base on CTranslate2 at int8 and beam 4."""

import tempfile
import time
from pathlib import Path

from sacrebleu.metrics import CHRF
from t5_peer import T5Peer, convert

import limner
from limner.data.parallel import read_pairs
from limner.evaluation.bleu import bleu

SETS = Path(__file__).with_name("sets")


def measure(data: Path, out: Path) -> dict:
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = convert(Path(scratch))
        for to in ("de", "fr"):
            translator = limner.Translator(to)
            systems = {
                "peer": T5Peer(folder, to),
                "limner": lambda texts, own=translator: [each.text for each in own.translate(texts)],
            }
            for system in systems.values():
                system(["A dog runs."])
            for split in ("test_2016", "test_2017"):
                pairs = read_pairs(data / f"multi30k/data/task1/raw/{split}_flickr", "en", to)
                scores[f"{split} en-{to}"], outputs = _compare(systems, pairs)
                (out.parent / f"translate-{to}/{split}.{to}").write_text("\n".join(outputs) + "\n", "utf-8")
            for name, pairs in _other_text(to).items():
                scores[f"{name} en-{to}"], _ = _compare(systems, pairs)
            texts = [source for source, _ in _other_text(to)["other captions"]][:100]
            alone = [translator.translate(text).text for text in texts]
            together = systems["limner"](texts)
            scores[f"same alone as in a batch, of 100, en-{to}"] = sum(
                map(str.__eq__, alone, together, strict=True)
            )
    return scores


def _other_text(to: str) -> dict[str, list[tuple[str, str]]]:
    column, sets = {"de": -2, "fr": -1}[to], {}
    for name in ("captions", "ordinary"):
        for line in (SETS / f"{name}.tsv").read_text(encoding="utf-8").splitlines():
            cells = line.split("\t")
            sets.setdefault("other captions" if name == "captions" else cells[0], []).append(
                (cells[-3], cells[column])
            )
    return sets


def _compare(systems: dict, pairs: list[tuple[str, str]]) -> tuple[dict, list[str]]:
    sources, references = map(list, zip(*pairs, strict=True))
    outputs, seconds = {}, {}
    for name, system in systems.items():
        started = time.perf_counter()
        outputs[name] = system(sources)
        seconds[name] = time.perf_counter() - started
    scores = {
        name: {
            "bleu": round(bleu(texts, references)[0], 2),
            "chrf": round(CHRF().corpus_score(texts, [references]).score, 2),
            "sentences_per_second": round(len(pairs) / seconds[name]),
        }
        for name, texts in outputs.items()
    }
    scores |= {
        "times_the_peer": round(seconds["peer"] / seconds["limner"], 2),
        "signature": bleu(sources, references)[1],
    }
    return scores, outputs["limner"]
