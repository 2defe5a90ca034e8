"""Timing a whole command, from start to exit; and each command's first use."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from limner.runtime.store import size_of

LIMNER = [sys.executable, "-m", "limner"]
# A child inherits its parent's peak memory, so a small process in between does the measuring.
_STOPWATCH = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
seconds, kibibytes = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
error = f"status {done.returncode}: {(done.stderr or done.stdout)[-500:]}" if done.returncode else None
print(json.dumps([seconds, done.stdout.strip(), error, round(kibibytes * 1024 / 1e6)]))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    text: str
    error: str | None = None
    peak_mb: int | None = None


def time_command(command: list, **env: str) -> Timing:
    stopwatch = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    return Timing(*json.loads(subprocess.check_output(stopwatch, env=os.environ | env)))


def timed(commands: list[list], **env: str) -> dict:
    runs = [time_command(command, **env) for command in commands]
    if error := next((each.error for each in runs if each.error), None):
        raise SystemExit(f"a timed command ended with {error}")
    return {
        "seconds": round(statistics.mean(each.seconds for each in runs), 3),
        "peak_mb": max(each.peak_mb for each in runs),
    }


def first_use(data: Path, out: Path) -> dict:
    photo = data / "photos/00.jpg"
    scores = {}
    for arguments in (["poem", photo], ["describe", photo], ["translate", "A dog runs.", "--to=de"]):
        with tempfile.TemporaryDirectory() as cache:
            scores[arguments[0]] = timed([[*LIMNER, *arguments]], LIMNER_CACHE=cache) | {
                f"{part}_mb": round(size_of(Path(cache, part)) / 1e6) for part in ("downloads", "prepared")
            }
    return scores
