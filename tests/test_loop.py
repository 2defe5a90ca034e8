import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from limner.data.batches import bucket
from limner.errors import ModelError
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser


def test_killed_twice_it_ends_with_the_same_weights(tmp_path_factory):
    whole, broken = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("broken")
    scores, expected = toy.train(whole)
    assert scores["right"] >= 0.85  # the sampling objective really learns
    for batches in (4, 13):
        assert subprocess.run([sys.executable, toy.__file__, broken, str(batches)]).returncode == 9
    seen = []
    _, resumed = toy.train(broken, lambda: seen.append(1))
    last = json.loads((whole / "metrics.jsonl").read_text().splitlines()[-1])
    assert len(seen) == last["step"] - 17
    torch.testing.assert_close(resumed, expected, rtol=0, atol=0)
    assert (broken / "metrics.jsonl").read_text() == (whole / "metrics.jsonl").read_text()


def climb(folder, scores, objective=lambda weight: -weight.sum(), warmup=0, **loop):
    """Adam moves a weight with a constant gradient by its rate, so after n steps the weight is n."""
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    update = Update(
        "model", lambda _: objective(model.weight), Optimiser(rate=1, warmup=warmup, decay="none")
    )
    scripted = iter([*scores, 0])
    task = Task({"model": model}, [update], [1], lambda *_: 0, lambda: {"score": next(scripted)}, "score")
    fit(task, Loop(epochs=len(scores), validate_every=1, **loop), folder, seed=0)
    return model.weight.item(), len((folder / "metrics.jsonl").read_text().splitlines())


@pytest.mark.parametrize(
    ("loop", "weight", "steps"),
    [
        ({}, 6, 7),
        ({"patience": 2}, 2, 4),
        ({"average": 2}, (6 + 2) / 2, 7),
        ({"average": 3, "choose": "last"}, (5 + 6 + 7) / 3, 7),
    ],
)
def test_early_stopping_and_averaging(tmp_path, loop, weight, steps):
    assert climb(tmp_path, [1, 5, 4, 3, 2, 9, 1], **loop) == (pytest.approx(weight), steps)
    assert len(list(tmp_path.glob("weights-*"))) == loop.get("average", 1)


@pytest.mark.parametrize(("warmup", "warned"), [(2, False), (3, True)])
def test_ending_within_the_warm_up_is_pointed_out(tmp_path, monkeypatch, warmup, warned):
    warnings = []
    monkeypatch.setattr("limner.training.loop.log.warning", lambda text, *n: warnings.append(text % n))
    climb(tmp_path, [1, 2, 3], warmup=warmup)
    assert any("3 steps, within its warm-up of 3" in each for each in warnings) == warned == bool(warnings)


def test_a_diverged_loss_stops_the_run(tmp_path):
    with pytest.raises(ModelError, match="finite"):
        climb(tmp_path, [1], lambda weight: weight.log().sum())


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint.safetensors").write_bytes(b"rubbish")
    with pytest.raises(ModelError, match=r"checkpoint\.safetensors is damaged"):
        climb(tmp_path, [1])


@pytest.mark.parametrize(
    ("decay", "step", "rate"),
    [("linear", 2, 0.5), ("linear", 5, 1), ("linear", 12, 1 / 8), ("inverse-sqrt", 16, 0.5), ("none", 9, 1)],
)
def test_schedules(decay, step, rate):
    assert Optimiser(rate=1, warmup=4, decay=decay).rate_at(step, 12) == rate


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 50), min_size=1), st.integers(1, 120), st.integers(0, 9))
def test_batches_hold_each_example_once_within_the_budget(lengths, budget, seed):
    batches = bucket(lengths, budget, np.random.default_rng(seed))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)
    assert len(batches) == len(bucket(lengths, budget))
