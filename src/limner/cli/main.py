"""The `limner` command: runs a subcommand and turns failures into a message and an exit status."""

import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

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
        return int(importlib.import_module(f"limner.cli.{arguments.command}").run(arguments))
    except LimnerError as error:
        log.error("limner: %s", error)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except OSError as error:
        log.error("limner: %s%s", f"{error.filename}: " if error.filename else "", one_line(error))
        return 1
    except KeyboardInterrupt:
        return 130
