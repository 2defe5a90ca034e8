"""A folder of 12-megapixel photos: speed, memory, and being killed."""

import contextlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import camera_file
from PIL import Image

import limner
from limner.description.describer import READ_AT
from limner.photos.reading import read_picture
from limner.photos.xmp import Packet

KILLS = 20


def make_folder(data: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    originals = sorted((data / "photos").glob("*.jpg"))[:10]
    for number in range(count):
        path, first = (folder / f"{each:04}.jpg" for each in (number, number % len(originals)))
        if path != first:
            path.hardlink_to(first)
        else:
            camera_file(originals[number], path, 12_000_000, number)
    return folder


def describe(folder: Path, *options: object) -> subprocess.Popen:
    command = [sys.executable, "-m", "limner", "describe", folder, *map(str, options)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def speed(data: Path, out: Path) -> dict:
    """Each rate leaves out loading the model, and the first eight photos."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_folder(data, Path(scratch) / "photos", 48)
        pictures, describer = (
            [read_picture(path, READ_AT) for path in sorted(folder.iterdir())],
            limner.Describer(),
        )
        describer.describe(pictures[:8])
        started = time.perf_counter()
        describer.describe(pictures[8:])
        alone = 40 / (time.perf_counter() - started)
        with describe(folder, "--write", "xmp") as job:
            times = [time.perf_counter() for _ in job.stdout]
        # Results come a batch at a time, so the clock starts where one ends.
        first = next(place for place in range(7, len(times)) if times[place + 1] - times[place] > 0.2)
        rate = (len(times) - 1 - first) / (times[-1] - times[first])
        megabytes = (folder / "0000.jpg").stat().st_size / 1e6
    return {
        "file_mb": round(megabytes, 1),
        "model_alone": round(alone, 3),
        "folder": round(rate, 3),
        "ratio": round(rate / alone, 3),
    }


def memory(data: Path, out: Path, *options: object) -> dict:
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        for count in (200, 2000):
            folder = make_folder(data, Path(scratch) / str(count), count)
            job = describe(folder, "--write", "xmp", "--output", folder / "all.csv", *options)
            peak = 0
            for _ in job.stdout:  # a child's own peak, which unlike its rusage starts afresh when it does
                with contextlib.suppress(IndexError):
                    peak = int(Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            assert job.wait() == 0 and len(list(folder.glob("*.xmp"))) == count
            scores[f"peak_mb_at_{count}"] = round(peak / 1024)
    return scores


def memory_with_tiny_model(data: Path, out: Path) -> dict:
    """The same in a tenth of the time, and with no large model to hide a leak behind."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    import tiny

    with tempfile.TemporaryDirectory() as scratch:
        run = tiny.describer(Path(scratch))
        limner.Describer(run).describe(run.parent / "colours/red.png")
        return memory(data, out, "--model", run)


def kills(data: Path, out: Path) -> dict:
    """Half the kills fall at any moment, and half just after a result, while its batch is being written."""
    rng, count = random.Random(1), 40
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        originals = sorted((data / "photos").glob("*.jpg"))
        for number in range(count):
            shutil.copyfile(originals[number % len(originals)], folder / f"{number:02}.jpg")
        options = [
            "--lang",
            "en,de",
            "--write",
            "xmp",
            "--write",
            "txt",
            "--write",
            "embed",
            "--output",
            folder / "all.jsonl",
        ]
        landed = 0
        for kill in range(KILLS):
            with describe(folder, *options) as job:
                if kill % 2:
                    job.stdout.readline()
                time.sleep(rng.uniform(0, 0.4 if kill % 2 else 3))
                landed += job.poll() is None
                job.kill()
        with describe(folder, *options) as job:
            job.stdout.read()
        rows = [json.loads(line) for line in (folder / "all.jsonl").read_text("utf-8").splitlines()]
        whole = 0
        for row in rows:
            slot, photo = ("caption", row["lang"]), row["image"]
            with Image.open(photo) as image:
                image.load()
                packets = Packet(image.info["xmp"]), Packet(Path(f"{photo}.xmp").read_bytes())
            text = Path(photo + {"en": ".txt", "de": ".de.txt"}[row["lang"]]).read_text("utf-8").strip()
            entries = [packet.entries()[slot] for packet in packets]
            whole += all(
                each.text == text == row["text"] and each.origin == row["origin"] == "generated"
                for each in entries
            )
        return {
            "kills_of_a_running_job": landed,
            "texts_expected": 2 * count,
            "rows": len(rows),
            "distinct_rows": len({(row["image"], row["lang"]) for row in rows}),
            "same_in_all_four_places": whole,
            "partial_files_left": len(list(folder.glob(".*.partial"))),
        }
