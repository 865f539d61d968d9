"""Questions on a few views."""

import json
import shutil
from collections import Counter

import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.questions.controls import mirrored
from scenegauge.questions.input_form import InputForm
from scenegauge.questions.prompts import Prompt
from tests.suites.indoor.helpers import lines, write_lines
from tests.suites.indoor.view_checker import check_views

ON_DEPTH = {"mark_depth", "mark_nearer", "mark_correspondence", "camera_rotation"}
VIEWS = ON_DEPTH | {"object_bearing_from_view", "object_after_move", "object_compass", "which_view"}
VIEWS |= {"object_point", "object_box"}
TRAINING = {"balance": False, "workers": 1}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("views")
    quick = {"steps": 1, "video": False, "image_px": 256, "kinds": ["office"]}
    scenegauge.synth("rooms", root / "rooms", count=1, seed=3, settings=quick, workers=1)
    scenegauge.ingest([root / "rooms"], root / "scenes", settings={"video": False}, workers=1)
    return root / "scenes"


@pytest.fixture(scope="module")
def bench(scenes):
    scenegauge.build("indoor", scenes, scenes.parent / "bench", tasks="views", per_scene=6, **TRAINING)
    return scenes.parent / "bench"


def first(bench, task):
    return next(pair for pair in scenegauge.open_benchmark(bench).pairs() if pair[0].task == task)


def test_every_answer_and_figure_follows_from_the_written_files(bench, scenes):
    assert {task for _, task in check_views(bench, scenes)} == VIEWS


def test_the_audit_finds_a_changed_answer_in_every_task(bench, tmp_path):
    assert scenegauge.audit(bench, output=tmp_path / "audit").as_json()["geometry"]["disagreements"] == []
    copy = shutil.copytree(bench, tmp_path / "copy")
    answers = lines(copy / "answers.jsonl")
    for each in answers:
        truth = each["answer"]
        if isinstance(truth, list):
            each["answer"] = [-5, *truth[1:]]
        else:
            each["answer"] = "AB"[truth == "A"] if isinstance(truth, str) else truth + 0.1
    write_lines(copy / "answers.jsonl", answers)
    assert len(scenegauge.audit(copy).as_json()["geometry"]["disagreements"]) == len(answers)


def test_the_oracle_scores_all_and_the_floor_has_the_marks_model(bench, tmp_path):
    scenegauge.run(bench, "baseline:oracle", tmp_path / "run", workers=1)
    report = scenegauge.score(bench, tmp_path / "run")
    assert report.metrics["score"].value == 100
    assert "marks" in report.blind.entrants


def test_a_run_records_its_coordinates_and_so_does_its_table(bench, tmp_path):
    """The model knows each point, and writes it in the pixels of the image that it is given."""
    points = {each["id"]: each["answer"][:2] for each in lines(bench / "answers.jsonl") if "point" in each["id"]}
    (tmp_path / "model.py").write_text(
        f"def answer(item, images, prompt):\n    x, y = {points}[item['id']]\n    scale = images[0].shape[1] / 256\n"
        "    return f'({x * scale}, {y * scale})' if 'in pixels' in prompt else ''\n"
    )
    run = tmp_path / "run"
    settings = {"coordinates": "pixels", "image_size": 128}
    scenegauge.run(bench, f"py:{tmp_path / 'model.py'}", run, tasks="object_point", settings=settings, workers=1)
    assert json.loads((run / "run.json").read_text())["notes"]["coordinates"] == "pixels"
    assert scenegauge.score(bench, run).metrics["score"].value == 100
    scenegauge.export(run, "csv", tmp_path / "table.csv")
    assert scenegauge.score(bench, tmp_path / "table.csv", answered_only=True).metrics["score"].value == 100
    misread = scenegauge.score(bench, run, settings={"coordinates": "fraction"})
    assert misread.statuses["unreadable"] == len(points)
    assert any("--set coordinates=NAME" in note for note in misread.notes)


def test_views_are_never_a_video_and_never_thinned(bench, tmp_path):
    item, _ = first(bench, "which_view")
    form = InputForm(media="video")
    assert not form.is_video(item, 4)
    assert form.labels(item, 4) == ["Image 1", "Image 2", "Image 3", "Image 4"]
    assert Prompt(for_video="A video.").text(item, 4).startswith(item.question)
    (tmp_path / "model.py").write_text("def answer(images):\n    return 'A'\n")
    with pytest.raises(ScenegaugeError, match="numbers its frames out of 4"):
        scenegauge.run(bench, f"py:{tmp_path / 'model.py'}", tmp_path / "run", tasks="which_view", frames=2)


def test_a_model_is_given_the_poses_of_the_views_in_their_order(bench, tmp_path):
    (tmp_path / "model.py").write_text(
        "import numpy as np\n"
        "def answer(poses):\n"
        "    x, y, _ = poses[0][:3, :3].T @ poses[1][:3, 2]\n"
        "    return ['left', 'right', 'up', 'down'][np.argmax([-x, x, -y, y])]\n"
    )
    scenegauge.run(bench, f"py:{tmp_path / 'model.py'}", tmp_path / "run", tasks="camera_rotation", workers=1)
    assert scenegauge.score(bench, tmp_path / "run").metrics["score"].value == 100


def test_a_mirror_swaps_the_sides_that_the_text_states(bench):
    pairs = scenegauge.open_benchmark(bench).pairs()
    item = next(item for item, _ in pairs if "to your left" in item.question or "to your right" in item.question)
    assert ("to your left" in mirrored(item).item.question) == ("to your right" in item.question)


