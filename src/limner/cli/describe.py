from argparse import Namespace
from pathlib import Path

from limner.cli.output import for_each_photo
from limner.description.describer import Describer, Description
from limner.errors import UsageError


def run(arguments: Namespace) -> int:
    if arguments.sources and (len(arguments.paths) > 1 or Path(arguments.paths[0]).is_dir()):
        raise UsageError("--from describes one photo, so name just one")
    describer = Describer(arguments.model)
    langs = list(dict.fromkeys(arguments.lang.split(",")))

    def layout(description: Description, name: str | None) -> str:
        return "\t".join(filter(None, [name, description.lang if len(langs) > 1 else None, description.text]))

    def work(photo: str) -> list[Description]:
        return describer.describe_in(photo, langs, sources=arguments.sources)

    return for_each_photo(arguments.paths, arguments.json, work, layout)
