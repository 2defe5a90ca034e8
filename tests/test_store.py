import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from limner.errors import ModelError, UsageError
from limner.runtime import store
from limner.runtime.bases import T5_SMALL, locate
from limner.runtime.tensors import load_tensors, save_tensors


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
    return store.Build("toy", "t5", T5_SMALL)


def export(folder):
    (folder / "model").write_text("whole")


def test_started_twice_at_once_it_exports_once(build):
    calls = []

    def slow(folder):
        calls.append(time.sleep(0.3))
        export(folder)

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: store.install(build, slow), range(2)))
    assert len(calls) == 1
    assert build.is_ready()


def test_a_killed_export_leaves_nothing_that_counts(build):
    script = (
        "import os; from limner.runtime import store, bases\n"
        "store.install(store.Build('toy', 't5', bases.T5_SMALL), "
        "lambda f: [(f / 'half').touch(), os._exit(9)])"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert not build.is_ready()
    store.install(build, export)
    assert build.is_ready()
    assert not list(store.prepared_folder().rglob("half"))


def test_a_truncated_model_is_made_again(build):
    store.install(build, export)
    (build.folder / "model").write_text("wh")
    assert not build.is_ready()
    store.install(build, export)
    assert (build.folder / "model").read_text() == "whole"


def test_the_key_follows_the_adapters_contents_not_its_place(tmp_path):
    for name, contents in {"a": "1", "b": "1", "c": "2"}.items():
        (tmp_path / name).write_text(contents)
    a, b, c = (store.Build("toy", "t5", T5_SMALL, tmp_path / name).folder for name in "abc")
    assert a == b != c


def test_removing_spares_whatever_else_is_in_the_folder(build, tmp_path):
    store.install(build, export)
    mine = [tmp_path / "cache/downloads/holiday", store.prepared_folder() / "toy-notes"]
    for folder in mine:
        folder.mkdir(parents=True)
    assert store.remove("toy") > 0
    assert store.remove("downloads") == 0
    assert not build.is_ready()
    assert all(folder.exists() for folder in mine)


def test_removing_downloads_frees_weights_that_came_by_xet(build, tmp_path):
    from huggingface_hub.utils._shared_blobs import publish_blob_to_shared_store

    downloads = tmp_path / "cache/downloads"
    blob = downloads / "models--a--b/blobs/etag"
    blob.parent.mkdir(parents=True)
    blob.write_bytes(bytes(9999))
    assert publish_blob_to_shared_store(
        blob_path=str(blob), xet_hash="0" * 64, cache_dir=downloads, expected_size=9999
    )
    assert store.remove("downloads") >= 9999
    assert store.size_of(downloads) == 0


def test_first_use_offline_says_what_it_could_not_download(build):
    with pytest.raises(ModelError, match="cannot download google-t5/t5-small"):
        store.prepare(build)


@pytest.mark.parametrize("typo", ["./mine", "/no/such", "runs/poet", "models/mine", "poet", "a/b/c", "~/x"])
def test_a_mistyped_path_is_no_hub_name(typo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(UsageError, match="no such model folder"):
        locate(typo)


def test_int8_storage_is_within_half_a_step(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(5, 64)).astype(np.float32) * np.float32(
        [[0], [1e-4], [1], [9], [1]]
    )
    save_tensors(tmp_path / "t", {"matrix": matrix.T.T, "turned": matrix.T}, {"note": 1}, int8=True)
    tensors, notes = load_tensors(tmp_path / "t")
    assert notes == {"note": 1}
    assert (np.abs(tensors["matrix"] - matrix) <= np.abs(matrix).max(1, keepdims=True) / 253).all()
    np.testing.assert_allclose(tensors["turned"], matrix.T, atol=0.2)
