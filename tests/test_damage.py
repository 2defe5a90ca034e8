"""Odd files and names, damaged caches and full disks: a clean result or one line, and nothing lost."""

import csv
import gzip
import hashlib
import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from test_library import Namer, photo, run

from limner.cli.main import main
from limner.data import text
from limner.data.glossaries import read_glossary
from limner.data.lyrics import read_lyrics
from limner.data.poems import read_poems
from limner.data.sources import read_sources
from limner.errors import InputError, ModelError, UsageError
from limner.evaluation.studies.design import Design
from limner.evaluation.studies.items import read_items
from limner.evaluation.studies.study import create
from limner.library.job import Job
from limner.library.keeper import Keeper
from limner.poetry.index import coupled, indexed
from limner.runtime import runs, store
from limner.runtime.bases import T5_SMALL, downloads_folder
from limner.runtime.files import write_text
from limner.runtime.sessions import open_session
from limner.runtime.tensors import load_tensors


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def scratch(path, place=-1):
    """Changes one byte, and not the size."""
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def test_a_json_list_serves_wherever_json_lines_do(tmp_path):
    record = {"source": "cup", "target": "Tasse", "image": "a.jpg", "system": "ours", "text": "Hi"}
    path = tmp_path / "a.json"
    path.write_text("\n" + json.dumps([record | {"poem": "Hi", "objects": ["cup"]}], indent=1))
    assert [each.text for each in read_sources(path)] == ["cup"]
    assert read_glossary(path, "de") == {"cup": "Tasse"}
    assert list(read_items(path).values()) == [{"ours": ["Hi"]}]
    assert [each.poem for each in read_lyrics([path])] == ["Hi"]


def test_a_poem_as_a_list_of_lines_or_with_half_an_emoji(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"poem": ["one", "two"]}\n{"poem": "cut \\ud83d"}')
    assert [each.text for each in read_poems(tmp_path / "a.jsonl")] == ["one\ntwo", "cut ?"]


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.jsonl.GZ", gzip.compress(b"")[:10] + b"\xff" * 20, "decompressing"),
        ("a.jsonl", b"[" * 500_000, "not JSON"),
        ("a.jsonl", b'{"poem": "a"}\n{"poem": }', r"line 2: not JSON \(Expecting value: column 10"),
        ("a.csv", b"poem,n\n" + b"a" * 140_000, "limit of 131,072 characters"),
        ("a.csv", bytes(700_000), "limit of 600,000 characters"),
    ],
    ids=["gzip", "nesting", "place", "cell", "line"],
)
def test_a_damaged_or_oversized_file_gets_its_cause(tmp_path, monkeypatch, name, contents, cause):
    monkeypatch.setattr(text, "MAX_LINE", 600_000)
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        read_poems(tmp_path / name)


@pytest.mark.parametrize("contents", [b"source,target\ncup,Tasse\n", b"cup,Tasse,\n"])
def test_a_glossary_from_a_pipe(contents):
    reading, writing = os.pipe()
    os.write(writing, contents), os.close(writing)
    assert read_glossary(Path(f"/dev/fd/{reading}"), "de") == {"cup": "Tasse"}
    os.close(reading)


def test_a_systems_name_in_two_unicode_forms_is_one(tmp_path):
    (tmp_path / "a.csv").write_text("image,system,text\na.jpg,\xe9,Hi\nb.jpg,e\u0301,Ho", encoding="utf-8")
    assert [list(each) for each in read_items(tmp_path / "a.csv").values()] == [["\xe9"], ["\xe9"]]


def test_a_results_file_keeps_the_layout_and_notes_that_a_spreadsheet_gave_it(tmp_path):
    photo(tmp_path / "a.jpg"), photo(tmp_path / "b.jpg")
    output = tmp_path / "all.csv"

    def rows(delimiter):
        with output.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))

    run(tmp_path, output=output)
    header, a, b = rows(",")
    b[3] = "Gran; at home"
    edited = [["Notes", *map(str.title, header[::-1]), ""], ["check", *a[::-1], ""], ["", *b[::-1], ""]]
    with output.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(edited)
    assert run(tmp_path, output=output) == (0, 0, [])
    assert run(tmp_path, output=output, word="new", refresh=True) == (1, 1, [])
    assert rows(";")[:2] == [edited[0], edited[2]]
    assert [(row[0], row[5]) for row in rows(";")[2:]] == [("check", "10 new en")]


