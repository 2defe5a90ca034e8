import itertools
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from limner.cli.photos import run_job
from limner.errors import UsageError
from limner.library.work import Poems


def run(arguments: Namespace) -> int:
    names = "form", "lines", "width", "mood", "including", "avoid", "about", "candidates", "seed"
    options: Any = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if arguments.count != 1 and (arguments.write or arguments.output or arguments.card):
        raise UsageError("a photo keeps one poem, so --count does not go with --write, --output or --card")
    printed = itertools.count()

    def layout(poem: Mapping[str, Any], name: str | None) -> str:
        return ("\n" if next(printed) else "") + (f"==> {name} <==\n" if name else "") + str(poem["text"])

    work = Poems(arguments.model, arguments.count, options)
    return run_job(arguments, work, layout, ["card"] if arguments.card else [])
