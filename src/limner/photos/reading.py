"""Any picture, as a viewer would show it: upright, in sRGB, on white, and its first frame."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from limner.errors import InputError, one_line
from limner.photos.colour import to_srgb
from limner.photos.raw import raw_preview
from limner.photos.walking import is_raw

Picture = str | os.PathLike[str] | bytes | Image.Image
MAX_PIXELS = 250_000_000
# Not all that Pillow knows: some of its readers start other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP", "JPEG2000", "PPM")

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def picture_name(picture: Picture) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


def read_picture(picture: Picture, side: int | None = None, *, name: str | None = None) -> Image.Image:
    """An RGB image. With `side`, a large one may be reduced, but no edge to less than that.

    `name` is the file that some bytes came from: only its ending tells a RAW file from a TIFF.
    """
    if not isinstance(picture, str | os.PathLike | bytes | Image.Image):
        raise TypeError(f"an image is a path, bytes or a PIL image, not {type(picture).__name__}")
    name = name or picture_name(picture) or "the image"
    with unreadable(name):
        if isinstance(picture, Image.Image):
            _check_size(picture)
            return to_srgb(ImageOps.exif_transpose(picture), side)
        with io.BytesIO(picture) if isinstance(picture, bytes) else Path(picture).open("rb") as file:
            if not file.read(1):
                raise ValueError("the file is empty")
            file.seek(0)
            image = raw_preview(file) if is_raw(name) else Image.open(file, formats=FORMATS)
            _check_size(image)
            if side and image.format in ("JPEG", "MPO"):
                image.draft(None, (side, side))
            _scale_colour_key(image)
            ImageOps.exif_transpose(image, in_place=True)
            return to_srgb(image, side)


def small_jpeg(picture: Image.Image, longest: int) -> bytes:
    """For a screen, and without metadata."""
    saved, small = io.BytesIO(), picture.copy()
    small.thumbnail((longest, longest))
    small.save(saved, "JPEG", quality=88)
    return saved.getvalue()


@contextmanager
def unreadable(name: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading a picture into a message."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image, or a damaged one") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except Exception as error:  # decoders raise all kinds on a damaged file
        raise InputError(f"{name}: {one_line(error)}") from error


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not image.width * image.height:
        raise ValueError("it has no pixels")


def _scale_colour_key(image: Image.Image) -> None:
    """Pillow brings a colour PNG's pixels to 8 bits, but leaves its transparent colour at 16."""
    key = image.info.get("transparency")
    if image.format == "PNG" and key is not None and image.tile[0].args == "RGB;16B":  # type: ignore[attr-defined]
        image.info["transparency"] = tuple(value >> 8 for value in key)
