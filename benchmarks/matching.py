"""How often `Matcher` finds a picture's own poem, and what a large collection adds to a search."""

import statistics
import time
from pathlib import Path
from unittest import mock

import numpy as np
from commands import LIMNER, timed
from inputs import scratch_folder, write_collection

import limner
from limner.data.poems import Illustrated, read_illustrated
from limner.evaluation.retrieval import recall
from limner.runtime.encoders import TextEncoder
from limner.runtime.tensors import Floats

SMALL, LARGE = 100, 100_000
SEARCHES = 200
_WIDTH = 768  # of SigLIP's vectors


def measure(data: Path, out: Path) -> dict:
    pairs = read_illustrated(data / "multim_poem", "test")
    with scratch_folder() as scratch:
        return {"search, on random vectors": search_cost(pairs, scratch), "image to poem": retrieval(pairs)}


def retrieval(pairs: list[Illustrated]) -> dict:
    matcher, scores = limner.Matcher([each.text for each in pairs]), []
    for pair in pairs:
        by_text = {each.text: each.score for each in matcher.match(pair.picture, top=len(pairs)).matches}
        scores.append([by_text[each.text] for each in pairs])
    return {"pairs": len(pairs)} | {name: round(value, 1) for name, value in recall(np.array(scores)).items()}


def search_cost(pairs: list[Illustrated], scratch: Path) -> dict:
    """Only SigLIP's reading of the poems is stood in for: an exact search costs the same on any vectors."""
    rng, photo = np.random.default_rng(0), pairs[0].picture

    def unit_vector(*_: object) -> Floats:
        vector = rng.standard_normal(_WIDTH, np.float32)
        return vector / np.linalg.norm(vector)

    scores = {}
    for size in (SMALL, LARGE):
        poems = (f"{pairs[number % len(pairs)].text} {number}" for number in range(size))
        path = write_collection(scratch / f"{size}.jsonl", poems)
        with mock.patch.object(TextEncoder, "__call__", unit_vector):
            limner.Matcher(path).match(photo)
        matcher = limner.Matcher(path)  # this one reads the index from its file
        matcher.match(photo)
        seconds = []
        for picture in [unit_vector() for _ in range(SEARCHES)]:
            started = time.perf_counter()
            matcher.search(picture, 3)
            seconds.append(time.perf_counter() - started)
        scores[size] = {
            "search_ms": round(1000 * statistics.mean(seconds), 2),
            "command": timed([[*LIMNER, "match", photo, "--poems", path]] * 3),
        }
    return scores | {"added_ms": round(scores[LARGE]["search_ms"] - scores[SMALL]["search_ms"], 2)}
