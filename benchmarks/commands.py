"""Whole commands, from start to exit: with the models prepared, and on first use."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from limner.runtime.bases import SMOLVLM, fetch
from limner.runtime.store import size_of

LIMNER = [sys.executable, "-m", "limner"]
# A child inherits its parent's peak memory, so a small process in between does the measuring.
_STOPWATCH = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


def timed(commands: list[list], **env: str) -> dict:
    runs = [
        json.loads(
            subprocess.check_output([sys.executable, "-c", _STOPWATCH, *command], env=os.environ | env)
        )
        for command in commands
    ]
    return {
        "seconds": round(statistics.mean(seconds for seconds, _ in runs), 3),
        "peak_mb": round(max(kibibytes for _, kibibytes in runs) * 1024 / 1e6),
    }


def prepared(data: Path, out: Path) -> dict:
    photos = sorted((data / "photos").glob("*.jpg"))[::6]
    peer = [sys.executable, Path(__file__).with_name("peer.py"), fetch(SMOLVLM)]
    scores = {"help": timed([[*LIMNER, "--help"]] * 10)}
    for task in ("poem", "describe"):
        both = {
            f"peer {task}": [[*peer, task, photo] for photo in photos],
            task: [
                [*LIMNER, task, photo, *(["--seed", str(seed)] if task == "poem" else [])]
                for seed, photo in enumerate(photos)
            ],
        }
        for name, commands in both.items():
            timed(commands[:1])  # so that both read their weights from the page cache
            scores[name] = timed(commands)
        scores[task]["times_the_peer"] = round(scores[f"peer {task}"]["seconds"] / scores[task]["seconds"], 2)
    scores["describe en,de,fr"] = timed([[*LIMNER, "describe", photo, "--lang=en,de,fr"] for photo in photos])
    scores["translate"] = timed([[*LIMNER, "translate", "A dog runs along the beach.", "--to=de"]] * 5)
    return scores


def first_use(data: Path, out: Path) -> dict:
    photo = data / "photos/00.jpg"
    scores = {}
    for arguments in (["poem", photo], ["describe", photo], ["translate", "A dog runs.", "--to=de"]):
        with tempfile.TemporaryDirectory() as cache:
            scores[arguments[0]] = timed([[*LIMNER, *arguments]], LIMNER_CACHE=cache) | {
                f"{part}_mb": round(size_of(Path(cache, part)) / 1e6) for part in ("downloads", "prepared")
            }
    return scores
