"""What earlier releases stored still opens whole. Each folder of tests/released holds one release's files."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import scenegauge
from scenegauge.web import rescore
from tests.conftest import ROOT
from tests.pipeline.helpers import contents
from tests.suites.indoor.helpers import lines
from tests.web.helpers import Person, board_in_thread, browser, until


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/released").iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(ROOT / "tests/released" / request.param, tmp_path / "stored")


def figures(metrics):
    return {name: (pytest.approx(each["value"]), each["n"]) for name, each in metrics.items()}


def scored(benchmark, predictions):
    return {name: (each.value, each.n) for name, each in scenegauge.score(benchmark, predictions).metrics.items()}


def test_scenes_still_give_their_answers(stored):
    tasks = "object_size_estimation,room_size_estimation"
    scenegauge.build("indoor", stored / "scenes", stored / "again", tasks=tasks)
    again = {each["id"]: each["answer"] for each in lines(stored / "again/answers.jsonl")}
    earlier = {each["id"]: each["answer"] for each in lines(stored / "bench/answers.jsonl") if "size_est" in each["id"]}
    assert earlier
    assert earlier.items() <= again.items()


def test_a_run_scores_as_it_did_and_resumes(stored):
    earlier = json.loads((stored / "run/report.json").read_text())
    report = scenegauge.score(stored / "bench", stored / "run")
    assert {name: (each.value, each.n) for name, each in report.metrics.items()} == figures(earlier["metrics"])
    assert scenegauge.run(stored / "bench", "baseline:random", stored / "run").counts["asked"] == 0
    assert scenegauge.audit(stored / "bench").as_json()["geometry"]["disagreements"] == []


@pytest.mark.parametrize("suite", ["driving", "driving-loop", "grounding", "grounding-loop", "matching", "motion"])
def test_a_run_of_each_suite_scores_as_it_did_and_resumes(suite, stored):
    bench, run = stored / f"{suite}-bench", stored / f"{suite}-run"
    earlier, manifest = (json.loads((run / name).read_text()) for name in ("report.json", "run.json"))
    assert scored(bench, run).items() >= figures(earlier["metrics"]).items()
    assert scenegauge.run(bench, manifest["model"], run, settings=manifest["settings"]).counts["asked"] == 0


def test_an_unfinished_run_ends_as_an_unbroken_one(stored, monkeypatch):
    monkeypatch.chdir(stored)
    assert scenegauge.run("bench", "py:letters.py", "unfinished-run").counts["asked"] == 15
    scenegauge.run("bench", "py:letters.py", "unbroken")
    assert lines(stored / "unfinished-run/predictions.jsonl") == lines(stored / "unbroken/predictions.jsonl")


def test_an_unfinished_build_ends_as_an_unbroken_one(stored):
    options = {"tasks": "room_size_estimation,object_counting", "settings": {"keep_depth": False}}
    for name in ("unfinished-bench", "unbroken"):
        scenegauge.build("indoor", stored / "scenes", stored / name, **options)
    assert contents(stored / "unfinished-bench") == contents(stored / "unbroken")


def test_a_participant_copy_runs_and_its_run_is_scored_by_the_holder(stored):
    earlier = figures(json.loads((stored / "participant-report.json").read_text())["metrics"])
    scenegauge.run(stored / "participant", f"py:{stored}/letters.py", stored / "again")
    for predictions in ("participant-run", "participant-run/predictions.jsonl", "again"):
        assert scored(stored / "bench", stored / predictions).items() >= earlier.items()


def test_a_corrections_file_still_applies(stored):
    assert scenegauge.audit(stored / "corrected-bench").as_json()["geometry"]["disagreements"] == []
    settings = {"corrections_file": stored / "bench-corrections.json", "balance": False, "check_visibility": False}
    tasks = "object_counting,object_size_estimation"
    scenegauge.build("indoor", stored / "scenes", stored / "again", tasks=tasks, settings=settings)
    pairs = scenegauge.open_benchmark(stored / "again").pairs()
    answers = {(item.task, *answer.evidence["categories"]): answer.answer for item, answer in pairs}
    assert (answers["object_counting", "ottoman"], answers["object_counting", "towel"]) == (1, 5)
    assert ("object_size_estimation", "sink") not in answers
    assert not {"stool", "plant"} & {name for _, name in answers}


@pytest.mark.parametrize(
    ("bench", "model", "report"),
    [
        ("motion-bench", "motion-model", "motion-report.json"),
        ("grounding-bench", "grounding-model", "grounding-model-report.json"),
        pytest.param("grounding-bench", "grounding-lsm", "grounding-lsm-report.json", marks=pytest.mark.slow),
    ],
)
def test_a_trained_model_predicts_as_it_did(bench, model, report, stored):
    scenegauge.run(stored / bench, stored / model, stored / "again")
    name, earlier = next(iter(json.loads((stored / report).read_text())["metrics"].items()))
    found = scenegauge.score(stored / bench, stored / "again").metrics[name]
    assert found.value == pytest.approx(earlier["value"], rel=1e-4)


@pytest.mark.slow
def test_a_program_written_against_the_release_runs(stored):
    done = subprocess.run([sys.executable, "program.py"], cwd=stored, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[-1] == "the_motion_names"


def test_a_leaderboard_keeps_its_accounts_entries_and_uploads(stored):
    data, earlier = stored / "board", json.loads((stored / "run/report.json").read_text())["metrics"]
    with closing(sqlite3.connect(data / "board.sqlite")) as database:
        database.executescript((data / "board.sql").read_text())
    with board_in_thread([stored / "bench"], data) as address:
        # It was scored by an earlier release, so it has a rank only once it is scored again.
        until(lambda: browser(address).get("/api/boards/bench").json()["entries"][0]["rank"])
        (entry,) = browser(address).get("/api/boards/bench").json()["entries"]
        assert (entry["name"], entry["owner"], entry["rank"]) == ("random guesses", "example", 1)
        assert rescore(data) == 1
        rescored = Person("example", address, data).settled(entry)["metrics"]
    for metrics in (entry["metrics"], rescored):
        assert {name: (each["value"], each["n"]) for name, each in metrics.items()} == figures(earlier)
