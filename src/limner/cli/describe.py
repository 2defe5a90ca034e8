from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from limner.cli.output import printable
from limner.cli.photos import has_several, run_job
from limner.errors import UsageError
from limner.library.work import Descriptions


def run(arguments: Namespace) -> int:
    if arguments.sources and has_several(arguments):
        raise UsageError("--from describes one photo, so name just one")
    if arguments.sources and (arguments.write or arguments.output):
        raise UsageError(
            "--from does not go with --write or --output, which start from the photo's own caption"
        )
    langs = (None,) if arguments.lang is None else tuple(arguments.lang.split(","))
    work = Descriptions(arguments.model, langs, tuple(arguments.sources), arguments.trust_code)

    def layout(description: Mapping[str, Any], name: str | None) -> str:
        lang = description["lang"] if len(work.langs) > 1 else None
        text = printable(" ".join(description["text"].split()))  # a person's caption may hold anything
        return "\t".join(
            filter(None, [name, lang, "alt" if description.get("field") == "alt" else None, text])
        )

    return run_job(arguments, work, layout, [])
