"""Transformer-Tiny's training and decoding speed, beside Joey NMT and eole, each at its best setting.

JOEYNMT_PYTHON and EOLE_PYTHON name the interpreters of their environments, and LIMNER_RUNS the folder
that holds `tiny-norm-first`: a run of transformer-tiny with `norm_first`, the only order that eole has.
Every toolkit is timed on text that is cut already, and divides a log chance by the plain length.
"""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from toolkit_peers import STEPS, WARM

from limner.data.splits import Layout
from limner.evaluation.metrics import METRICS, Texts
from limner.nets.hardware import compute_dtype
from limner.nets.seq2seq.decoding import Ensemble, choose
from limner.nets.seq2seq.system import System
from limner.runtime import runs
from limner.runtime.files import write_lines
from limner.training.loop import fit
from limner.training.recipe import load_recipe
from limner.training.stage import Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.team import Team

NATIVE = ["bf16"] * (compute_dtype(torch.device("cpu")) == torch.bfloat16)
# Joey NMT is far behind eole at any batch size, so it gets just its best one.
SETTINGS = {
    "train": {
        "joeynmt": [[1024]],
        "eole": [[batch, each] for batch in (1024, 4096) for each in ("fp32", *NATIVE)],
    },
    "decode": {
        "joeynmt": [[1024]],
        "eole": [[batch, each] for batch in (512, 2048) for each in ("fp32", "int8")],
    },
}


def measure(data: Path, out: Path) -> dict:
    run = Path(os.environ["LIMNER_RUNS"]) / "tiny-norm-first"
    stages = runs.stages(run)
    corpus, test = Prepared.load(stages["corpus"]), Layout.find(data).read("test_2016", "en", "de")

    def decoded(speed: float, outputs: list[str]) -> dict:
        return {
            "speed": round(speed, 1),
            "bleu": round(METRICS["bleu"](Texts(outputs, test.references, "de")).value, 2),
        }

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_files(folder, corpus, test, stages["model"])
        scores = {"train": {}, "decode": {}}
        for processes in sorted({1, os.cpu_count()}):
            launcher = [
                "-m",
                "torch.distributed.run",
                f"--nproc-per-node={processes}",
                "--master-addr=127.0.0.1",
            ]
            subprocess.run([sys.executable, *launcher, __file__, data, stages["corpus"], folder], check=True)
            scores["train"][f"limner {processes} processes"] = json.loads(
                (folder / "measured.json").read_text()
            )
        system = System.load(stages["model"] / runs.NETWORK, corpus.segmenter)
        lines, ensemble = system.lines(test.sources, None), Ensemble([system.network])
        started = time.perf_counter()
        best = [choose([beam], 1).tokens for beam in ensemble.search([lines], 5)]
        speed = len(best) / (time.perf_counter() - started)
        scores["decode"]["limner"] = decoded(speed, list(map(corpus.segmenter.decode, best)))
        for job, peers in SETTINGS.items():
            for peer, settings in peers.items():
                for setting in settings:
                    found = _run_peer(peer, folder, job, setting)
                    scores[job][" ".join(map(str, [peer, *setting]))] = (
                        decoded(
                            found["speed"],
                            [corpus.segmenter.join(_unended(each)) for each in found["outputs"]],
                        )
                        if job == "decode"
                        else {"speed": round(found["speed"])}
                    )
            ours, theirs = (
                max(each["speed"] for name, each in scores[job].items() if name.startswith("limner") == own)
                for own in (True, False)
            )
            scores[job]["times_the_fastest_peer"] = round(ours / theirs, 2)
    return scores | {"bfloat16": bool(NATIVE)}


def _unended(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token != "</s>"]


def _write_files(folder: Path, corpus: Prepared, test, model: Path) -> None:
    """The peers get text that is cut already, and the same two vocabularies."""
    segmenter = corpus.segmenter
    sources = [segmenter.encode_source(segmenter.source_words(texts[0]))[:-1] for texts in test.sources]
    cut = [[segmenter.source_tokens[token] for token in tokens] for tokens in sources]
    vocabularies = segmenter.source_tokens, segmenter.target_tokens
    for lang, train, tokens in zip(("en", "de"), corpus.tokens(), vocabularies, strict=True):
        write_lines(folder / f"train.{lang}", (" ".join(each) + "\n" for each in train))
        write_lines(folder / f"test.{lang}", (" ".join(each) + "\n" for each in cut))
        write_lines(folder / f"vocabulary.{lang}", (f"{token}\n" for token in tokens))
        write_lines(folder / f"counts.{lang}", (f"{token}\t1\n" for token in tokens[4:]))
    shutil.copy(model / runs.NETWORK, folder)


def _training_speed(data: Path, corpus: Path, folder: Path, team: Team) -> float:
    """Target tokens a second in the real loop, after the same warm-up as the peers have."""
    stage = load_recipe(
        "transformer-tiny", ["norm_first=true", f"model.loop={{steps={STEPS + 1}, batch_tokens=4096}}"]
    )["model"]
    task, _ = stage.task(Workspace(data, folder, {"corpus": corpus}))
    steps = []

    def collate(lines, rng):
        steps.append((time.perf_counter(), sum(task.lengths[line] for line in lines)))
        return task.collate(lines, rng)

    (scratch := folder / f"limner-{team.size}").mkdir(exist_ok=True)
    fit(
        dataclasses.replace(task, collate=collate, validate=lambda: {"bleu": 0}),
        stage.loop,
        scratch,
        stage.seed,
        team,
    )
    tokens = team.combine(torch.tensor(float(sum(tokens for _, tokens in steps[WARM:-1]))), [], 1)
    return tokens / (steps[-1][0] - steps[WARM][0])


def _run_peer(peer: str, folder: Path, job: str, setting: list) -> dict:
    script = Path(__file__).with_name("toolkit_peers.py")
    command = [os.environ[f"{peer.upper()}_PYTHON"], script, peer, folder, job, *map(str, setting)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=folder)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return json.loads((folder / "measured.json").read_text(encoding="utf-8"))


if __name__ == "__main__":
    with Team.assemble() as assembled:
        measured = {"speed": round(_training_speed(*map(Path, sys.argv[1:]), assembled))}
        if assembled.leads:
            (Path(sys.argv[3]) / "measured.json").write_text(json.dumps(measured))