@pytest.mark.parametrize(("typed", "cause"), [(b"Gran, at home", "more cells"), (b"Caf\xe9", "not UTF-8")])
def test_a_badly_edited_last_row_is_not_taken_for_a_torn_one(tmp_path, typed, cause):
    path, output = photo(tmp_path / "a.jpg"), tmp_path / "all.csv"
    run(path, output=output)
    output.write_bytes(edited := output.read_bytes().replace(b"10 wide en", typed).rstrip())
    with pytest.raises(UsageError, match=f"line 2.*{cause}"):
        run(path, output=output)
    assert output.read_bytes() == edited


def test_a_space_after_each_comma_is_not_misread(tmp_path):
    path, output = photo(tmp_path / "a.jpg"), tmp_path / "all.csv"
    run(path, output=output)
    output.write_bytes(output.read_bytes().replace(b",", b", "))
    with pytest.raises(UsageError, match="no field ' caption'"):
        run(path, output=output)


def test_a_results_file_saved_during_a_job_loses_no_row(tmp_path):
    path, output, work = photo(tmp_path / "a.jpg"), tmp_path / "all.jsonl", Namer(word="new")
    run(path, output=output)
    theirs = output.read_bytes().replace(b"a.jpg", b"b.jpg")
    for _ in Job(work, [str(path)], Keeper(work, [], output, refresh=True)).run():
        output.write_bytes(theirs + output.read_bytes())
    assert output.read_bytes().startswith(theirs)


def test_a_damaged_line_of_the_ledger_spoils_no_other(tmp_path):
    run(photo(tmp_path / "a.jpg"), "txt")
    with (tmp_path / ".limner.jsonl").open("ab") as ledger:
        ledger.write(b'\n5\n\xff\xfe\x00\n["a.jpg.txt", 5]\n[[], ""]')
    assert run(tmp_path, "txt", word="new", refresh=True) == (1, 1, [])


@pytest.mark.parametrize("output", ["all.csv", "all.jsonl"])
def test_odd_names_are_done_once(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    names = [" a b", "a\nb", "a\r\nb", "-a", "'=a", 'a";,', "e\u0301", "\xe9", "🐈", "caf\udce9", "x" * 240]
    for name in names:
        photo(tmp_path / f"{name}.jpg")
    looks, _, errors = run(".", "txt", "xmp", output=Path(output))
    assert (looks, errors) == (len(names), [])
    assert run(".", "txt", "xmp", output=Path(output)) == (0, 0, [])


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path))
    build = store.Build("translate-other", "translator", T5_SMALL)
    store.install(build, lambda folder: (folder / "model").write_bytes(bytes(5_000_000)))
    return build


@pytest.mark.parametrize("name", ["model", "manifest.json", "checksums.json"])
def test_a_changed_start_of_a_prepared_file_is_noticed(build, name):
    assert build.is_ready()
    scratch(build.folder / name, 3)
    assert not build.is_ready()


def test_preparing_finds_damage_anywhere(build):
    assert (main(["models", "prepare", build.name]), build.is_ready()) == (0, True)
    scratch(build.folder / "model")
    assert (main(["models", "prepare", build.name]), build.is_ready()) == (0, False)


def test_a_model_prepared_without_checksums_still_counts(build):
    (build.folder / "checksums.json").unlink()
    (build.folder / "manifest.json").write_text('{"model": 5000000}')
    assert build.is_ready()
    with pytest.raises(ModelError, match="`limner models remove translate-other`"):
        open_session(build.folder / "model")


def test_a_damaged_download_is_not_converted(build):
    repository = downloads_folder() / "models--google-t5--t5-small"
    blobs, snapshot = repository / "blobs", repository / "snapshots/0"
    blobs.mkdir(parents=True), snapshot.mkdir(parents=True), (snapshot / ".whole").touch()
    names = {
        "small": hashlib.sha1(b"blob 5\0small").hexdigest(),
        **{name: hashlib.sha256(name.encode()).hexdigest() for name in ("large", "changed", "lost")},
    }
    for name, blob in names.items():
        (blobs / blob).write_text(name)
        (snapshot / name).symlink_to(blobs / blob)
    scratch(snapshot / "changed"), (blobs / names["lost"]).unlink()
    store.install(store.Build("toy", "translator", T5_SMALL), lambda _: None)
    assert sorted(path.name for path in snapshot.iterdir()) == ["large", "small"]
    assert len(list(blobs.iterdir())) == 2


