"""The process that prepares one model: `python -m limner.nets.export NAME EXPORTER BASE ADAPTER`."""

import contextlib
import importlib
import io
import json
import logging
import sys
import time
import warnings
from pathlib import Path

from limner.errors import LimnerError, ModelError, one_line
from limner.runtime.bases import fetch
from limner.runtime.store import EXPLAINED, Build, install


def _export(build: Build, out: Path) -> None:
    base = fetch(build.base)
    print(f"Converting {build.name} to the fast runtime ...", end="", file=sys.stderr, flush=True)
    started = time.monotonic()
    # The converters narrate every layer, which means nothing to someone waiting for a poem.
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            importlib.import_module(f"limner.nets.export.{build.exporter}").export(base, build.adapter, out)
    except Exception as error:
        print(file=sys.stderr)
        raise ModelError(f"cannot convert {build.base}: {one_line(error)}") from error
    print(f" {time.monotonic() - started:.0f} s", file=sys.stderr)


def main() -> int:
    name, exporter, base, adapter = sys.argv[1:]
    build = Build(name, exporter, base, Path(adapter) if adapter else None)  # type: ignore[arg-type]
    try:
        install(build, lambda out: _export(build, out))
    except LimnerError as error:
        print(json.dumps(str(error)))
        return EXPLAINED
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
