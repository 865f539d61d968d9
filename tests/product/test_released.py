"""What earlier releases stored still opens whole. Each folder of tests/released holds one release's files."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow.parquet
import pytest

import scenegauge
from scenegauge.web import rescore
from tests.conftest import ROOT
from tests.pipeline.helpers import contents
from tests.suites.indoor.helpers import lines
from tests.web.helpers import Person, board_in_thread, browser, until

RELEASED = ROOT / "tests/released"
RELEASES = sorted(path.name for path in RELEASED.iterdir())
RUNS_OF_SUITES = [
    (release, bench.name.removesuffix("-bench"))
    for release in RELEASES
    for bench in sorted((RELEASED / release).glob("*-bench"))
    if bench.name not in ("corrected-bench", "unfinished-bench")
]
since_0_2 = pytest.mark.parametrize("stored", RELEASES[RELEASES.index("0.2.0") :], indirect=True)


@pytest.fixture(params=RELEASES)
def stored(request, tmp_path, monkeypatch):
    """A copy of one release's files, on a machine that has the host's secret file if that release kept one.

    Databases are stored as SQL, with no credentials, and with a made-up place for each board's benchmark.
    """
    copy = shutil.copytree(RELEASED / request.param, tmp_path / "stored")
    for dump in copy.rglob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.executescript(dump.read_text())
    monkeypatch.setenv("SCENEGAUGE_SECRET_FILE", str(copy / "participants.sqlite"))
    return copy


def read(path):
    return json.loads(path.read_text())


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
    earlier = read(stored / "run/report.json")
    report = scenegauge.score(stored / "bench", stored / "run")
    assert {name: (each.value, each.n) for name, each in report.metrics.items()} == figures(earlier["metrics"])
    assert scenegauge.run(stored / "bench", "baseline:random", stored / "run").counts["asked"] == 0
    assert scenegauge.audit(stored / "bench").as_json()["geometry"]["disagreements"] == []


@pytest.mark.parametrize(("stored", "suite"), RUNS_OF_SUITES, indirect=["stored"])
def test_a_run_of_each_suite_scores_as_it_did_and_resumes(suite, stored, monkeypatch):
    monkeypatch.chdir(stored)
    bench, run = stored / f"{suite}-bench", stored / f"{suite}-run"
    earlier, manifest = (read(run / name) for name in ("report.json", "run.json"))
    assert scored(bench, run).items() >= figures(earlier["metrics"]).items()
    assert scenegauge.run(bench, manifest["model"], run, settings=manifest["settings"]).counts["asked"] == 0


def test_an_unfinished_run_ends_as_an_unbroken_one(stored, monkeypatch):
    monkeypatch.chdir(stored)
    items, answered = (len(lines(stored / name)) for name in ("bench/items.jsonl", "unfinished-run/predictions.jsonl"))
    assert 0 < answered < items
    assert scenegauge.run("bench", "py:letters.py", "unfinished-run").counts["asked"] == items - answered
    scenegauge.run("bench", "py:letters.py", "unbroken")
    assert lines(stored / "unfinished-run/predictions.jsonl") == lines(stored / "unbroken/predictions.jsonl")


def test_an_unfinished_build_ends_as_an_unbroken_one(stored):
    options = {"tasks": "room_size_estimation,object_counting", "settings": {"keep_depth": False}}
    for name in ("unfinished-bench", "unbroken"):
        scenegauge.build("indoor", stored / "scenes", stored / name, **options)
    assert contents(stored / "unfinished-bench") == contents(stored / "unbroken")


def test_a_participant_copy_runs_and_its_run_is_scored_by_the_holder(stored):
    earlier = figures(read(stored / "participant-report.json")["metrics"])
    scenegauge.run(stored / "participant", f"py:{stored}/letters.py", stored / "again")
    for predictions in ("participant-run", "participant-run/predictions.jsonl", "again"):
        assert scored(stored / "bench", stored / predictions).items() >= earlier.items()


@since_0_2
def test_a_run_on_a_participant_copy_is_scored_after_a_rebuild(stored):
    """Only the host's file tells which items the opaque ids of the earlier copy stood for."""
    report = scenegauge.score(stored / "corrected-bench", stored / "participant-run")
    assert report.n == read(stored / "contest-board.json")["scored_items"]
    assert report.n + report.n_changed == len(lines(stored / "participant/items.jsonl"))


def answers_by_kind(stored, options=None, **settings):
    settings |= {"balance": False, "check_visibility": False}
    options = {"tasks": "object_counting,object_size_estimation", "overwrite": True} | (options or {})
    scenegauge.build("indoor", stored / "scenes", stored / "again", settings=settings, **options)
    pairs = scenegauge.open_benchmark(stored / "again").pairs()
    return {(item.task, *answer.evidence["categories"]): answer.answer for item, answer in pairs}