def test_an_index_outlives_damage_and_a_full_disk(tmp_path):
    def vectors():
        return indexed(["a", "bb"], lambda poem: np.full(2, len(poem)), tmp_path / "index").tolist()

    with room_for(10):
        first = vectors()
    assert first == vectors() == [[1, 1], [2, 2]]
    scratch(tmp_path / "index")
    assert vectors() == first


def test_coupled_vectors_are_kept_until_something_changes(tmp_path):
    work = []

    def vectors(poems, factor):
        def encode(poem):
            work.append(poem)
            return np.full(1, len(poem))

        def couple(rows):
            work.append(factor)
            return rows * factor

        work.clear()
        return coupled(poems, encode, tmp_path / "index", couple, str(factor))[:, 0].tolist(), work

    assert vectors(["a", "bb"], 2) == ([2, 4], ["a", "bb", 2])
    assert vectors(["a", "bb"], 2) == ([2, 4], [])
    assert vectors(["a", "bb"], 3) == ([3, 6], [3])
    assert vectors(["ccc", "bb", "a"], 3) == ([9, 6, 3], ["ccc", 3])
    assert vectors(["a", "ccc"], 3) == ([3, 9], [3])
    scratch(tmp_path / "coupled")
    assert vectors(["a", "ccc"], 3) == ([3, 9], [3])


def test_checkpoints_name_damage_and_a_full_disk(tmp_path):
    import torch

    from limner.training.checkpoints import Checkpoints, Progress

    checkpoints = Checkpoints(tmp_path, {"net": torch.nn.BatchNorm1d(2).bfloat16()}, [])
    checkpoints.snapshot(1), checkpoints.save(Progress(1), keep=[1])
    with room_for(10), pytest.raises(ModelError, match=r"cannot write .*checkpoint\.safetensors"):
        checkpoints.save(Progress(2), keep=[])
    assert checkpoints.resume().step == 1
    scratch(tmp_path / "checkpoint.safetensors"), scratch(tmp_path / "weights-1.safetensors")
    for read in (checkpoints.resume, lambda: checkpoints.load_average([1])):
        with pytest.raises(ModelError, match=r"checksum is wrong; delete checkpoint\.safetensors"):
            read()


@pytest.mark.parametrize("contents", ["", "[]", "{}", '{"format": 1, "products": 5}'])
def test_a_damaged_run_says_how_to_mend_it(tmp_path, contents):
    for name in (runs.RECIPE, runs.MANIFEST, runs.DONE, runs.ADAPTER):
        (tmp_path / name).write_text(contents)
    with pytest.raises(ModelError, match="damaged: repeat"):
        runs.products(tmp_path)
    with pytest.raises(ModelError, match=r"delete done\.json"):
        load_tensors(tmp_path / runs.ADAPTER)


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    write_text(tmp_path / "a", "old")
    with room_for(1), pytest.raises(OSError, match=f"{tmp_path}/a'"):
        write_text(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_study_that_does_not_fit_leaves_nothing(tmp_path):
    photo(tmp_path / "a.jpg"), (tmp_path / "a.csv").write_text("image,system,text\na.jpg,ours,Hi")
    with room_for(9000), pytest.raises(InputError, match="cannot write the study s"):
        create(tmp_path / "s", tmp_path / "a.csv", Design("relevance"))
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        pytest.param(
            "models remove poet >/dev/full",
            1,
            "limner: No space left on device\n",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
        ("translate --to de <&-", 2, "limner: standard input is closed; give a TEXT or --input\n"),
        ("match a --poems 'a\nb'", 1, "limner: a\\nb: No such file or directory\n"),
    ],
)
def test_odd_streams_and_names_get_one_line(tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path))
    done = subprocess.run(
        f"'{sys.executable}' -m limner {arguments}", shell=True, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (status, message)


def test_a_closed_pipe_is_no_error_to_print(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path))
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [sys.executable, "-m", "limner", "models", "remove", "poet"]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_link_to_itself_is_one_failed_photo(tmp_path):
    photo(tmp_path / "b.jpg"), (tmp_path / "a.jpg").symlink_to("a.jpg")
    _, changes, errors = run(tmp_path, "txt")
    assert (changes, len(errors)) == (1, 1)


def test_models_are_refused_a_folder_whose_name_is_no_text(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "caf\udce9"))
    with pytest.raises(UsageError, match="path is not UTF-8"):
        store.prepare(store.Build("toy", "translator", T5_SMALL))
