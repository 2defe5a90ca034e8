import json

import pytest

from limner.errors import InputError, UsageError
from limner.runtime import runs
from limner.training.recipe import BUILT_IN, load_recipe
from limner.training.runner import train
from limner.training.stage import Stage

ran = []
PARTS = ("layer-probe", "i2p-corpus", "i2p-symbols", "i2p-skip-thought")  # nothing for --model to load


class Repeat(Stage):
    file: str = ""
    after: str = ""
    times: int = 1
    products = ("out.txt",)

    def inputs(self, data):
        return [data / self.file] if self.file else []

    def needs(self):
        return [self.after] if self.after else []

    def run(self, workspace):
        ran.append(workspace.folder.name.split("-")[0])
        if self.times < 0:
            raise KeyboardInterrupt
        source = workspace.earlier[self.after] / "out.txt" if self.after else workspace.data / self.file
        (workspace.folder / "out.txt").write_text(source.read_text() * self.times)


@pytest.fixture
def go(tmp_path):
    (tmp_path / "in.txt").write_text("a")
    recipe = tmp_path / "mine.toml"
    kind = 'kind = "test_recipes:Repeat"'
    recipe.write_text(f'[first]\n{kind}\nfile = "in.txt"\n[second]\n{kind}\nafter = "first"\ntimes = 2\n')

    def run(*overrides):
        ran.clear()
        train(load_recipe(str(recipe), overrides), tmp_path, tmp_path / "run")
        return list(ran), runs.products(tmp_path / "run")["out.txt"].read_text()

    return run


def test_a_stage_reruns_only_when_its_settings_or_inputs_change(go, tmp_path):
    assert go() == (["first", "second"], "aa")
    assert go() == ([], "aa")
    assert go("second.times=3") == (["second"], "aaa")
    assert go() == ([], "aa")
    (tmp_path / "in.txt").write_text("b")
    assert go() == (["first", "second"], "bb")


def test_a_finished_run_outlives_an_interrupted_change(go, tmp_path):
    go()
    recipe = (tmp_path / "run/recipe.toml").read_text()
    with pytest.raises(KeyboardInterrupt):
        go("second.times=-1")
    assert runs.products(tmp_path / "run")["out.txt"].read_text() == "aa"
    assert (tmp_path / "run/recipe.toml").read_text() == recipe


def test_the_resolved_recipe_loads_as_the_same_recipe(go, tmp_path):
    go("second.times=3")
    assert load_recipe(str(tmp_path / "run/recipe.toml")) == load_recipe(
        str(tmp_path / "mine.toml"), ["second.times=3"]
    )


def test_unfinished_and_newer_runs_are_refused(go, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        go("second.times=-1")
    with pytest.raises(UsageError, match="not finished"):
        runs.products(tmp_path / "run")
    (tmp_path / "run/run.json").write_text(json.dumps({"format": runs.FORMAT + 1}))
    with pytest.raises(UsageError, match="newer Limner"):
        runs.products(tmp_path / "run")


def test_a_folder_of_other_files_is_left_alone(go, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/thesis.txt").write_text("mine")
    with pytest.raises(UsageError, match="holds other files"):
        go()
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["thesis.txt"]


def test_missing_data_is_named_before_any_work(go):
    with pytest.raises(InputError, match=r"gone\.txt"):
        go("second.file=gone.txt")
    assert ran == []


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_recipes_are_valid(name):
    assert any(stage.products for stage in load_recipe(name).values()) or name.startswith(PARTS)


def test_extending_changes_only_what_it_names(tmp_path):
    (tmp_path / "mine.toml").write_text(
        '\ufeffextends = "translate-fr"\n[adapter.loop]\nepochs = 9\n', "utf-8"
    )
    mine = load_recipe(str(tmp_path / "mine.toml"), ["seed=7"])["adapter"]
    theirs = load_recipe("translate-de")["adapter"]
    assert (mine.target, mine.seed, mine.loop.epochs) == ("fr", 7, 9)
    assert (mine.rank, mine.loop.batch_tokens) == (theirs.rank, theirs.loop.batch_tokens)


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("peot", "seed=1", "did you mean poet"),
        ("poet", "writer.loop.epoch=1", "writer.loop.epoch: no such setting; did you mean epochs"),
        ("poet", "writter.rank=1", "did you mean writer"),
        ("poet", "sede=1", "did you mean seed"),
        ("poet", "writer.rank=-1", "writer.rank: .*greater than 0"),
        ("poet", "writer.kind=poem", "there is no poem"),
        ("poet", "writer.base=./nowhere", "no such model folder"),
        ("poet", "rank", "KEY=VALUE"),
        ("clues", "words.background=nothing", "needs a stage named nothing"),
    ],
)
def test_mistakes_are_named(name, override, message):
    with pytest.raises(UsageError, match=message):
        load_recipe(name, [override])


def test_a_shared_setting_on_the_command_line_beats_a_stage_of_the_file():
    assert load_recipe("poet", ["rank=4"])["writer"].rank == 4


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "loop.toml").write_text('extends = "loop.toml"')
    with pytest.raises(UsageError, match="extends itself"):
        load_recipe(str(tmp_path / "loop.toml"))
