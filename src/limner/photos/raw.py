"""A camera's RAW file, through the preview that the camera put in it."""

import io
from typing import BinaryIO

from PIL import ExifTags, Image

from limner.errors import import_extra

_ORIENTATION = {3: 3, 5: 8, 6: 6}  # LibRaw's turns as EXIF's


def raw_preview(file: BinaryIO) -> Image.Image:
    rawpy = import_extra("rawpy", "raw", "reading a RAW file")
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawError as error:
            raise ValueError("not a RAW file, or a damaged one") from error
        try:
            preview = raw.extract_thumb()
        except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
            return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
        is_jpeg = preview.format == rawpy.ThumbFormat.JPEG
        image = (
            Image.open(io.BytesIO(preview.data), formats=["JPEG"])
            if is_jpeg
            else Image.fromarray(preview.data)
        )
        image.getexif()[ExifTags.Base.Orientation] = _ORIENTATION.get(raw.sizes.flip, 1)
        return image
