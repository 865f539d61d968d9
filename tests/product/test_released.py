"""What earlier releases stored still opens whole. Each folder of tests/released holds one release's files."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import scenegauge
from scenegauge.web import rescore
from tests.conftest import ROOT
from tests.indoor.helpers import lines
from tests.web.helpers import Person, board_in_thread, browser


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/released").iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(ROOT / "tests/released" / request.param, tmp_path / "stored")


def figures(metrics):
    return {name: (pytest.approx(each["value"]), each["n"]) for name, each in metrics.items()}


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


def test_a_trained_model_predicts_as_it_did(stored):
    scenegauge.run(stored / "motion-bench", stored / "motion-model", stored / "again")
    earlier = json.loads((stored / "motion-report.json").read_text())["metrics"]["fde"]["value"]
    assert scenegauge.score(stored / "motion-bench", stored / "again").metrics["fde"].value == pytest.approx(
        earlier, rel=1e-4
    )


def test_a_leaderboard_keeps_its_accounts_entries_and_uploads(stored):
    data, earlier = stored / "board", json.loads((stored / "run/report.json").read_text())["metrics"]
    with closing(sqlite3.connect(data / "board.sqlite")) as database:
        database.executescript((data / "board.sql").read_text())
    with board_in_thread([stored / "bench"], data) as address:
        (entry,) = browser(address).get("/api/boards/bench").json()["entries"]
        assert (entry["name"], entry["owner"], entry["rank"]) == ("random guesses", "example", 1)
        assert rescore(data) == 1
        rescored = Person("example", address, data).settled(entry)["metrics"]
    for metrics in (entry["metrics"], rescored):
        assert {name: (each["value"], each["n"]) for name, each in metrics.items()} == figures(earlier)
