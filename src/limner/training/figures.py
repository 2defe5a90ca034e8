"""Made-up charts and screenshots with their captions, since photo collections have none."""

import random
from collections.abc import Callable

from PIL import Image, ImageDraw

_COLOURS = {"blue": "#1f77b4", "orange": "#ff7f0e", "green": "#2ca02c", "red": "#d62728", "purple": "#9467bd"}
_WORDS = "file edit view total sales time value results month user home search open data report help".split()
_WIDTH, _HEIGHT = 640, 480
Draw = ImageDraw.ImageDraw


def draw_figure(rng: random.Random) -> tuple[Image.Image, str]:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    kinds: list[Callable[[Draw, random.Random], str]] = [
        _bars,
        _lines,
        _dots,
        _pie,
        _code,
        _table,
        _page,
        _chat,
    ]
    return image, rng.choice(kinds)(ImageDraw.Draw(image), rng)


def _text(draw: Draw, rng: random.Random, x: float, y: float, words: int, fill: str, size: int = 13) -> None:
    draw.text((x, y), " ".join(rng.choices(_WORDS, k=words)).capitalize(), fill, font_size=size)


def _axes(draw: Draw, rng: random.Random) -> list[str]:
    """Draws them, and returns the colours of one or two series."""
    _text(draw, rng, 220, 15, 3, "black", 20)
    step, grid = rng.choice([1, 5, 20, 100]), rng.choice(["white", "#dddddd"])
    for tick in range(7):
        draw.line([70, 420 - 58 * tick, 610, 420 - 58 * tick], grid)
        draw.text((35, 412 - 58 * tick), str(step * tick), "black", font_size=13)
        _text(draw, rng, 85 + 76 * tick, 428, 1, "black")
    draw.line([70, 60, 70, 420, 610, 420], "black")
    return rng.sample(list(_COLOURS), rng.randint(1, 2))


def _bars(draw: Draw, rng: random.Random) -> str:
    colours = _axes(draw, rng)
    for place in range(7):
        for series, colour in enumerate(colours):
            left = 82 + 76 * place + 28 * series
            draw.rectangle([left, rng.randint(70, 390), left + 54 / len(colours), 419], _COLOURS[colour])
    return f"A bar chart with {' and '.join(colours)} bars of different heights."


def _lines(draw: Draw, rng: random.Random) -> str:
    colours, rising = _axes(draw, rng), rng.random() < 0.5
    for series, colour in enumerate(colours):
        heights = sorted((rng.randint(100, 350) + 45 * series for _ in range(14)), reverse=rising)
        points = [(75 + 40 * place, y + rng.randint(-20, 20)) for place, y in enumerate(heights)]
        draw.line(points, _COLOURS[colour], 3)
    lines = f"{' and '.join(colours)} lines" if len(colours) > 1 else f"a single {colours[0]} line"
    return f"A line chart with {lines} {'rising' if rising else 'falling'} from left to right."


def _dots(draw: Draw, rng: random.Random) -> str:
    colours = _axes(draw, rng)
    for colour in colours * 40:
        draw.circle((rng.triangular(80, 600), rng.triangular(70, 410)), 4, _COLOURS[colour])
    return f"A scatter chart with many {' and '.join(colours)} dots."


def _pie(draw: Draw, rng: random.Random) -> str:
    _text(draw, rng, 220, 15, 3, "black", 20)
    cuts = [0, *sorted(rng.sample(range(20, 340, 20), rng.randint(2, 4))), 360]
    for row, (start, stop, fill) in enumerate(zip(cuts, cuts[1:], _COLOURS.values(), strict=False)):
        draw.pieslice([90, 80, 450, 440], start, stop, fill, "white")
        _text(draw, rng, 500, 180 + 26 * row, 2, fill)
    return "A pie chart divided into several colored slices."


def _window(draw: Draw, rng: random.Random, background: str) -> None:
    draw.rectangle([0, 0, _WIDTH, _HEIGHT], background)
    draw.rectangle([0, 0, _WIDTH, 46], rng.choice(["#e4e4e4", "#c8d4e4", "#b0b0b0"]))
    for place, fill in enumerate(("#ff5f57", "#febc2e", "#28c840")):
        draw.circle((14 + 18 * place, 12), 5, fill)
    _text(draw, rng, 8, 27, 6, "black")


def _code(draw: Draw, rng: random.Random) -> str:
    shade = rng.choice(["dark", "light"])
    _window(draw, rng, "#1e1e1e" if shade == "dark" else "#fafafa")
    for row in range(24):
        line = "{} = {}({}, {});".format(*rng.choices(_WORDS, k=3), rng.randrange(99))
        draw.text((8, 54 + 17 * row), str(row + 1), "grey", font_size=12)
        fill = rng.choice(list(_COLOURS.values()))
        draw.text((40 + 24 * rng.randrange(3), 54 + 17 * row), line, fill, font_size=13)
    return f"A screenshot of a code editor with colored text on a {shade} background."


def _table(draw: Draw, rng: random.Random) -> str:
    _window(draw, rng, "white")
    for row in range(20):
        for left in range(0, _WIDTH, 80):
            draw.rectangle(
                [left, 48 + 22 * row, left + 80, 70 + 22 * row], None if row else "#dfe8df", "silver"
            )
            cell = str(rng.randrange(9999)) if row and left else rng.choice(_WORDS)
            draw.text((left + 6, 52 + 22 * row), cell, "black", font_size=12)
    return "A screenshot of a spreadsheet with rows and columns of numbers."


def _page(draw: Draw, rng: random.Random) -> str:
    _window(draw, rng, "white")
    colour = rng.choice(list(_COLOURS))
    draw.rectangle([0, 47, _WIDTH, 110], _COLOURS[colour])
    _text(draw, rng, 20, 62, 3, "white", 26)
    for row in range(16):
        _text(draw, rng, 16, 130 + 21 * row, 1, "#1a0dab")
        _text(draw, rng, 130, 130 + 21 * row, rng.choice([0, 12, 13, 14]), "#222222")
    return f"A screenshot of a web page with text under its {colour} header."


def _chat(draw: Draw, rng: random.Random) -> str:
    _window(draw, rng, "white")
    colour = rng.choice(["blue", "green"])
    for row in range(7):
        left, fill, ink = (330, _COLOURS[colour], "white") if row % 2 else (20, "#e5e5ea", "black")
        draw.rounded_rectangle([left, 60 + 58 * row, left + 290, 104 + 58 * row], 18, fill)
        _text(draw, rng, left + 14, 72 + 58 * row, 5, ink, 16)
    return f"A screenshot of a chat with {colour} and gray message bubbles."
