"""One system through one interface: how it is called and timed."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import httpx
import llama_peer
from commands import LIMNER, Timing, time_command
from inputs import Input
from systems import Systems

import limner
from limner.runtime.bases import SMOLVLM, fetch

INTERFACES = PYTHON, HTTP, COMMAND = "python", "http", "command"
OWN, LLAMA = "limner", "llama.cpp"
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Cell:
    system: str
    interface: str
    call: Callable[[Systems, Input], Any]  # gives the text; for a command, its arguments
    fewer: int = 1  # a slow cell gets the repeats divided by this
    tenfold: bool = True
    loads: str | None = None  # cells that load the same models share a warm-up

    def time(self, systems: Systems, given: Input) -> Timing:
        if self.interface == COMMAND:
            arguments = self.call(systems, given)
            timing = time_command(arguments)
            if "--json" not in arguments or timing.error:
                return timing
            return replace(timing, text=_text([json.loads(line) for line in timing.text.split("\n")]))
        started, text, error = time.perf_counter(), "", None
        try:
            text = self.call(systems, given)
        except limner.InputError as failure:
            error = str(failure)
        except httpx.HTTPStatusError as failure:
            error = f"status {failure.response.status_code}: {failure.response.text}"
        return Timing(time.perf_counter() - started, text, error)


def _text(answer: Any) -> str:
    """What Limner wrote, in one form whatever the interface."""
    match answer:
        case str():
            return answer
        case list():
            return "\n".join(map(_text, answer))
        case {"text": text} | {"translatedText": text}:
            return _text(text)
    return answer.text


def python(call: Callable[[Systems, Input], Any], **options: Any) -> Cell:
    return Cell(OWN, PYTHON, lambda systems, given: _text(call(systems, given)), **options)


def http(route: str, fields: Callable[[Input], dict], **options: Any) -> Cell:
    def post(systems: Systems, given: Input) -> str:
        files = given.photo and {"image": (given.photo.name, given.photo.read_bytes())}
        return _text(systems.server.post(route, data=fields(given), files=files).raise_for_status().json())

    return Cell(OWN, HTTP, post, **options)


def command(arguments: Callable[[Input], list], **options: Any) -> Cell:
    return Cell(OWN, COMMAND, lambda _, given: [*LIMNER, *arguments(given)], **options)


def transformers(task: str, interface: str, name: str = "transformers", **options: Any) -> Cell:
    calls = {
        PYTHON: lambda systems, given: systems.smolvlm.ask(task, given.photo),
        COMMAND: lambda _, given: [sys.executable, _HERE / "peer.py", fetch(SMOLVLM), task, given.photo],
    }
    return Cell(name, interface, calls[interface], loads="transformers", **options)


def llama(task: str, interface: str, **options: Any) -> Cell:
    calls = {
        HTTP: lambda systems, given: systems.llama.ask(task, given.photo),
        COMMAND: lambda _, given: llama_peer.command(task, given.photo),
    }
    return Cell(LLAMA, interface, calls[interface], loads=LLAMA, **options)


def t5(interface: str, **options: Any) -> Cell:
    script = [sys.executable, _HERE / "t5_peer.py"]
    calls = {
        PYTHON: lambda systems, given: "\n".join(systems.t5(list(given.texts))),
        COMMAND: lambda systems, given: [*script, systems.t5_folder, "de", given.lines],
    }
    return Cell("t5-small", interface, calls[interface], loads="t5", **options)
