"""Sidecars, embedding and the results file. ExifTool writes the fixtures and checks what Limner wrote."""

import csv
import io
import json
import resource
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from limner import InputError, UsageError
from limner.library.job import Job
from limner.library.keeper import Keeper
from limner.library.planning import shorten
from limner.library.work import Made, Work
from limner.photos.cards import make_card
from limner.photos.filler import is_filler
from limner.photos.reading import read_picture
from limner.photos.xmp import Packet
from limner.translation.language import language_of

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
LIGHTROOM = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- kept -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>sea</rdf:li></rdf:Bag></dc:subject>{}
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
CAPTIONED = LIGHTROOM.format(
    '<dc:description><rdf:Alt><rdf:li xml:lang="x-default">Gran on the pier</rdf:li></rdf:Alt>'
    "</dc:description>"
)


@dataclass
class Namer(Work):
    """Calls each picture by its width, and counts its looks."""

    languages: tuple = ("en",)
    word: str = "wide"
    looks: int = 0
    fields, read_at, batch = ("caption", "alt"), 64, 3

    @property
    def langs(self):
        return self.languages

    def make(self, pictures, orders):
        self.looks += len(pictures)
        return [
            [
                Made(f"{picture.width} {self.word} {lang}", lang, "generated", "namer")
                for lang in order.generate
            ]
            + [Made(f"{order.caption} ({lang})", lang, "translated", "namer") for lang in order.translate]
            for picture, order in zip(pictures, orders, strict=True)
        ]


def photo(path, width=10):
    path.parent.mkdir(exist_ok=True)
    Image.effect_noise((width, 8), 60).convert("RGB").save(path)
    return path


def raw_file(path):
    """A DNG with a preview, taken with the camera on its side."""
    preview = io.BytesIO()
    Image.new("RGB", (96, 64), "red").save(preview, "JPEG")
    jpeg, sensor = preview.getvalue(), bytes(2 * 96 * 64)

    def directory(tags):
        entries = (struct.pack("<HHII", tag, *each) for tag, each in sorted(tags.items()))
        return (struct.pack("<H", len(tags)) + b"".join(entries) + bytes(4)).ljust(256, b"\0")

    size = {256: (4, 1, 96), 257: (4, 1, 64), 278: (4, 1, 64)}
    first = size | {
        254: (4, 1, 1),
        258: (3, 1, 8),
        259: (3, 1, 7),
        262: (3, 1, 6),
        277: (3, 1, 3),
        274: (3, 1, 6),
    }
    first |= {271: (2, 4, 0x434241), 272: (2, 2, 0x41), 273: (4, 1, 520), 279: (4, 1, len(jpeg))}
    first |= {330: (4, 1, 264), 50706: (1, 4, 0x401)}
    second = size | {254: (4, 1, 0), 258: (3, 1, 16), 259: (3, 1, 1), 262: (3, 1, 32803), 277: (3, 1, 1)}
    second |= {
        273: (4, 1, 520 + len(jpeg)),
        279: (4, 1, len(sensor)),
        33421: (3, 2, 0x20002),
        33422: (1, 4, 0x2010100),
    }
    path.write_bytes(b"II*\0\x08\0\0\0" + directory(first) + directory(second) + jpeg + sensor)
    return path


def run(path, *write, langs=("en",), word="wide", output=None, **policy):
    work = Namer(languages=langs, word=word)
    reports = list(Job(work, [str(path)], Keeper(work, write, output, **policy)).run())
    return work.looks, sum(each.changes for each in reports), [each.error for each in reports if each.error]


def tags(path):
    return json.loads(subprocess.check_output(["exiftool", "-json", "-validate", "-all", path]))[0]


