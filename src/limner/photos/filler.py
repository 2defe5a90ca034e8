"""What cameras and programs write where a caption belongs."""

import re
from collections.abc import Iterable
from pathlib import Path

_FILLER = re.compile(
    r"""
    # cameras
    (?:(?:olympus|konica|minolta|kodak|sanyo|samsung|sony|nikon|casio|benq|pentax|vivitar|jvc)\ ){0,2}
    (?:digital\ (?:still\ )?camera|camera\ pictures|dsc|csc)
  | <[^<>]*camera[^<>]*> | <samsung[^<>]*> | dcim\W.* | exif_jpeg\w* | maker:.*date:.*
  | (?:img|dsc[nf]?|pxl|gopr|dji|pict?|p)[_-]?\d[\d_-]*(?:\.\w{3,4})?
    # phones' shooting modes and settings
  | (?:oz|rh|tm|bs|qr)?(?:dav|dig|cof|nor|sdr|hdr|mde|rbt|bty|btf|fbt|ptr|edf|bsh|dur|rpt|raw|smart|burst)
    (?:pl|_\w+)?
  | [{\[]\s*".*[}\]] | (?:[\w\ -]+(?:=[^;]*|:\ ?[-\d.(), ]+|:\ ?null);\s*){2,}.*
    # programs
  | default | untitled | no\ (?:title|description) | (?:image\ )?description | user\ comments? | screenshot
  | (?:processed|created|made|edited|generated|optimi[sz]ed)\ (?:with|by)\ (?:the\ )?
    (?:vsco|gimp|snapseed|canva|moldiv|adobe|photoshop|jpegmini|picasa|halide)[\w\ ]*
  | creator:\ gd-jpeg.* | lead\ technologies.* | acd\ systems.*
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_LONGEST = 2000  # characters of filler


def is_filler(text: str, photo: Path, camera: Iterable[str] = ()) -> bool:
    """`camera` is its make and model."""
    plain, names = text.strip().lower(), [name.strip().lower() for name in camera]
    if not any(map(str.isalnum, plain)) or plain in (photo.name.lower(), *names, " ".join(names)):
        return True
    return len(plain) < _LONGEST and bool(_FILLER.fullmatch(plain))
