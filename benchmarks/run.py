"""Measure Limner beside its peers on an idle Linux machine: python benchmarks/run.py --data DIR [PART...]"""

import argparse
import json
import pkgutil
from pathlib import Path

from features import FEATURES
from interfaces import REPEATS
from machine import cpu

from limner.runtime.catalogue import built_in
from limner.runtime.store import prepare

PARTS = {
    "interfaces": "interfaces:measure",
    "quality": "quality:measure",
    "matching": "matching:measure",
    "translation": "translation:measure",
    "senses": "senses:measure",
    "descriptions": "descriptions:measure",
    "folder-speed": "folders:speed",
    "folder-memory": "folders:memory",
    "folder-memory-tiny": "folders:memory_with_tiny_model",
    "folder-kills": "folders:kills",
    "server": "server:measure",
    "quantisation": "quantisation:measure",
    "first-use": "commands:first_use",
}
# These need peers in environments of their own, and so run only when named.
RESEARCH = {
    "toolkits": "toolkits:measure",
    "phrase-growth": "phrases:growth",
    "phrase-decoding": "phrases:decoding",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds photos/, senses/, multi30k/, multim_poem/"
    )
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results/everyday")
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)} (the default), or of {', '.join(RESEARCH)}"
    )
    matrix = parser.add_argument_group("interfaces")
    matrix.add_argument(
        "--repeats", type=int, default=REPEATS, metavar="N", help="inputs a cell; slow ones get N/2 or N/4"
    )
    matrix.add_argument("--feature", action="append", choices=FEATURES, help="only this one; repeatable")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    options = {"interfaces": {"repeats": arguments.repeats, "features": arguments.feature or FEATURES}}
    if unknown := set(arguments.parts) - PARTS.keys() - RESEARCH.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for builds in built_in().values() if set(arguments.parts or PARTS) & PARTS.keys() else ():
        for build in builds:
            prepare(build)
    for part in arguments.parts or PARTS:
        measure = pkgutil.resolve_name((PARTS | RESEARCH)[part])
        measured = measure(arguments.data, arguments.out, **options.get(part, {}))
        scores = json.dumps(measured | {"cpu": cpu()}, indent=2)
        (arguments.out / f"{part}.json").write_text(scores + "\n")
        print(part, scores, flush=True)


if __name__ == "__main__":
    main()
