"""Writing XMP into a photo's own file. ExifTool makes a copy with the same pixels, which replaces it."""

import html
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from limner.errors import InputError, UsageError
from limner.photos.entries import Entries, Field
from limner.photos.xmp import Packet, clean
from limner.runtime.files import replacing

WRITABLE = ("JPEG", "MPO", "PNG", "WEBP", "TIFF", "HEIF", "AVIF")  # and readable again without ExifTool
_CONFIG = Path(__file__).with_name("exiftool.config")
_TAGS: dict[Field, str] = {
    "caption": "XMP-dc:Description",
    "alt": "XMP-iptcCore:AltTextAccessibility",
    "poem": "XMP-limner:Poem",
}
_OLDER_CAPTIONS = ("IPTC:Caption-Abstract", "EXIF:ImageDescription")
_PATIENCE = 300  # seconds


def find_exiftool() -> str:
    if not (program := shutil.which("exiftool")):
        raise UsageError("embedding needs the program exiftool (exiftool.org) on the PATH")
    return program


def embed(photo: Path, packet: Packet, entries: Entries) -> None:
    """Tag by tag, because writing `packet` whole would drop what a JPEG keeps in further XMP segments."""
    values = [
        (f"{_TAGS[slot.field]}-{tag}", entries[slot].text) for slot in entries for tag in packet.tags(slot)
    ]
    values += [("XMP-limner:Written", stamp) for stamp in packet.stamps_after(entries)]
    if any(
        slot.field == "caption" and each.origin == "generated" and each.source
        for slot, each in entries.items()
    ):
        values += [(tag, "") for tag in _OLDER_CAPTIONS]  # overwritten; some programs would show these first
    # One argument a line, so a text's own line breaks travel as entities.
    lines = [
        f"-{tag}={html.escape(clean(text))}".replace("\r", "").replace("\n", "&#xa;") for tag, text in values
    ]
    target = photo.resolve()
    before = target.stat()
    if not before.st_mode & 0o222:
        raise InputError(f"{photo} is read-only")
    with replacing(target) as partial:
        with target.open("rb") as original, partial.open("wb") as copy, TemporaryDirectory() as scratch:
            arguments = Path(scratch) / "arguments"
            arguments.write_text("\n".join(lines), encoding="utf-8")
            command = [find_exiftool(), "-config", str(_CONFIG), "-E", "-@", str(arguments), "-"]
            try:
                done = subprocess.run(
                    command, stdin=original, stdout=copy, stderr=subprocess.PIPE, timeout=_PATIENCE
                )
            except subprocess.TimeoutExpired as error:
                raise InputError(f"{photo}: ExifTool did not finish") from error
        if done.returncode or not partial.stat().st_size:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"{photo}: ExifTool could not write it ({complaint})")
        if (target.stat().st_mtime_ns, target.stat().st_size) != (before.st_mtime_ns, before.st_size):
            raise InputError(f"{photo} changed while its copy was being written")
