"""Whether poems and descriptions of everyday photos name the subject and are well formed."""

import json
import re
from pathlib import Path

import limner
from limner.runtime.bases import SMOLVLM, fetch


def measure(data: Path, out: Path) -> dict:
    from peer import Peer  # the checks below are also used where torch is not needed

    photos = [json.loads(line) for line in (data / "photos/subjects.jsonl").read_text().splitlines()]
    peer, poet, describer = Peer(str(fetch(SMOLVLM))), limner.Poet(), limner.Describer()
    systems = {
        "peer poem": lambda path, _: peer.ask("poem", path),
        "poem": lambda path, seed: poet.write(path, seed=seed).text,
        "poem, one candidate": lambda path, seed: poet.write(path, seed=seed, candidates=1).text,
        "peer description": lambda path, _: peer.ask("describe", path),
        "description": lambda path, _: describer.describe(path).text,
    }
    rows = []
    for seed, photo in enumerate(photos):
        for name, system in systems.items():
            text = system(str(data / "photos" / photo["image"]), seed)
            named = bool(re.search(rf"\b(?:{'|'.join(photo['subject'])})", text.lower()))
            rows.append(
                {"image": photo["image"], "system": name, "seed": seed, "names_subject": named, "text": text}
            )
    (out / "photos.jsonl").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
    )

    scores: dict = {"photos": len(photos)}
    for name in systems:
        own = [row for row in rows if row["system"] == name]
        is_poem = "poem" in name
        scores[name] = {
            "names_subject": sum(row["names_subject"] for row in own),
            "well_formed": sum((whole_poem if is_poem else plain_sentence)(row["text"]) for row in own),
        }
    return scores


def whole_poem(text: str) -> bool:
    return 3 <= sum(bool(line.strip()) for line in text.splitlines()) <= 10 and text.endswith((".", "?", "!"))


def plain_sentence(text: str) -> bool:
    chatty = re.search(
        r"\b(this|the) (image|picture|photo)|[a-z]\. [A-Z]|\n",
        text.replace("This", "this").replace("The", "the"),
    )
    return not chatty and text.rstrip('"').endswith(".")