def tag(path, *assignments):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *assignments, path], check=True)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_namesakes_never_share_a_result_and_a_rerun_changes_nothing(tmp_path):
    for width, name in enumerate(("a.jpg", "a.png", "more/a.jpg"), 10):
        photo(tmp_path / name, width)
    originals = files(tmp_path)
    options = {"langs": ("en", "de"), "output": tmp_path / "all.jsonl"}
    assert run(tmp_path, "txt", "xmp", **options, dry_run=True) == (0, 24, [])
    assert files(tmp_path) == originals
    assert run(tmp_path, "txt", "xmp", **options) == (3, 24, [])
    texts = [(tmp_path / name).read_text() for name in ("a.jpg.txt", "a.png.de.txt", "more/a.jpg.txt")]
    assert texts == ["10 wide en\n", "11 wide de\n", "12 wide en\n"]
    written = files(tmp_path)
    assert originals.items() <= written.items()
    assert run(tmp_path, "txt", "xmp", **options) == (0, 0, [])
    assert files(tmp_path) == written
    assert run(tmp_path, "txt", langs=("de", "fr")) == (3, 3, [])


@needs_exiftool
def test_a_sidecar_keeps_its_fields_and_its_caption_is_translated(tmp_path):
    photo(tmp_path / "a.jpg")
    (tmp_path / "a.XMP").write_text(CAPTIONED, "utf-8-sig")
    run(tmp_path, "xmp", langs=("en", "de"))
    assert sorted(files(tmp_path)) == ["a.XMP", "a.jpg"]
    expected = {"Rating": 4, "Subject": "sea", "Description": "Gran on the pier", "Validate": "OK"}
    expected |= {"Description-de": "Gran on the pier (de)", "AltTextAccessibility-de": "10 wide de"}
    assert expected.items() <= tags(tmp_path / "a.XMP").items()
    assert "<!-- kept -->" in (tmp_path / "a.XMP").read_text()


@needs_exiftool
@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("a.jpg", "EXIF:ImageDescription"),
        ("a.jpg", "IPTC:Caption-Abstract"),
        ("a.jpg", "EXIF:XPComment"),
        ("a.jpg", "EXIF:UserComment"),
        ("a.tif", "IPTC:Caption-Abstract"),
        *((f"a.{ending}", "XMP:Description") for ending in ("jpg", "png", "webp", "tif", "heic", "avif")),
    ],
)
def test_embedding_keeps_pixels_and_a_persons_caption(tmp_path, name, field):
    path, caption = photo(tmp_path / name), 'Zoë & "Al" <on> the pier'
    tag(path, f"-{field}={caption}", "-XMP:Rating=3")
    path.chmod(0o640)
    before = read_picture(path)
    assert run(path, "embed", langs=("en", "fr")) == (1, 4, [])
    found = tags(path)
    assert (found["Description"], found["Description-fr"], found["Rating"]) == (caption, f"{caption} (fr)", 3)
    assert ImageChops.difference(before, read_picture(path)).getbbox() is None
    assert (path.stat().st_mode & 0o777, list(files(tmp_path))) == (0o640, [name])
    assert run(path, "embed", langs=("en", "fr")) == (0, 0, [])


@needs_exiftool
def test_refresh_redoes_only_unedited_text_and_overwrite_the_rest(tmp_path):
    path, sidecar = photo(tmp_path / "a.jpg"), tmp_path / "a.jpg.xmp"
    tag(path, "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA")
    run(path, "xmp", langs=("en", "de"))
    tag(sidecar, "-XMP:AltTextAccessibility-de=Meins")
    run(path, "xmp", langs=("en", "de"), word="new", refresh=True)
    assert (tags(sidecar)["Description-de"], tags(sidecar)["AltTextAccessibility-de"]) == (
        "10 new de",
        "Meins",
    )

    tag(path, "-IPTC:Caption-Abstract=On the pier")  # typed later, so the sidecar's text would hide it
    run(path, "xmp", langs=("en", "de"))
    assert tags(sidecar)["Description"] == tags(sidecar)["Description-en"] == "On the pier"

    run(path, "xmp", langs=("en", "de"), overwrite=True)
    assert run(path, "xmp", langs=("en", "de")) == (0, 0, [])
    assert (tags(sidecar)["Description"], tags(sidecar)["AltTextAccessibility-de"]) == (
        "10 wide en",
        "10 wide de",
    )


