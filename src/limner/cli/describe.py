from argparse import Namespace

from limner.cli.output import for_each_photo
from limner.description.describer import Describer, Description


def run(arguments: Namespace) -> int:
    describer = Describer(arguments.model)
    langs = list(dict.fromkeys(arguments.lang.split(",")))

    def layout(description: Description, name: str | None) -> str:
        return "\t".join(filter(None, [name, description.lang if len(langs) > 1 else None, description.text]))

    return for_each_photo(
        arguments.paths, arguments.json, lambda photo: describer.describe_in(photo, langs), layout
    )
