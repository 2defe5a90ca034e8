"""From any of Pillow's modes to plain 8-bit sRGB."""

import contextlib
import io

import numpy as np
from PIL import Image, ImageCms

_SRGB = ImageCms.createProfile("sRGB")


def to_srgb(image: Image.Image, side: int | None) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    grey = image.mode in ("1", "L", "LA", "La")
    opaque = image.mode if image.mode in ("CMYK", "LAB") else "L" if grey else "RGB"
    mode = f"{opaque}A" if image.has_transparency_data else opaque
    if image.mode != mode:
        image = image.convert(mode)
    if side and (factor := min(image.size) // side) > 1:
        image = image.reduce(factor)

    colours = image.convert(opaque)
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):  # viewers, too, ignore a profile that does not fit
            colours = (
                ImageCms.profileToProfile(colours, io.BytesIO(profile), _SRGB, outputMode="RGB") or colours
            )
    shown = Image.new("RGB", image.size, "white")  # new, so it carries no metadata to be applied twice
    shown.paste(colours.convert("RGB"), mask=image.getchannel("A") if mode != opaque else None)
    return shown


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """`convert` would clip deep greyscale to nearly white."""
    values = np.asarray(image)
    if image.mode == "F":
        levels = np.nan_to_num(values) * (255 if np.nanmax(values) <= 1 else 1)
    elif image.mode == "I":  # says nothing of its depth; Pillow also keeps 8 and 16 bits in it
        levels = values >> next(shift for shift in (0, 8, 23) if values.max() >> shift < 256)
    else:
        levels = values >> 8
    grey = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