def test_a_corrections_file_still_applies(stored):
    assert scenegauge.audit(stored / "corrected-bench").as_json()["geometry"]["disagreements"] == []
    (file,) = stored.glob("*-corrections.json")
    answers = answers_by_kind(stored, corrections_file=file)
    ((scene, changes),) = read(file)["scenes"].items()
    boxes = read(stored / "scenes/scene_metadata.json")[scene]["object_bboxes"]
    kind_of = {box["instance_id"]: kind for kind, each in boxes.items() for box in each}
    # Each object that is renamed or excluded is the only one of its kind.
    ((renamed, new_name),), (excluded,) = changes["rename"].items(), changes["exclude"]
    ((counted, count),) = changes["counts"].items()
    assert (answers["object_counting", new_name], answers["object_counting", counted]) == (1, count)
    (dropped,) = (each for each in lines(stored / "bench/answers.jsonl") if each["id"] in read(file)["drop"])
    assert (dropped["id"].split(":")[1], *dropped["evidence"]["categories"]) not in answers
    assert not {kind_of[int(renamed)], kind_of[excluded]} & {name for _, name in answers}


@since_0_2
def test_the_verdicts_of_a_review_still_stop_their_questions(stored):
    before = answers_by_kind(stored).keys()
    after = answers_by_kind(stored, corrections_file=stored / "scenes-corrections.json").keys()
    # The monitor's box is wrong, the door is not recognisable, and there are more keyboards.
    stopped = {("object_size_estimation", kind) for kind in ("monitor", "door", "keyboard")}
    stopped.add(("object_counting", "door"))
    assert stopped <= before - after
    assert ("object_counting", "monitor") in after
    options = {"corrections": stored / "scenes-corrections.json", "confirmed_only": True}
    assert {kind for _, kind in answers_by_kind(stored, options)} == {"desk", "office chair", "bookcase"}


@since_0_2
def test_a_run_with_several_futures_scores_as_it_did(stored):
    earlier = figures(read(stored / "futures-run/report.json")["metrics"])
    assert {"best_of_3_fde", "energy_score", "collision_rate"} <= earlier.keys()
    assert scored(stored / "motion-bench", stored / "futures-run").items() >= earlier.items()


@since_0_2
def test_the_truths_of_an_export_still_give_rewards(stored):
    rows = pyarrow.parquet.read_table(stored / "trl-export/test/metadata.parquet").to_pydict()
    right = [1] * len(lines(stored / "bench/items.jsonl"))
    assert scenegauge.reward(rows["completion"], rows["ground_truth"]) == right
    assert not any(scenegauge.reward(["I cannot tell."] * len(right), rows["ground_truth"]))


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
    name, earlier = next(iter(read(stored / report)["metrics"].items()))
    found = scenegauge.score(stored / bench, stored / "again").metrics[name]
    assert found.value == pytest.approx(earlier["value"], rel=1e-4)


@pytest.mark.slow
@since_0_2
def test_a_social_model_gives_the_futures_that_it_did(stored):
    scenegauge.run(stored / "motion-bench", stored / "social-model", stored / "again")
    found = scenegauge.score(stored / "motion-bench", stored / "again").metrics
    for name, earlier in read(stored / "futures-run/report.json")["metrics"].items():
        assert found[name].value == pytest.approx(earlier["value"], rel=1e-4)


@pytest.mark.slow
def test_a_program_written_against_the_release_runs(stored):
    done = subprocess.run([sys.executable, "program.py"], cwd=stored, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    steps = (stored / "program.py").read_text().split("\nSTEPS = ")[1].split("\n\n")[0]
    assert done.stdout.split()[-1] == re.findall(r"\w+", steps)[-1]


def test_a_leaderboard_keeps_its_accounts_entries_and_uploads(stored):
    data, earlier = stored / "board", read(stored / "run/report.json")["metrics"]
    with board_in_thread([stored / "bench"], data) as address:
        # It was scored by an earlier release, so it has a rank only once it is scored again.
        until(lambda: browser(address).get("/api/boards/bench").json()["entries"][0]["rank"])
        (entry,) = browser(address).get("/api/boards/bench").json()["entries"]
        assert (entry["name"], entry["owner"], entry["rank"]) == ("random guesses", "example", 1)
        assert rescore(data) == 1
        rescored = Person("example", address, data).settled(entry)["metrics"]
    for metrics in (entry["metrics"], rescored):
        assert {name: (each["value"], each["n"]) for name, each in metrics.items()} == figures(earlier)


@pytest.mark.slow
@since_0_2
def test_a_leaderboard_keeps_its_editions(stored):
    """Two entries were made on `bench`, one of them on the download, and a third after it was corrected."""
    data, earlier = stored / "contest", read(stored / "contest-board.json")

    def standings(board):
        return [(each["id"], each["name"], each["owner"], each["rank"], each["partial"]) for each in board["entries"]]

    assert rescore(data) == len(earlier["entries"])
    with board_in_thread([("rooms", stored / "corrected-bench")], data) as address:
        owner = Person("early", address, data)
        assert {owner.settled(entry)["status"] for entry in earlier["entries"]} == {"scored"}
        board = browser(address).get("/api/boards/rooms").json()
    assert board["scored_items"] == earlier["scored_items"] < board["items"]
    assert set(board["download_ids"]) >= set(earlier["download_ids"])
    assert standings(board) == standings(earlier)
    for entry, before in zip(board["entries"], earlier["entries"], strict=True):
        assert {name: (each["value"], each["n"]) for name, each in entry["metrics"].items()} == figures(
            before["metrics"]
        )
