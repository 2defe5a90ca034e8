import os
import subprocess
import sys

import pytest

import limner  # noqa: F401  (turns telemetry off before any test imports a library)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def offline_cache(request, monkeypatch, shared_cache):
    """Only the tests of the built-in models may use the real cache or the hub."""
    if not request.node.get_closest_marker("builtin"):
        monkeypatch.setenv("LIMNER_CACHE", str(shared_cache))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="session")
def command():
    def run(*arguments, stdin="", **env):
        return subprocess.run(
            [sys.executable, "-m", "limner", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {name: str(value) for name, value in env.items()},
        )

    return run


@pytest.fixture(scope="session")
def describer_run(tmp_path_factory):
    import tiny

    return tiny.describer(tmp_path_factory.mktemp("describer"))
