import csv
import io
import json
import shutil
import time
from collections import Counter

import pytest
from PIL import Image

from limner import InputError, UsageError
from limner.evaluation.studies.design import Design
from limner.evaluation.studies.report import answers_csv, report
from limner.evaluation.studies.study import Study, create

SENTENCE = "Ein brauner Hund rennt über die Wiese"


def make_study(folder, task, systems, pictures=6, **design):
    rows = []
    for number in range(pictures):
        Image.new("RGB", (20 + number, 20)).save(folder / f"{number}.png")
        for system in systems:
            text = SENTENCE if system in ("reference", "good") else f"{system[::-1]} {number}"
            rows.append(json.dumps({"image": f"{number}.png", "system": system, "text": text}))
    (folder / "items.jsonl").write_text("\n".join(rows))
    create(folder / "study.sqlite", folder / "items.jsonl", Design(task, **design))
    return Study(folder / "study.sqlite")


def rate_all(study, rater, answer, expert=False):
    screens = []
    while screen := study.next_screen(rater, expert):
        study.answer(rater, screen.seat, answer(screen))
        screens.append(screen)
    return screens


def test_ratings_are_blind_balanced_and_reported_as_worked_by_hand(tmp_path):
    study = make_study(tmp_path, "relevance", ["one", "two", "six"], pictures=1)
    # Means 2, 3 and 7, each with variance 1: F = (3 * 14 / 2) / 1, and t(2) / sqrt(3) = 2.48.
    marks, screens = {"eno 0": 1, "owt 0": 2, "xis 0": 6}, []
    for extra, rater in enumerate("abcd"):
        screens += rate_all(
            study, rater, lambda s, extra=extra: [{"relevance": marks[t] + extra} for t in s.texts]
        )
    assert len(screens) == 3
    assert all(len({screen.texts[place] for screen in screens}) == 3 for place in range(3))
    assert "one" not in repr(screens)
    text = report(Study(tmp_path / "study.sqlite"))
    assert all(part in text for part in ("2.00 ± 2.48", "7.00 ± 2.48", "F(2, 6) = 21.00, p = 0.00195"))


def test_the_turing_test_keeps_experts_and_conditions_apart(tmp_path):
    study = make_study(tmp_path, "turing", ["human", "gan"], raters=1, experts=1)
    screens = []
    for rater in ("a", "=b", "expert c", "expert d"):
        wanted = "namuh" if "expert" in rater else "nag"
        screens += rate_all(
            study, rater, lambda s, wanted=wanted: int(wanted in s.texts[1]), "expert" in rater
        )
    assert set(Counter((screen.has_picture, screen.texts[0][:3]) for screen in screens).values()) == {6}
    rows = [
        [cell.strip() for cell in line.split("|")[2:-1]]
        for line in report(study).splitlines()
        if "gan" in line
    ]
    assert rows[:2] == [
        ["with picture", "experts", "6", "1.00", "0.00 (0.00 to 0.39)"],
        ["with picture", "others", "6", "0.00", "1.00 (0.61 to 1.00)"],
    ]
    table = list(csv.DictReader(io.StringIO("".join(answers_csv(study)).removeprefix("\ufeff"))))
    assert {row["value"] for row in table if row["rater"] == "'=b"} == {"1"}
    with pytest.raises(InputError, match="without its picture"):
        study.picture("a", next(screen.seat for screen in screens if not screen.has_picture))


def test_no_one_describes_a_picture_twice(tmp_path, monkeypatch):
    study = make_study(tmp_path, "describe", ["source", "source", "reference", "good", "bad"], raters=1)
    for rater in "abc":
        screens = rate_all(study, rater, lambda screen: SENTENCE if screen.has_picture else "Nichts")
        assert {(screen.has_picture, len(screen.texts)) for screen in screens} == {
            (True, 2),
            (True, 0),
            (False, 1),
        }
    assert len({(answer.rater, answer.picture) for answer in study.answers()}) == study.progress()[1] == 18
    rows = {
        line.split("|")[1].strip(): line.replace("|", "").split()[-5:]
        for line in report(study).splitlines()
        if line.startswith("|")
    }
    assert rows["picture only"][:4] == rows["system good"][:4] == ["100.00"] * 4
    assert rows["sentence only"][0] == rows["system bad"][0] == "0.00"
    if shutil.which("java"):
        assert (rows["system good"][4], rows["system bad"][4]) == ("100.00", "0.00")
    monkeypatch.setenv("PATH", "")
    assert "not measured" in report(study) and "needs Java" in report(study)


def test_a_rater_resumes_and_an_abandoned_seat_goes_on(tmp_path, monkeypatch):
    study = make_study(tmp_path, "turing", ["human", "gan"], pictures=1, raters=1)
    first, _ = study.next_screen("a", False), study.next_screen("b", False)
    assert Study(tmp_path / "study.sqlite").next_screen("a", True) == first
    assert study.next_screen("c", False) is None
    for wrong in (2, "0", [{"relevance": 1}]):
        with pytest.raises(InputError, match="choose one"):
            study.answer("a", first.seat, wrong)
    later = time.time() + 4000
    monkeypatch.setattr(time, "time", lambda: later)
    seat = study.next_screen("c", False).seat
    study.answer("c", seat, 0), study.answer("c", seat, 1)
    assert [answer.given for answer in study.answers()] == [0]


def test_the_command_makes_a_study_and_never_replaces_one(tmp_path, command):
    make_study(tmp_path, "compare", ["one", "two"])
    options = ["--task", "compare", "--items", tmp_path / "items.jsonl"]
    assert command("study", "create", tmp_path / "study.sqlite", *options).returncode == 2
    assert command("study", "create", tmp_path / "new.sqlite", *options).returncode == 0
    assert (
        "Answered: 0 of 18"
        in command("study", "report", tmp_path / "new.sqlite", "--csv", tmp_path / "a.csv").stdout
    )
    with pytest.raises(InputError, match="whose system is human"):
        create(tmp_path / "other.sqlite", tmp_path / "items.jsonl", Design("turing"))
    with pytest.raises(UsageError, match="1 to 100"):
        Design("turing", raters=0)