def test_a_correction_in_one_language_leaves_the_others_alone(tmp_path):
    path, sidecar = photo(tmp_path / "a.jpg"), tmp_path / "a.jpg.xmp"
    run(path, "xmp", langs=("en", "de"))
    sidecar.write_text(sidecar.read_text().replace("10 wide de", "Meins"))
    assert run(path, "xmp", langs=("en", "de", "fr")) == (1, 2, [])
    captions = {
        lang: each.text
        for (field, lang), each in Packet(sidecar.read_bytes()).entries().items()
        if field == "caption"
    }
    assert captions == {"x-default": "10 wide en", "en": "10 wide en", "de": "Meins", "fr": "10 wide fr"}


def test_a_german_caption_is_not_hidden_behind_a_generated_one(tmp_path):
    path = photo(tmp_path / "a.jpg")
    (tmp_path / "a.xmp").write_text(CAPTIONED.replace("Gran on the pier", "Oma auf dem Steg"))
    (report,) = Job(Namer(), [str(path)], Keeper(Namer(), ["xmp"])).run()
    entries = Packet((tmp_path / "a.xmp").read_bytes()).entries()
    assert {each.text for slot, each in entries.items() if slot.field == "caption"} == {"Oma auf dem Steg"}
    assert "not English" in report.remark


def test_an_edited_text_file_is_a_persons(tmp_path):
    for name in "ab":
        photo(tmp_path / f"{name}.jpg")
    run(tmp_path, "txt")
    (tmp_path / "a.jpg.txt").write_bytes(b"\xef\xbb\xbfMy own words\r\n")
    run(tmp_path, "txt", langs=("en", "de"), word="new", refresh=True)
    texts = [(tmp_path / name).read_text("utf-8-sig") for name in ("a.jpg.txt", "a.jpg.de.txt", "b.jpg.txt")]
    assert texts == ["My own words\n", "My own words (de)\n", "10 new en\n"]


def test_a_detectors_boxes_are_no_caption(tmp_path):
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.2 0.1")
    run(photo(tmp_path / "a.jpg"), "txt")
    assert [(tmp_path / name).read_text() for name in ("a.txt", "a.jpg.txt")] == [
        "0 0.5 0.5 0.2 0.1",
        "10 wide en\n",
    ]


def test_a_full_disk_leaves_the_results_file_as_it_was(tmp_path):
    path, output = photo(tmp_path / "a.jpg"), tmp_path / "all.jsonl"
    run(path, output=output)
    before, limits = output.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
    try:
        errors = run(path, output=output, word="new", refresh=True)[2]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (len(errors), output.read_bytes()) == (1, before)


def test_a_raw_file_is_read_upright_and_has_the_short_sidecar(tmp_path):
    picture = read_picture(raw_file(tmp_path / "a.dng"))
    assert (picture.size, picture.getpixel((5, 5))) == ((64, 96), pytest.approx((255, 0, 0), abs=3))
    photo(tmp_path / "a.jpg")
    assert run(tmp_path, "xmp") == (2, 4, [])
    assert "64 wide" in (tmp_path / "a.xmp").read_text()
    assert "10 wide" in (tmp_path / "a.jpg.xmp").read_text()


@pytest.mark.parametrize(
    ("names", "sidecar", "cause"),
    [(["a.jpg"], "<x:xmpmeta", "not valid XMP"), (["a.jpg", "a.png"], CAPTIONED, "rename it")],
)
def test_a_damaged_or_ambiguous_sidecar_is_left_alone(tmp_path, names, sidecar, cause):
    for name in [*names, "b.jpg"]:
        photo(tmp_path / name)
    (tmp_path / "a.xmp").write_text(sidecar)
    _, changes, errors = run(tmp_path, "xmp")
    assert (changes, [cause in error for error in errors]) == (2, [True] * len(names))
    assert (tmp_path / "a.xmp").read_text() == sidecar


