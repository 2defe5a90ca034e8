import itertools
from argparse import Namespace

from limner.cli.output import for_each_photo
from limner.poetry.poet import Poem, Poet


def run(arguments: Namespace) -> int:
    poet = Poet(arguments.model)
    names = "lines", "mood", "including", "avoid", "about", "candidates", "seed"
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    count: int = arguments.count
    printed = itertools.count()

    def layout(poem: Poem, name: str | None) -> str:
        return ("\n" if next(printed) else "") + (f"==> {name} <==\n" if name else "") + poem.text

    return for_each_photo(
        arguments.paths,
        arguments.json,
        lambda photo: poet.write(photo, count=count, **options),
        layout,
    )
