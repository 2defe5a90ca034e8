import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from limner.errors import InputError
from limner.photos.reading import read_picture
from limner.photos.walking import walk

UPRIGHT = np.kron(
    [[[255, 0, 0], [0, 255, 0], [0, 0, 0]], [[0, 0, 255], [255, 255, 255], [99, 99, 99]]],
    np.ones((32, 32, 1)),
)
UPRIGHT = UPRIGHT.astype(np.uint8)
# EXIF 2.3, table for tag 274: how the stored rows and columns lie in the upright picture.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.transpose(1, 0, 2),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(UPRIGHT, -1),
}


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def png(width, height, depth, colour_type, row, key=b""):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))]
    chunks += [(b"tRNS", key)] * bool(key) + [(b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks
    )


def assert_upright(image):
    assert image.mode == "RGB"
    assert np.abs(np.asarray(image, int) - UPRIGHT).mean() < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(Image.fromarray(STORED[orientation]), format, exif=exif.tobytes())
    assert_upright(read_picture(data))
    assert_upright(read_picture(Image.open(io.BytesIO(data))))


def test_cmyk():
    assert_upright(read_picture(saved(Image.fromarray(UPRIGHT).convert("CMYK"), "JPEG")))


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    red = Image.new("RGB", (1, 1), "red")
    assert read_picture(saved(red, "PNG", icc_profile=swapped)).getpixel((0, 0)) == pytest.approx(
        (0, 255, 0), abs=3
    )
    assert read_picture(saved(red, "PNG", icc_profile=b"broken")).getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize(
    ("data", "greys"),
    [
        (png(3, 1, 16, 0, struct.pack(">3H", 0, 0x4000, 0xFFFF)), [0, 64, 255]),
        (png(2, 1, 16, 0, struct.pack(">2H", 0x4000, 0x4001), key=b"\x40\x00"), [255, 64]),
        (png(2, 1, 16, 2, struct.pack(">6H", *[0x4000] * 3, *[0] * 3), key=b"\x40\x00" * 3), [255, 0]),
        (png(2, 1, 4, 0, b"\x12", key=b"\0\1"), [255, 34]),
        (png(2, 1, 8, 4, bytes([0, 0, 0, 128])), [255, 127]),
        (png(2, 1, 8, 6, bytes([0, 0, 0, 0, 9, 9, 9, 255])), [255, 9]),
    ],
)
def test_depth_and_transparency(data, greys):
    assert np.asarray(read_picture(data))[0].tolist() == [[grey] * 3 for grey in greys]


@pytest.mark.parametrize("format", ["GIF", "TIFF", "WEBP", "PNG"])
def test_the_first_frame(format):
    first = Image.fromarray(UPRIGHT)
    assert_upright(
        read_picture(saved(first, format, save_all=True, append_images=[Image.new("RGB", first.size)]))
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_large_pictures_are_reduced_but_not_below_the_side(format):
    assert 224 <= min(read_picture(saved(Image.new("RGB", (3000, 2000)), format), 224).size) < 448


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"just some text", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (saved(Image.effect_noise((99, 99), 50), "JPEG")[:2000], "truncated"),
        (saved(Image.effect_noise((99, 99), 50), "PNG")[:2000], "truncated"),
        (png(16000, 16000, 8, 0, b""), "250 megapixels"),
        (png(60000, 60000, 8, 0, b""), "250 megapixels"),
        (png(15000, 15000, 8, 0, b"")[:-20], "truncated"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_gets_one_line_with_its_name(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(InputError, match=rf"^.*bad\.jpg: .*{cause}.*\Z"):
        read_picture(tmp_path / "bad.jpg")


def test_walking(tmp_path):
    for name in ("b.JPG", "a/c.heic", "notes.txt", "._b.JPG", ".trash/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/back").symlink_to(tmp_path)
    assert list(walk(str(tmp_path))) == [str(tmp_path / "a/c.heic"), str(tmp_path / "b.JPG")]
