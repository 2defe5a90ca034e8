import re
from argparse import Namespace
from dataclasses import asdict

from limner.cli.output import Output, printable
from limner.cli.photos import has_several
from limner.errors import InputError
from limner.photos.walking import walk
from limner.poetry.matching import Matcher


def run(arguments: Namespace) -> int:
    matcher, output, gap = Matcher(arguments.poems, arguments.model), Output(arguments.json), ""
    for path in arguments.paths:
        if not (photos := list(walk(path))):
            output.error({"image": path}, f"{path}: no pictures in this folder")
        for photo in photos:
            try:
                found = matcher.match(photo, arguments.top)
            except InputError as error:
                output.error({"image": photo}, str(error))
                continue
            heading = f"==> {printable(photo)} <==\n" * has_several(arguments)
            poems = (
                "\n".join(
                    [
                        f"poem {each.index}, score {each.score:.3f}",
                        *map(printable, re.sub(r"[^\S\n]", " ", each.text).splitlines()),
                    ]
                )
                for each in found.matches
            )
            output.result({"text": found.text, **asdict(found)}, gap + heading + "\n\n".join(poems))
            gap = "\n"
    return output.status
