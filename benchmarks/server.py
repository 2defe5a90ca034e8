"""The server under 32 clients at once: each answer must be the Python call's for its own request."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cells import HTTP, OWN, PYTHON
from features import FEATURES
from inputs import Inputs, scratch_folder
from systems import Systems

CLIENTS, SECONDS = 32, 60
ASKED, INPUTS = ("poem", "describe", "translate"), 6


def measure(data: Path, out: Path) -> dict:
    with scratch_folder() as scratch, Systems(scratch) as systems:
        inputs, cases = Inputs(data, scratch), []
        for number in range(INPUTS):
            for name in ASKED:
                own = {cell.interface: cell for cell in FEATURES[name].cells if cell.system == OWN}
                given = FEATURES[name].make(inputs, number, 1)
                cases.append((own[HTTP], given, own[PYTHON].call(systems, given)))
        for cell, given, _ in cases[: len(ASKED)]:  # starts the server, and loads its models
            cell.call(systems, given)

        def hammer(turn: int) -> Counter:
            outcomes = Counter()
            while time.monotonic() < deadline:
                cell, given, expected = cases[(turn := turn + 1) % len(cases)]
                answer = cell.time(systems, given)
                if answer.error and answer.error.startswith("status 503"):
                    outcomes["503"] += 1
                    time.sleep(0.5)
                else:
                    outcomes["right" if answer.text == expected else "wrong"] += 1
            return outcomes

        deadline = time.monotonic() + SECONDS
        with ThreadPoolExecutor(CLIENTS) as pool:
            total = sum(pool.map(hammer, range(CLIENTS)), Counter())
    return {"32 clients for a minute": {name: total[name] for name in ("right", "503", "wrong")}}
