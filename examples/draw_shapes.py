"""Draws the data set of docs/tutorial.md: python draw_shapes.py FOLDER

Only the German captions name the colour, so a translator has to look at the picture to get them right.
"""

import csv
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw

COLOURS = {"red": "roter", "green": "grüner", "blue": "blauer", "gold": "gelber"}
SHAPES = {"circle": "Kreis", "ring": "Ring", "bar": "Balken"}
SIZES = {("small", "kleiner"): 30, ("large", "großer"): 55}
GROUNDS = {"white": "weißem", "black": "schwarzem", "grey": "grauem"}


def draw(rng: random.Random, path: Path) -> tuple[str, str]:
    """Save a picture, and return its English and German captions."""
    colour, shape, size, ground = (rng.choice(list(each)) for each in (COLOURS, SHAPES, SIZES, GROUNDS))
    x, y, radius = rng.randint(60, 164), rng.randint(60, 164), SIZES[size]
    picture = Image.new("RGB", (224, 224), ground)
    pen = ImageDraw.Draw(picture)
    if shape == "bar":
        pen.line((x - radius, y, x + radius, y), colour, radius // 2)
    else:
        pen.circle((x, y), radius, colour if shape == "circle" else None, colour, radius // 3)
    picture.save(path)
    return (
        f"A {size[0]} {shape} on a {ground} ground.",
        f"Ein {size[1]} {COLOURS[colour]} {SHAPES[shape]} auf {GROUNDS[ground]} Grund.",
    )


def main(folder: Path) -> None:
    (folder / "photos").mkdir(parents=True)
    rng, names = random.Random(1), [f"{number:03}.png" for number in range(300)]
    with (folder / "captions.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((name, *draw(rng, folder / "photos" / name)) for name in names)
        csv.writer(file).writerows([("file", "english", "german"), *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
