"""Speed and quality with the models loaded, from the same calls. The systems take turns on each photo."""

import json
import re
import statistics
import time
from pathlib import Path

from peer import Peer

import limner
from limner.runtime.bases import SMOLVLM, fetch


def measure(data: Path, out: Path) -> dict:
    photos = [json.loads(line) for line in (data / "photos/subjects.jsonl").read_text().splitlines()]
    peer, poet, describer = Peer(str(fetch(SMOLVLM))), limner.Poet(), limner.Describer()
    systems = {
        "peer poem": lambda path, _: peer.ask("poem", path),
        "poem": lambda path, seed: poet.write(path, seed=seed).text,
        "poem, one candidate": lambda path, seed: poet.write(path, seed=seed, candidates=1).text,
        "peer description": lambda path, _: peer.ask("describe", path),
        "description": lambda path, _: describer.describe(path).text,
    }
    for system in systems.values():
        system(str(Path(__file__).parents[1] / "examples/cat.jpg"), 0)

    rows = []
    for seed, photo in enumerate(photos):
        for name, system in systems.items():
            started = time.perf_counter()
            text = system(str(data / "photos" / photo["image"]), seed)
            seconds = round(time.perf_counter() - started, 3)
            named = bool(re.search(rf"\b(?:{'|'.join(photo['subject'])})", text.lower()))
            rows.append(
                {
                    "image": photo["image"],
                    "system": name,
                    "seed": seed,
                    "seconds": seconds,
                    "names_subject": named,
                    "text": text,
                }
            )
    (out / "photos.jsonl").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
    )

    scores: dict = {"photos": len(photos)}
    for name in systems:
        own = [row for row in rows if row["system"] == name]
        is_poem = "poem" in name
        scores[name] = {
            "seconds": round(statistics.mean(row["seconds"] for row in own), 3),
            "names_subject": sum(row["names_subject"] for row in own),
            "well_formed": sum((_whole_poem if is_poem else _plain_sentence)(row["text"]) for row in own),
        }
        peers = scores["peer poem" if is_poem else "peer description"]
        scores[name]["times_the_peer"] = round(peers["seconds"] / scores[name]["seconds"], 2)
    return scores


def _whole_poem(text: str) -> bool:
    return 3 <= sum(bool(line.strip()) for line in text.splitlines()) <= 10 and text.endswith((".", "?", "!"))


def _plain_sentence(text: str) -> bool:
    chatty = re.search(
        r"\b(this|the) (image|picture|photo)|[a-z]\. [A-Z]|\n",
        text.replace("This", "this").replace("The", "the"),
    )
    return not chatty and text.rstrip('"').endswith(".")