def test_a_caption_typed_while_the_model_works_is_not_lost(tmp_path):
    class Slow(Namer):
        def make(self, pictures, orders):
            (tmp_path / "a.jpg.txt").write_text("Mine")
            return super().make(pictures, orders)

    (report,) = Job(Slow(), [str(photo(tmp_path / "a.jpg"))], Keeper(Slow(), ["txt"])).run()
    assert "changed" in report.error
    assert (tmp_path / "a.jpg.txt").read_text() == "Mine"


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_a_results_file_cut_at_any_byte_is_completed(tmp_path, name):
    photo(tmp_path / "photos/=b.jpg"), photo(tmp_path / "photos/a.jpg")
    (tmp_path / "photos/a.txt").write_text('=Our "dog",\nat home')
    output, options = tmp_path / name, {"langs": ("en", "de"), "output": tmp_path / name}
    run(tmp_path / "photos", **options)
    whole = output.read_bytes()
    for size in range(len(whole)):
        output.write_bytes(whole[:size])
        assert (run(tmp_path / "photos", **options)[2], output.read_bytes()) == ([], whole), size
    run(tmp_path / "photos", **options, word="new", refresh=True)
    with output.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file) if name == "all.csv" else map(json.loads, file))
    guard = "'" * (name == "all.csv")
    assert sorted((row["origin"], row["text"]) for row in rows) == [
        ("generated", "10 new de"),
        ("generated", "10 new en"),
        ("person", guard + '=Our "dog",\nat home'),
        ("translated", guard + '=Our "dog",\nat home (de)'),
    ]


@pytest.mark.parametrize("name", ["mine.csv", "mine.jsonl"])
@pytest.mark.parametrize("text", ["name,age\nAda,36", '{"image": "a.jpg", "stars": 4}', "notes"])
def test_someone_elses_file_is_not_written_to(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match="name a new file"):
        run(photo(tmp_path / "a.jpg"), output=tmp_path / name)
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize(
    ("text", "filler"),
    [
        *(
            (text, True)
            for text in (
                "SONY DSC",
                "DCIM\\100GOPRO",
                "  ",
                "dav",
                "IMG_0042",
                "filter: 0; fileterIntensity: 0.0;",
            )
        ),
        *(
            (text, False)
            for text in ("My old digital camera", "Dave", "Made with love", "1974", "Left: Ann; right: Bo")
        ),
    ],
)
def test_filler(text, filler):
    assert is_filler(text, Path("a.jpg")) is filler


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Anna's dog in Győr", "en"),
        ("Leonardo da Vinci, Musée du Louvre", "en"),
        ("Oma mit dem Hund am Strand", "de"),
        ("Le chat dort sur la table", "fr"),
        ("Mi abuela en la playa con su perro", "und"),
    ],
)
def test_a_captions_language(text, language):
    assert language_of(text) == language


def test_alt_text_is_cut_at_a_clause():
    text = shorten("A boat, " * 40)
    assert (len(text) <= 250, text[-7:]) == (True, "A boat.")


@pytest.mark.parametrize("size", [(1600, 1200), (900, 2000), (5000, 300)])
def test_a_card_has_every_pixel_and_no_location(size):
    exif, saved = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 0.0)
    Image.new("RGB", size, (0, 90, 200)).save(saved, "JPEG", exif=exif, quality=100)
    card = Image.open(
        io.BytesIO(make_card(saved.getvalue(), "The sea is blue\nand goes on " + "and on " * 9))
    )
    blue = card.getchannel("B").point(lambda value: 255 * (abs(value - 200) < 4))
    left, top, right, bottom = ImageChops.multiply(
        blue, card.getchannel("R").point(lambda v: 255 * (v < 4))
    ).getbbox()
    assert (right - left, bottom - top) == pytest.approx(size, abs=4)
    ink = card.getchannel("B").point(lambda value: 255 * (value < 60)).getbbox()
    assert 0 < ink[0] < ink[2] < card.width and ink[3] < card.height
    assert not card.getexif()
    with pytest.raises(InputError, match="lines"):
        make_card(saved.getvalue(), " ")


def test_the_command_counts_what_it_skips(tmp_path, describer_run, command):
    shutil.copytree(describer_run.parent / "colours", tmp_path, dirs_exist_ok=True)
    (tmp_path / "clip.mov").touch()
    done = command("describe", tmp_path, "--model", describer_run, "--write", "txt")
    assert (tmp_path / "red.png.txt").read_text() == "A red wall stands alone.\n"
    assert "texts written: 3 for 3, already done: 0, failed: 0, other files skipped: 1" in done.stderr
