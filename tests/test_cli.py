import subprocess
import sys

import pytest

from limner import weights
from limner.training.recipe import load_recipe


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "required"),
        ("poem a.jpg --lines 40", "2 to 10"),
        ("poem a.jpg --candidates 0", "1 to 32"),
        ("poem a.jpg --seed -1", "0 or more"),
        ("poem a.jpg --model nowhere", "no such model folder"),
        ("describe a.jpg --lang en,xx", "en, de, fr"),
        ("describe a.jpg --model ./nowhere", "no such model folder"),
        ("translate Hello --to xx", "de, fr"),
        ("translate Hello", "de, fr"),
        ("translate Hello --to de --beam 0", "beam"),
        ("describe a.jpg --from Hello", "de or fr"),
        ("describe a.jpg b.jpg --from Hello --lang de", "one photo"),
        ("models remove", "name what"),
        ("models prepare peot", "did you mean poet"),
    ],
)
def test_wrong_usage_exits_2_with_the_cause(command, arguments, cause):
    done = command(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_bad_paths_get_a_line_each_and_start_no_download(command, tmp_path):
    done = command("describe", tmp_path / "odd\nname.jpg", tmp_path)
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        f"limner: {tmp_path}/odd\\nname.jpg: No such file or directory",
        f"limner: {tmp_path}: no pictures in this folder",
    ]


def test_models_are_listed_without_preparing_any(command, tmp_path):
    done = command("models", LIMNER_CACHE=tmp_path)
    assert done.stdout.count("not prepared") == 6
    assert list(tmp_path.iterdir()) == []


def test_help_imports_no_library():
    script = "import sys, limner.cli.main; assert not {'numpy', 'PIL', 'pydantic'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_shipped_file_comes_from_a_recipe_and_has_a_card():
    recipes = {
        name: name for name in ("clues", "describer", "matcher", "senses", "translate-de", "translate-fr")
    }
    expected = {
        f"{name}/{file}"
        for name, recipe in (recipes | {"poet": "poet-critics"}).items()
        for stage in load_recipe(recipe).values()
        for file in (*stage.products, "CARD.md")
    }
    files = [path for path in weights.FOLDER.glob("*/*") if path.parent.name != "__pycache__"]
    assert {path.relative_to(weights.FOLDER).as_posix() for path in files} == expected
    assert sum(path.stat().st_size for path in files) < 80e6
