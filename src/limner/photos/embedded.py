"""The texts inside a photo's own file: XMP, IPTC and EXIF."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from limner.errors import InputError, one_line
from limner.photos.filler import is_filler
from limner.photos.reading import FORMATS, unreadable
from limner.photos.walking import is_raw
from limner.photos.xmp import Packet, clean

Tag = ExifTags.Base
_IPTC_CAPTION = (2, 120)


@dataclass(frozen=True)
class Embedded:
    format: str | None
    packet: Packet = field(default_factory=Packet)
    older_caption: str = ""  # from the fields that came before XMP, which have no language
    camera: tuple[str, ...] = ()


def read_embedded(photo: Path) -> Embedded:
    with unreadable(str(photo)), photo.open("rb") as file:
        info: dict[Any, Any] = {}
        if is_raw(photo):
            kind, exif = None, Image.Exif()
            if file.read(4) in (b"II*\0", b"MM\0*"):  # most are TIFFs underneath
                file.seek(0)
                exif.load_from_fp(file)
        else:
            image = Image.open(file, formats=FORMATS)
            kind, exif = image.format, image.getexif()
            info = image.info | _iptc(image)
        comment = exif.get_ifd(ExifTags.IFD.Exif).get(Tag.UserComment, b"")
        camera = tuple(_text(exif.get(tag)) for tag in (Tag.Make, Tag.Model))
        xmp = info.get("xmp") or exif.get(Tag.XMLPacket) or b""
        older = [info.get(_IPTC_CAPTION), exif.get(Tag.ImageDescription), info.get("Description")]
        older += [_utf16(exif.get(tag), "<") for tag in (Tag.XPComment, Tag.XPTitle)]
        if isinstance(comment, bytes):  # its first eight bytes name its encoding
            older.append(_utf16(comment[8:], exif.endian) if comment.startswith(b"UNICODE") else comment[8:])
    packet = Packet(xmp.encode() if isinstance(xmp, str) else bytes(xmp), f"the XMP in {photo}")
    texts = map(_text, [*older, packet.value("tiff:ImageDescription")])
    return Embedded(
        kind, packet, next((text for text in texts if not is_filler(text, photo, camera)), ""), camera
    )


def _iptc(image: Any) -> dict[Any, Any]:
    try:
        return IptcImagePlugin.getiptcinfo(image) or {}
    except (SyntaxError, OSError) as error:
        raise InputError(f"its IPTC data is damaged, and may hold a caption ({one_line(error)})") from error


def _utf16(value: object, endian: str | None) -> str:
    encoding = "utf-16-be" if endian == ">" else "utf-16-le"
    return value.decode(encoding, "ignore") if isinstance(value, bytes) else ""


def _text(value: object) -> str:
    """These fields name no encoding. Today's programs write UTF-8, and the older ones wrote Windows-1252."""
    if isinstance(value, list):
        return " ".join(map(_text, value))
    if isinstance(value, str) and max(value, default=" ") <= "\xff":
        value = value.encode("latin-1")  # as Pillow found it
    if isinstance(value, bytes):
        try:
            return clean(value.decode())
        except UnicodeDecodeError:
            return clean(value.decode("cp1252", "replace"))
    return clean(value) if isinstance(value, str) else ""
