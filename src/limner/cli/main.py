"""The `limner` command: runs a subcommand and turns failures into a message and an exit status."""

import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from limner.cli.output import printable
from limner.cli.parser import build_parser
from limner.errors import LimnerError, UsageError, one_line


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.filterwarnings("ignore", module="PIL")  # remarks on odd metadata; real failures are errors
    log = logging.getLogger("limner")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        status = int(importlib.import_module(f"limner.cli.{arguments.command}").run(arguments))
        print(end="", flush=True)  # at exit, a full disk could no longer be reported
        return status
    except LimnerError as error:
        log.error("limner: %s", printable(str(error)))
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        _settle_output()
        return 141
    except OSError as error:
        _settle_output()
        log.error("limner: %s%s", printable(f"{error.filename}: ") if error.filename else "", one_line(error))
        return 1
    except KeyboardInterrupt:
        return 130


def _settle_output() -> None:
    """Drops what cannot be written, or the flush at exit would fail again."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
