"""The published VSI-Bench: its scorer, its blind floors and its geometry."""

import gzip
import json
import zipfile
from collections import Counter

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import scenegauge
from scenegauge.formats.media.video import write_video
from scenegauge.questions.marking import credit
from scenegauge.questions.published_readings import first_word
from scenegauge.questions.records import Question
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.store import stored_room
from scenegauge.suites.indoor.tasks import recompute
from tests.suites.indoor.helpers import lines, write_lines


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "indoor/expected.json").read_text())


@pytest.fixture(scope="module")
def official(samples, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("vsi"), samples / "indoor/vsibench_questions.json.gz"
    scenegauge.import_benchmark(source, folder / "full", scenes=sorted(samples.glob("indoor/*_meta_info_val.json.gz")))
    scenegauge.import_benchmark(source, folder / "debiased", subset="debiased")
    return folder


def assert_scores(report, expected):
    for key, value in expected.items():
        task = key.removesuffix("_MRA:.5:.95:.05").removesuffix("_accuracy")
        found = report.metrics if key == "overall" else report.groups.get(task) or report.groups[f"family/{task}"]
        assert found["score"].value == pytest.approx(value, abs=1e-6), key


def test_question_counts(official, expected):
    for name, key in (("full", "question_counts"), ("debiased", "debiased_question_counts")):
        assert Counter(item["task"] for item in lines(official / name / "items.jsonl")) == expected[key]


def test_published_scorer_cases(expected):
    scorer = expected["official_scorer"]
    for options, cases in ((list("wxyz"), scorer["choice_cases"]), (None, scorer["number_cases"])):
        item = Question(id="q", scene="s", task="t", question="?", options=options)
        for case in cases:
            truth = case["ground_truth"] if options else float(case["ground_truth"])
            assert credit(first_word(item, case["prediction"]), truth, "published") == pytest.approx(case["score"]), (
                case
            )


@pytest.mark.parametrize("subset", ["full", "debiased"])
@pytest.mark.slow
def test_constant_answers(subset, official, expected, tmp_path):
    block = expected["official_scorer"]["constant_answers"]
    replies = [
        {"id": int(i["id"]), "response": block["rule"].get(i["task"], "A")}
        for i in lines(official / subset / "items.jsonl")
    ]
    assert_scores(
        scenegauge.score(official / subset, write_lines(tmp_path / "p.jsonl", replies), rules="published"),
        block[subset],
    )


@pytest.mark.slow
def test_threshold_edge_and_the_published_figure_beside_the_corrected_one(official, expected, tmp_path):
    truths = lines(official / "full/answers.jsonl")
    replies = [
        {"id": a["id"], "response": a["answer"] if isinstance(a["answer"], str) else str(round(a["answer"] * 1.2, 2))}
        for a in truths
    ]
    report = scenegauge.score(official / "full", write_lines(tmp_path / "p.jsonl", replies))
    assert_scores(report.published, expected["official_scorer"]["truth_times_1.2"]["full"])
    assert report.groups["object_counting"]["score"].value == pytest.approx(70)


def test_real_replies(official, expected, samples, tmp_path):
    raw = json.loads((samples / "indoor/gemini3flash_scene0222_01.json").read_text())
    replies = {str(each["id"]): each["prediction"] for each in raw["answers"]}
    everything = json.loads(gzip.decompress((samples / "indoor/vsibench_questions.json.gz").read_bytes()))
    (tmp_path / "one.json").write_text(json.dumps([q for q in everything if str(q["problem_id"]) in replies]))
    scenegauge.import_benchmark(tmp_path / "one.json", tmp_path / "b", rules="published")
    report = scenegauge.score(
        tmp_path / "b", write_lines(tmp_path / "p.jsonl", ({"id": k, "response": v} for k, v in replies.items()))
    )
    assert_scores(report, expected["official_scorer"]["gemini3flash_scene0222_01"]["official"])


def test_vsti_scorer(expected, tmp_path):
    records = expected["vsti_scorer"]["records"]
    for record in records:
        options = [
            f"{letter}. {record['ground_truth'] if letter == record['mc_answer'] else letter * 3}" for letter in "ABCD"
        ]
        record |= {
            "question": "In frame 3 of 32?",
            "video_path": "ScanNet/videos/val/scene0001_00.mp4",
            "options": options,
        }
    (tmp_path / "test.json").write_text(json.dumps(records, indent=1))
    scenegauge.import_benchmark(tmp_path / "test.json", tmp_path / "b", rules="published")
    replies = write_lines(tmp_path / "p.jsonl", ({"id": k, "response": r["prediction"]} for k, r in enumerate(records)))
    assert scenegauge.score(tmp_path / "b", replies).metrics["nine_type_mean"].value == pytest.approx(
        expected["vsti_scorer"]["overall"], abs=1e-6
    )
    assert {(item["scene"], item["frame_count"]) for item in lines(tmp_path / "b/items.jsonl")} == {
        ("scene0001_00", 32)
    }


def test_our_geometry_gives_every_recomputed_value(official, samples):
    wanted = {
        str(each["id"]): each
        for each in json.loads(gzip.decompress((samples / "indoor/recomputed_answers.json.gz").read_bytes()))
    }
    bench, checked = scenegauge.open_benchmark(official / "full"), 0
    for item, answer in bench.pairs():
        if item.id in wanted:
            found = recompute(stored_room(bench, item.scene), item, IndoorEvidence.behind(answer))
            assert found.answer == wanted[item.id]["recomputed"], item.id
            assert found.measure == pytest.approx(wanted[item.id]["measure"], abs=1e-5), item.id
            checked += 1
    assert checked == 4318


@pytest.mark.slow
def test_audit_reproduces_the_floors_and_finds_the_wrong_answers(official, expected):
    audit = scenegauge.audit(official / "full").as_json()
    floors = expected["no_vision_baselines"]["full"]
    for ours, theirs in (("most_frequent", "mode"), ("median", "median"), ("prior", "prior")):
        assert audit["blind"]["overall"][ours] == pytest.approx(floors[f"{theirs}_5fold_by_scene"]["overall"], abs=1e-4)
        assert audit["blind"]["overall_in_sample"][ours] == pytest.approx(
            floors[f"{theirs}_in_sample"]["overall"], abs=1e-4
        )
    assert audit["geometry"]["causes"] == {"grid_distance": 294, "count_differs_from_annotation": 4}
    counts = {each["id"] for each in audit["geometry"]["disagreements"] if each["task"] == "object_counting"}
    assert counts == {"80", "2565", "2637", "4551"}
    doors = [each for each in audit["annotations"]["implausible"] if each["category"] == "door" and each["questions"]]
    assert len(doors) == 28


@pytest.mark.slow
def test_the_floor_is_the_best_blind_entrant_and_the_prior_is_one(official, expected, tmp_path):
    scenegauge.run(official / "debiased", "baseline:prior", tmp_path / "run", rules="published")
    report = scenegauge.score(official / "debiased", tmp_path / "run")
    floor = expected["no_vision_baselines"]["debiased"]["prior_5fold_by_scene"]["overall"]
    assert [report.metrics["score"].value, report.blind.entrants["prior"]] == pytest.approx([floor, floor], abs=1e-4)
    assert report.blind.metrics["score"].value == pytest.approx(max(report.blind.entrants.values()))
    assert report.blind.entrant == "scene"


@pytest.fixture
def download(tmp_path):
    """The folder as the hub gives it, with videos of 50 and 5 frames whose brightness counts the frame."""
    folder = tmp_path / "VSI-Bench"
    folder.mkdir()
    common = {
        "dataset": "arkitscenes",
        "question_type": "object_counting",
        "question": "How many fan(s)?",
        "options": None,
    }
    rows = [
        {"id": k, "scene_name": name, "ground_truth": "2", **common} for k, name in ((7, "41069025"), (3, "41069043"))
    ]
    write_lines(folder / "test.jsonl", rows)
    for row, part in zip(rows, ("debiased", "pruned"), strict=True):
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist([row | {"pruned": part == "pruned"}]), folder / f"test_{part}.parquet"
        )
    with zipfile.ZipFile(folder / "arkitscenes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, count in (("41069025", 50), ("41069043", 5)):
            write_video(tmp_path / "v.mp4", (np.full((32, 32, 3), 5 * k, np.uint8) for k in range(count)), 24)
            archive.write(tmp_path / "v.mp4", f"arkitscenes/{name}.mp4")
    return folder


def test_the_download_runs_from_its_zips(download, tmp_path):
    scenegauge.import_benchmark(download, tmp_path / "b", rules="published")
    (tmp_path / "m.py").write_text(
        "def answer(prompt, images): return str([round(i.mean() / 5) for i in images]) + prompt"
    )
    scenegauge.run(tmp_path / "b", f"py:{tmp_path}/m.py", tmp_path / "run", settings={"frames": 8})
    prompt = "These are frames of a video.\nHow many fan(s)?\nPlease answer the question using a single word or phrase."
    sampled = [[0, 7, 14, 21, 28, 35, 42, 49], [0, 1, 2, 3, 4]]
    assert [each["response"] for each in lines(tmp_path / "run/predictions.jsonl")] == [
        f"{each}{prompt}" for each in sampled
    ]
    assert list(json.loads((tmp_path / "run/run.json").read_text())["frames"]["indices"].values()) == sampled
    moved = download.rename(tmp_path / "elsewhere")
    with pytest.raises(scenegauge.InputError, match=r"41069025.mp4.*--media"):
        scenegauge.run(tmp_path / "b", f"py:{tmp_path}/m.py", tmp_path / "again")
    assert scenegauge.run(tmp_path / "b", f"py:{tmp_path}/m.py", media=moved, dry_run=True).counts["images"] == 37


def test_the_debiased_subset_leaves_out_what_is_pruned(download, tmp_path):
    scenegauge.import_benchmark(download, tmp_path / "a", subset="debiased")
    (download / "test.jsonl").unlink()
    scenegauge.import_benchmark(download, tmp_path / "b", subset="debiased")
    assert [[item["id"] for item in lines(tmp_path / name / "items.jsonl")] for name in "ab"] == [["7"], ["7"]]
