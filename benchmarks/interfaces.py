"""Every feature, through each interface, at two sizes, beside the peers. The table is in features.py."""

import json
import statistics
import sys
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import llama_peer
from cells import COMMAND, INTERFACES, LLAMA, OWN, PYTHON, Cell
from commands import Timing
from features import FEATURES, Feature
from inputs import Input, Inputs, scratch_folder
from machine import cpu
from systems import Systems

from limner.runtime.files import write_lines

REPEATS = 4
SIZES = {"usual": 1, "tenfold": 10}
# "Cup" has two senses, so these also load the encoder that a translator needs only then.
_WARM_PHOTO = Path(__file__).parents[1] / "examples/coffee.jpg"
_WARM_TEXTS = ("Look at the cup!", "A cup is on the table.")


def measure(data: Path, out: Path, repeats: int = REPEATS, features: Collection[str] = FEATURES) -> dict:
    """The rows go to interfaces.jsonl as they come. Those of features that are not named stay."""
    started, path = time.monotonic(), out / "interfaces.jsonl"
    earlier = map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else [])
    rows = [row for row in earlier if row["feature"] in FEATURES.keys() - features]
    if no_llama := llama_peer.missing():
        print(no_llama, file=sys.stderr)
    with scratch_folder() as scratch, Systems(scratch) as systems:
        matrix = Matrix(Inputs(data, scratch), systems, repeats, without=LLAMA if no_llama else None)
        for name in filter(features.__contains__, FEATURES):
            for row in matrix.rows(name):
                rows.append(row)
                print(_line(row), flush=True)
                write_lines(path, (json.dumps(each, ensure_ascii=False) + "\n" for each in rows))
    return {
        "features": list(features),
        "repeats": repeats,
        "minutes": round((time.monotonic() - started) / 60, 1),
        "peers": systems.versions | ({LLAMA: no_llama} if no_llama else {}),
    }


class Matrix:
    def __init__(self, inputs: Inputs, systems: Systems, repeats: int, without: str | None) -> None:
        self._inputs, self._systems, self._repeats, self._without = inputs, systems, repeats, without
        self._warm: set[tuple] = set()

    def rows(self, name: str) -> Iterator[dict]:
        feature = FEATURES[name]
        for size, scale in SIZES.items():
            cells = [c for c in feature.cells if c.system != self._without and (c.tenfold or scale == 1)]
            in_python: list[Timing] = []
            # Commands come last, so that their files are in the page cache, Limner's and the peers' alike.
            for interface in INTERFACES:
                if not (rivals := [cell for cell in cells if cell.interface == interface]):
                    continue
                peers = self._take_turns(name, rivals, scale)
                own = peers.pop(OWN)
                row = {"feature": name, "size": size, "interface": interface} | _summary(own, feature)
                if interface == PYTHON:
                    in_python = own
                elif in_python:
                    row["same_as_python"] = sum(
                        not a.error and a.text == b.text for a, b in zip(own, in_python, strict=True)
                    )
                row["peers"] = {
                    peer: {"times_its_speed": _ratio(timings, own)} | _summary(timings, feature)
                    for peer, timings in peers.items()
                }
                yield row | {"cpu": cpu()}

    def _take_turns(self, name: str, cells: list[Cell], scale: int) -> dict[str, list[Timing]]:
        timings: dict[str, list[Timing]] = {cell.system: [] for cell in cells}
        for number in range(self._repeats):
            if due := [cell for cell in cells if number * cell.fewer < self._repeats]:
                given = FEATURES[name].make(self._inputs, number, scale)
            for cell in due:
                self._warm_up(cell, cell.loads or name, given)
                timings[cell.system].append(cell.time(self._systems, given))
        return timings

    def _warm_up(self, cell: Cell, models: str, like: Input) -> None:
        """On another photo and other sentences, so that nothing of a timed input is remembered."""
        if cell.interface != COMMAND and (key := (cell.interface, models, like.corpus)) not in self._warm:
            self._warm.add(key)
            other = replace(like, photo=like.photo and _WARM_PHOTO, texts=like.texts and _WARM_TEXTS)
            cell.time(self._systems, other)


def _summary(timings: list[Timing], feature: Feature) -> dict:
    summary = {
        "inputs": len(timings),
        "seconds": round(statistics.mean(each.seconds for each in timings), 3),
        "each": [round(each.seconds, 3) for each in timings],
    }
    if timings[0].peak_mb:
        summary["peak_mb"] = max(each.peak_mb for each in timings)
    if errors := [each.error for each in timings if each.error]:
        summary["errors"] = errors
    if feature.well_formed:  # only then is the text worth keeping: the others hold the data sets' own
        summary["well_formed"] = sum(feature.well_formed(each.text) for each in timings)
        summary["texts"] = [each.text for each in timings]
    return summary


def _ratio(peer: list[Timing], own: list[Timing]) -> float | None:
    """Over the inputs that both were given. A failure has no speed."""
    pairs = list(zip(peer, own, strict=False))
    if any(each.error for pair in pairs for each in pair):
        return None
    return round(sum(a.seconds for a, _ in pairs) / sum(b.seconds for _, b in pairs), 2)


def _line(row: dict) -> str:
    parts = ["{feature:19}{size:8}{interface:8}{seconds:8.3f} s, mean of {inputs}".format(**row)]
    parts += [f"{name} {row[name]}" for name in ("peak_mb", "same_as_python", "errors") if name in row]
    for name, peer in row["peers"].items():
        parts.append(f"{name} {peer['seconds']} s ({peer.get('errors') or peer['times_its_speed']})")
    return "; ".join(parts)