@pytest.mark.parametrize("verdict", ["exclude", pytest.param("wrong_box", marks=pytest.mark.slow)])
def test_a_correction_renames_an_object_or_takes_its_questions_away(verdict, bench, scenes, tmp_path):
    item, answer = first(bench, "object_point")
    name = answer.evidence["categories"][0]
    _, other = next(
        pair
        for pair in scenegauge.open_benchmark(bench).pairs()
        if pair[0].task == "object_box" and name not in pair[1].evidence["categories"]
    )
    gone = other.evidence["objects"][0]
    changes = {"scenes": {item.scene: {"rename": {name: "harp"}, verdict: [gone]}}}
    (tmp_path / "fix.json").write_text(json.dumps(changes))
    options = {"tasks": "views", "per_scene": 6, "corrections": tmp_path / "fix.json", **TRAINING}
    scenegauge.build("indoor", scenes, tmp_path / "b", **options)
    after = {item.id: (item, answer) for item, answer in scenegauge.open_benchmark(tmp_path / "b").pairs()}
    assert "harp" in after[item.id][0].question
    assert after[item.id][1].answer == answer.answer
    assert not any(gone in answer.evidence["objects"] for _, answer in after.values())
    assert first(bench, "mark_nearer") == after[first(bench, "mark_nearer")[0].id]


def test_the_places_of_marks_say_nothing_even_in_one_room(scenes, tmp_path):
    """Of two marks drawn at random, the lower is usually the nearer."""
    tasks = "mark_nearer,mark_correspondence"
    scenegauge.build("indoor", scenes, tmp_path / "b", tasks=tasks, per_scene=250, **TRAINING)
    right = Counter()
    for answer in lines(tmp_path / "b" / "answers.jsonl"):
        rows = [y for _, y in answer["evidence"]["points"]]
        merits = rows if len(rows) == 2 else [-abs(row - rows[0]) for row in rows[1:]]
        right[len(merits)] += "ABCD"[merits.index(max(merits))] == answer["answer"]
    assert abs(right[2] / 250 - 0.5) < 0.1
    assert abs(right[4] / 250 - 0.25) < 0.09


def test_the_audit_finds_marks_whose_height_tells(tmp_path):
    from scenegauge.benchmark.manifests import BenchmarkManifest
    from scenegauge.benchmark.writing import lines_of, write_benchmark

    items, answers = [], []
    for k in range(300):
        asked = {"task": "mark_nearer", "question": "Which?", "options": ["Mark A", "Mark B"], "views": True}
        items.append({"id": str(k), "scene": f"room{k // 30}", **asked})
        is_first = k * k % 7 < 2
        points = [[100, 300 + k % 90], [400, 50 + k % 110]][:: 1 if is_first else -1]
        marks = [{"label": label, "view": 0} for label in "AB"]
        evidence = {"points": points, "marks": marks, "image_sizes": [[640, 480]]}
        answers.append({"id": str(k), "answer": "BA"[is_first], "evidence": evidence})
    write_benchmark(tmp_path, [(lines_of(items), lines_of(answers))], BenchmarkManifest(suite="indoor"))
    found = scenegauge.audit(tmp_path).as_json()["blind"]["tasks"]["mark_nearer"]
    assert (found["verdict"], found["scores"]["marks"]) == ("leaks", 100)
    assert found["scores"]["text"] < 65


def test_images_that_are_not_of_their_cameras_size_get_no_marks(paper_scenes, tmp_path):
    with pytest.raises(ScenegaugeError, match="image_size_differs_from_camera"):
        scenegauge.build("indoor", paper_scenes, tmp_path / "b", tasks="views", workers=1)


@pytest.mark.slow
def test_every_answer_on_the_real_scans_follows_from_the_written_files(samples, tmp_path):
    inputs = [samples / "scans/scannet/scans/scene0000_00", samples / "scans/arkitscenes"]
    scenegauge.ingest(inputs, tmp_path / "scenes", settings={"video": False}, workers=1)
    scenegauge.build("indoor", tmp_path / "scenes", tmp_path / "b", tasks="views", per_scene=15, **TRAINING)
    checked = check_views(tmp_path / "b", tmp_path / "scenes")
    assert set(checked) == {(scene, task) for scene in ("scene0000_00", "40777060") for task in VIEWS}
    scenegauge.build("indoor", tmp_path / "scenes", tmp_path / "all", tasks="object_box", per_scene=500, **TRAINING)
    boxed = {
        (each["evidence"]["frames"][0], each["evidence"]["categories"][0])
        for each in lines(tmp_path / "all" / "answers.jsonl")
    }
    # In frame 18 a chair that the mesh lacks hides a bin, whose mask is drawn all the same.
    assert (18, "trash bin") not in boxed and (18, "desk") in boxed


@pytest.mark.slow
def test_posed_images_alone_give_the_mark_and_camera_tasks(samples, tmp_path):
    scenegauge.ingest(samples / "scans/scannet/posed_images", tmp_path / "scenes", settings={"video": False}, workers=1)
    scenegauge.build("indoor", tmp_path / "scenes", tmp_path / "b", tasks="views", per_scene=8, workers=1)
    assert {task for _, task in check_views(tmp_path / "b", tmp_path / "scenes")} == ON_DEPTH
