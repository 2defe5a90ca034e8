"""The phrase-based system: what training costs as the corpus grows, and decoding speed beside Thot's.

THOT_PYTHON names the interpreter of Thot's environment. The runs are kept under LIMNER_RUNS.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from commands import LIMNER, timed

from limner.data.splits import Layout
from limner.evaluation.metrics import METRICS, Texts
from limner.runtime import runs
from limner.runtime.files import write_lines
from limner.runtime.trained import load_translator
from limner.training.stages.parallel_text import Prepared

THOT_SHARE = 0.05  # of the training pairs
CORPORA = {
    "phrase-tenth": ["share=0.1"],
    "phrase": [],
    "phrase-task2": ["task=2", "lengths=[3,50]", "length_ratio=3"],
}


def growth(data: Path, out: Path) -> dict:
    scores = {}
    for name, settings in CORPORA.items():
        shutil.rmtree(run := Path(os.environ["LIMNER_RUNS"]) / "benchmark" / name, ignore_errors=True)
        cost = timed(
            [[*LIMNER, "train", "phrase", "--data", data, "--out", run, *(f"--set={s}" for s in settings)]]
        )
        stages = runs.stages(run)
        seconds = {
            stage: json.loads((folder / "done.json").read_text())["seconds"]
            for stage, folder in stages.items()
        }
        scores[name] = (
            json.loads((stages["words"] / "statistics.json").read_text()) | cost | {"stages": seconds}
        )
    return scores


def decoding(data: Path, out: Path) -> dict:
    """After `growth`, whose runs it uses."""
    folder, test = (
        Path(os.environ["LIMNER_RUNS"]) / "benchmark",
        Layout.find(data).read("test_2016", "en", "de"),
    )

    def scored(speed: float, outputs: list[str]) -> dict:
        bleu = METRICS["bleu"](Texts(outputs, test.references, "de")).value
        return {"sentences_per_second": round(speed, 1), "bleu": round(bleu, 2)}

    small = ["--out", folder / "phrase-small", f"--set=share={THOT_SHARE}"]
    subprocess.run([*LIMNER, "train", "phrase", "--data", data, *small], check=True)
    scores = {}
    for name in ("phrase", "phrase-small"):
        system = load_translator([folder / name])
        system.write([["A dog runs."]])
        started = time.perf_counter()
        outputs = [found[0].text for found in system.write(test.sources)]
        scores[name] = scored(len(outputs) / (time.perf_counter() - started), outputs)
    corpus = Prepared.load(runs.stages(folder / "phrase-small")["words"])
    training = train_thot(folder / "thot", corpus, test.sources)
    found = _run_thot(folder / "thot", "decode")
    scores["thot-small"] = (
        scored(found["speed"], list(map(corpus.segmenter.join, found["outputs"]))) | training
    )
    return scores | {
        "times_the_peer": round(scores["phrase-small"]["sentences_per_second"] / found["speed"], 2)
    }


def train_thot(folder: Path, corpus: Prepared, sources: list) -> dict:
    """On the same tokens as Limner's system, unless that was done before."""
    if not (folder / "train.json").exists():
        for lang, sentences in zip(("en", "de"), corpus.tokens(), strict=True):
            (folder / lang).mkdir(parents=True, exist_ok=True)
            write_lines(folder / lang / "train.txt", (" ".join(each) + "\n" for each in sentences))
        write_lines(
            folder / "test.txt", (" ".join(corpus.segmenter.source_words(own[0])) + "\n" for own in sources)
        )
        _run_thot(folder, "train")
    return {"training_seconds": json.loads((folder / "train.json").read_text())["seconds"]}


def _run_thot(folder: Path, job: str) -> dict:
    subprocess.run(
        [os.environ["THOT_PYTHON"], Path(__file__).with_name("thot_peer.py"), folder, job], check=True
    )
    return json.loads((folder / f"{job}.json").read_text())
