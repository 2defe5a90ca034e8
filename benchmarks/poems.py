"""The poet on 100 fixed photos, beside SmolVLM's poems, for a judge who sees nothing else.

python benchmarks/poems.py write RESULTS --data DIR [--model RUN]
python benchmarks/poems.py sheets RESULTS --data DIR    # prints what the judge is shown
python benchmarks/poems.py tally RESULTS                # once its verdicts.jsonl is there
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import limner
from limner.poetry.sounds import sounds
from limner.poetry.words import words

PHOTOS = (Path(__file__).with_name("sets") / "poem_photos.txt").read_text(encoding="utf-8").split()
PEER = Path(__file__).parents[1] / "results/poet-critics/peer.jsonl"
FORMS, IN_FORMS = ("haiku", "couplet", "quatrain"), 30  # the first photos get each form too
JOBS = [("free", seed) for seed in range(len(PHOTOS))]
JOBS += [(form, seed) for form in FORMS for seed in range(IN_FORMS)]


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write(poet: limner.Poet, data: Path, form: str, seed: int) -> dict:
    """A photo's seed is its place in the list."""
    row = {"image": PHOTOS[seed], "form": form, "seed": seed}
    try:
        return row | {"text": poet.write(data / PHOTOS[seed], form=form, seed=seed).text}
    except limner.InputError as error:
        return row | {"text": "", "error": str(error)}


def sides(seed: int) -> list[str]:
    """The letters of Limner's poem and of the peer's."""
    return random.Random(seed).sample("AB", 2)


def sheets(poems: list[dict], data: Path) -> Iterator[dict]:
    peer = {row["image"]: row["text"] for row in read(PEER)}
    for row in poems:
        shown = zip(sides(row["seed"]), (row["text"], peer[row["image"]]), strict=True)
        texts = dict(sorted(shown)) if row["form"] == "free" else {"A": row["text"]}
        yield {"id": f"{row['form']}-{row['seed']}", "image": str(data / row["image"])} | texts


def keeps_form(form: str, text: str) -> bool:
    lines = [words(line) for line in text.splitlines()]
    if form == "haiku":
        return [sum(sounds().syllables(word) or 99 for word in line) for line in lines] == [5, 7, 5]
    count = {"couplet": 2, "quatrain": 4}[form]
    return len(lines) == count and lines[-1][-1] in sounds().rhymes(lines[count // 2 - 1][-1])


def sharing_a_phrase(texts: list[str]) -> int:
    """How many have a run of four words that more than two of the others have too."""
    users = defaultdict(set)
    for number, found in enumerate(map(words, texts)):
        for start in range(len(found) - 3):
            users[tuple(found[start : start + 4])].add(number)
    return len({number for each in users.values() if len(each) > 3 for number in each})


def tally(poems: list[dict], verdicts: list[dict]) -> dict:
    by_id, scores = {each["id"]: each for each in verdicts}, {}
    for form in ("free", *FORMS):
        rows = [row for row in poems if row["form"] == form]
        judged = [
            (by_id[f"{form}-{row['seed']}"], sides(row["seed"])[0] if form == "free" else "A") for row in rows
        ]
        faults = [
            (bool(verdict[side]["senseless_line"]), verdict[side]["wrong_subject"])
            for verdict, side in judged
        ]
        scores[form] = {
            "poems": len(rows),
            "refused": sum("error" in row for row in rows),
            "senseless_line": sum(senseless for senseless, _ in faults),
            "wrong_subject": sum(wrong for _, wrong in faults),
            "either": sum(map(any, faults)),
        }
        if form == "free":
            scores[form]["preferred"] = sum(verdict["preferred"] == side for verdict, side in judged)
            scores[form]["sharing_a_phrase"] = sharing_a_phrase([row["text"] for row in rows])
        else:
            scores[form]["keeps_form"] = sum(keeps_form(form, row["text"]) for row in rows)
    return {"verdicts": "model-judged"} | scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("write", "sheets", "tally"))
    parser.add_argument("results", type=Path)
    parser.add_argument("--data", type=Path, default=Path(), help="holds multim_poem/ and multi30k/")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    poems = arguments.results / "poems.jsonl"
    if arguments.action == "write":
        poet = limner.Poet(arguments.model)
        rows = [write(poet, arguments.data, *job) for job in JOBS]
        poems.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    elif arguments.action == "sheets":
        for sheet in sheets(read(poems), arguments.data):
            print(json.dumps(sheet, ensure_ascii=False))
    else:
        scores = json.dumps(tally(read(poems), read(arguments.results / "verdicts.jsonl")), indent=2)
        (arguments.results / "judged.json").write_text(scores + "\n")
        print(scores)


if __name__ == "__main__":
    main()
