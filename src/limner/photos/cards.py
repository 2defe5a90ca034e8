"""A photo and its poem, set as one picture."""

import io
import math
from pathlib import Path

from PIL import Image, ImageCms, ImageDraw, ImageFont

from limner.errors import InputError
from limner.photos.reading import Picture, read_picture

FONT = Path(__file__).with_name("EBGaramond.otf")
MAX_CHARACTERS, MAX_LINES = 2000, 40
_SMALLEST = 1200  # pixels along the longer side; type set smaller than this would not print
_JPEG_LIMIT = 65500
_LEADING = 1.42


def make_card(picture: Picture, poem: str, *, name: str | None = None, xmp: bytes = b"") -> bytes:
    """A JPEG in sRGB, with every pixel of the photo and none of its metadata."""
    lines = [" ".join(line.split()) for line in poem.strip().splitlines()]
    if not lines or len(poem) > MAX_CHARACTERS or len(lines) > MAX_LINES:
        raise InputError(f"a card takes 1 to {MAX_LINES} lines and up to {MAX_CHARACTERS:,} characters")
    photo = read_picture(picture, name=name)
    if (factor := _SMALLEST / max(photo.size)) > 1:
        photo = photo.resize(
            (round(photo.width * factor), round(photo.height * factor)), Image.Resampling.LANCZOS
        )
    beside = photo.height > 1.15 * photo.width
    # Type and margins go by the photo's area, so that a panorama gets neither a whisper nor a shout.
    unit = max(math.sqrt(photo.width * photo.height), max(photo.size) / 3)
    margin, size = round(unit * 0.055), unit * 0.046
    widest = max(map(ImageFont.truetype(FONT, 100).getlength, lines)) / 100
    if beside:
        size = min(size, photo.height * 0.7 / (_LEADING * len(lines)), unit * 1.1 / widest)
    else:
        size = min(size, photo.width * 0.88 / widest)
    block = round(size * widest), round(size * _LEADING * len(lines))
    rule = round(size * 1.2)  # from the rule down to the first line
    if beside:
        canvas = photo.width + block[0] + 5 * margin, photo.height + 2 * margin
        left, top = photo.width + 3 * margin, (canvas[1] - block[1] + rule) // 2
    else:
        canvas = photo.width + 2 * margin, photo.height + block[1] + rule + 4 * margin
        left, top = (canvas[0] - block[0]) // 2, photo.height + round(2.4 * margin) + rule
    if max(canvas) > _JPEG_LIMIT:
        raise InputError(f"the card would be longer than a JPEG's limit of {_JPEG_LIMIT:,} pixels")

    tone = photo.resize((1, 1), Image.Resampling.BOX).tobytes()

    def tinted(base: tuple[int, int, int], share: float) -> tuple[int, ...]:
        return tuple(round(a + (b - a) * share) for a, b in zip(base, tone, strict=True))

    card = Image.new("RGB", canvas, tinted((252, 249, 242), 0.04))
    card.paste(photo, (margin, margin))
    draw, font = ImageDraw.Draw(card), ImageFont.truetype(FONT, max(size, 1))
    draw.line(
        [left, top - rule, left + 1.6 * size, top - rule], tinted((150, 90, 50), 0.5), math.ceil(size / 20)
    )
    for number, line in enumerate(lines):
        draw.text((left, top + number * size * _LEADING), line, tinted((28, 25, 22), 0.08), font)
    saved = io.BytesIO()
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    card.save(saved, "JPEG", quality=95, subsampling=0, dpi=(300, 300), icc_profile=profile, xmp=xmp)
    return saved.getvalue()
