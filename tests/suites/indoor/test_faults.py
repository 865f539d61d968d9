"""Each known fault of the original generator and scorer, with the right value."""

import json
import math
from collections import Counter

import numpy as np
import pytest

import scenegauge
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.questions.marking import THRESHOLDS, relative_accuracy
from scenegauge.questions.options import numeric_distractors
from scenegauge.questions.reading import read_choice, read_number
from scenegauge.suites.indoor.grid_distance import grid_distance
from scenegauge.suites.indoor.published import task_weights
from tests.suites.indoor.helpers import (
    ask,
    at,
    frame,
    lines,
    random_room,
    room,
    thing,
    truths,
    write_lines,
    write_rooms,
)

BOTH = pytest.mark.parametrize("rules", ["corrected", "published"])


@BOTH
def test_camera_centre_is_the_pose_translation(rules):
    cube = thing(0, "crate", (0, 0, 5), 1.0)
    assert truths(room([cube], [frame(0, at(0, 0, 2), [cube])]), "camera_obj_abs_dist", rules=rules) == {
        ("crate",): "2.5"
    }


@BOTH
def test_turning_on_the_spot_is_no_displacement(rules):
    poses = [Pose.from_yaw(math.pi * k / 5, (2, 0, 0)) for k in range(6)] + [Pose.from_yaw(math.pi, (2, 3, 0))]
    made, skips = ask(room([], [frame(k, pose) for k, pose in enumerate(poses)]), "camera_displacement", rules)
    assert {tuple(c.answer.evidence["frames"]): c.answer.answer for c in made} == {(0, 6): 3.0, (1, 6): 3.0}
    assert skips == {"too_close_or_too_far": 1}


@BOTH
def test_distances_are_exact(rules):
    panels = [thing(0, "mirror", (0, 0, 0), (0.04, 1, 1)), thing(1, "clock", (1, 0, 0), (0.04, 1, 1))]
    (made,), _ = ask(room(panels), "object_abs_distance", rules)
    assert made.answer.evidence["measure"] == pytest.approx(0.96)
    assert grid_distance(panels[0].box, panels[1].box) == pytest.approx(1.013, abs=1e-3)


def test_frames_with_no_objects_keep_their_number():
    pair = [thing(0, "clock", (-1, 0, 4)), thing(1, "plant", (1, 0, 4))]
    (made,), _ = ask(room(pair, [frame(0, at(0, 0, 0)), frame(7, at(0, 0, 0), pair)]), "obj_obj_relative_pos_lr")
    assert "frame 2 of 2" in made.item.question
    assert made.answer.evidence["frames"] == [7]


@BOTH
def test_left_and_right_must_agree_with_the_picture(rules):
    pair = [thing(0, "clock", (0.5, 0, 1)), thing(1, "plant", (1.5, 0, 8))]
    made, skips = ask(room(pair, [frame(0, at(0, 0, 0), pair)]), "obj_obj_relative_pos_lr", rules)
    assert (made, skips) == ([], {"picture_disagrees": 1})


@pytest.mark.parametrize(
    ("move", "expected"),
    [
        ((1.5, 0, 1.51), None),
        ((0, -3, 1.1), None),
        ((0.2, 0, 1.5), "Forward"),
        ((-2, 0, 0.3), "Left"),
        ((0, 0, -2), "Backward"),
    ],
)
def test_movement_direction_has_a_margin(move, expected):
    start = camera_pose((1, 2, 1.5), 0.7)
    scene = room([], [frame(0, start), frame(1, Pose(start.rotation, start.apply(move)))])
    assert truths(scene, "camera_movement_direction_v1").get(()) == expected


def test_a_pose_that_is_not_finite_gives_no_question(tmp_path):
    level = [camera_pose((2.0 * k, 0, 1.5), 0.0) for k in range(3)]
    folder = write_rooms(
        tmp_path / "in", [room([thing(0, "fan", (0, 0, 0))], [frame(k, p) for k, p in enumerate(level)])]
    )
    frames = json.loads((folder / "frame_metadata.json").read_text())
    frames["room"]["frames"][2]["camera_pose_camera_to_world"][0][3] = -math.inf
    (folder / "frame_metadata.json").write_text(json.dumps(frames))
    scenegauge.build("indoor", folder, tmp_path / "bench", tasks="camera_movement_direction")
    assert [each["evidence"]["frames"] for each in lines(tmp_path / "bench/answers.jsonl")] == [[0, 1]]


@pytest.mark.parametrize(
    ("angle", "expected"), [(79, "front-left"), (89, None), (91, None), (99, None), (101, "back-left")]
)
def test_direction_margin_holds_on_both_sides(angle, expected):
    target = (2 * math.cos(math.radians(angle)), 2 * math.sin(math.radians(angle)), 0)
    scene = room([thing(0, "fan", (0, 0, 0)), thing(1, "clock", (2, 0, 0)), thing(2, "plant", target, 0.02)])
    assert truths(scene, "object_rel_direction_hard").get(("fan", "clock", "plant")) == expected


@pytest.mark.parametrize(("area", "expected"), [(39, "clock"), (41, None)])
def test_a_large_room_needs_a_wider_gap_with_four_options(area, expected):
    others = [
        thing(k + 1, name, (1 + 0.2 * k, 0, 0), 0.1) for k, name in enumerate(["clock", "plant", "kettle", "piano"])
    ]
    assert (
        truths(room([thing(0, "fan", (0, 0, 0)), *others], area=area), "object_rel_distance").get(("fan",)) == expected
    )


@pytest.mark.parametrize("task", ["object_counting", "object_size_estimation", "camera_obj_abs_dist"])
def test_a_few_pixels_are_not_a_sighting(task):
    fan, clock = thing(0, "fan", (0, 0, 3)), thing(1, "clock", (1, 0, 3))
    scene = room([fan, clock], [frame(0, at(0, 0, 0), [fan], pixels=1), frame(1, at(0, 0, 0), [clock], pixels=1500)])
    assert list(truths(scene, task)) == [("clock",)]


def test_an_area_of_zero_is_no_question():
    assert ask(room([], area=0.0), "room_size_estimation") == ([], {"area_unknown": 1})
    assert relative_accuracy(3, 0, "published") == 0


def test_a_box_with_a_zero_edge_is_refused_by_name(tmp_path):
    folder = write_rooms(tmp_path / "in", [room([thing(0, "fan", (0, 0, 0), (0, 1, 1))])])
    with pytest.raises(scenegauge.ScenegaugeError, match=r"scene_metadata.json.*fan"):
        scenegauge.build("indoor", folder, tmp_path / "bench")


def test_doubtful_annotations_give_no_question():
    scene = room(
        [thing(0, "door", (0, 0, 0), (0.05, 0.7, 0.9)), thing(1, "fan", (2, 0, 0)), thing(2, "fan", (4, 0, 0))]
    )
    scene.counts["fan"] = 3
    assert ask(scene, "object_size_estimation") == ([], {"doubtful_size": 1})
    assert ask(scene, "object_counting")[1] == {"count_differs_from_boxes": 1}
    assert truths(scene, "object_counting", rules="published") == {("fan",): "3"}


def test_the_rank_of_a_numeric_truth_is_uniform():
    rng = np.random.default_rng(0)
    ranks = Counter(sum(value < 2.4 for value in numeric_distractors(2.4, 1, rng)) for _ in range(2000))
    assert all(430 < ranks[rank] < 570 for rank in range(4))


@pytest.mark.parametrize("gap", [0.2, 0.3])
def test_small_truths_get_options(gap):
    scene = room([thing(0, "fan", (0, 0, 0)), thing(1, "clock", (0.2 + gap, 0, 0))])
    (made,), _ = ask(scene, "object_abs_distance", numeric_choices=True)
    assert len(set(made.item.options)) == 4
    assert made.item.options["ABCD".index(made.answer.answer)] == str(gap)


@pytest.mark.parametrize("task", ["object_rel_distance", "object_rel_distance_v2", "camera_movement_direction_v3"])
def test_letters_are_even_when_each_scene_gives_one_question(task):
    scene = random_room(1)
    made = [ask(scene, task, seed=seed, budget=1)[0][0] for seed in range(240)]
    count = len(made[0].item.options)
    assert all(abs(Counter(c.answer.answer for c in made)[letter] - 240 / count) < 24 for letter in "ABCD"[:count])


def test_builds_repeat_exactly_and_ids_outlive_the_seed(paper_scenes, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        scenegauge.build(
            "indoor", paper_scenes, tmp_path / name, seed=seed, tasks="object_size_estimation,object_rel_distance"
        )
    read = {name: (tmp_path / name / "items.jsonl").read_bytes() for name in "abc"}
    assert read["a"] == read["b"] != read["c"]
    sizes = [[i["id"] for i in lines(tmp_path / name / "items.jsonl") if "size" in i["task"]] for name in "ac"]
    assert sizes[0] == sizes[1]


def test_every_task_runs_as_shipped(paper_bench):
    from scenegauge.suites.indoor.task_names import GROUPS
    from scenegauge.suites.indoor.tasks import tasks

    by_default = set(tasks.names()) - {"route_planning", *GROUPS["views"]}
    assert {item["task"] for item in lines(paper_bench / "items.jsonl")} == by_default


@pytest.mark.parametrize("layout", ["vlm-3r", "vsibench"])
def test_every_task_is_exported_read_back_and_scored(layout, paper_bench, tmp_path):
    scenegauge.export(paper_bench, layout, tmp_path / "out")
    source = tmp_path / "out" / ("test" if layout == "vlm-3r" else "")
    scenegauge.import_benchmark(source, tmp_path / "back", media=tmp_path / "out")
    answers = lines(paper_bench / "answers.jsonl")
    replies = write_lines(tmp_path / "p.jsonl", ({"id": a["id"], "response": str(a["answer"])} for a in answers))
    report = scenegauge.score(tmp_path / "back", replies, rules="published")
    assert (report.metrics["score"].value, report.n) == (pytest.approx(100), len(answers))


def test_official_metadata_is_read(samples, tmp_path):
    source = samples / "indoor/scannetpp_meta_info_val.json.gz"
    assert scenegauge.build("indoor", source, tmp_path / "b", tasks="room_size_estimation").counts["items"] == 50


def test_right_answers_in_any_dress_are_read():
    for reply in ("(B)", "B)", "**B**", " B", "B.\n", "The answer is B"):
        assert read_choice(reply, ["left", "right"]) == "B"
    for reply in ("2m", "two", "about 2", "200 cm"):
        assert read_number(reply, "m") == 2


def test_thresholds_are_exact_unless_published():
    assert [relative_accuracy(4, 5, rules) for rules in ("corrected", "published")] == [0.7, 0.6]
    assert [relative_accuracy(11, 20, rules) for rules in ("corrected", "published")] == [0.2, 0.1]
    assert [len(each) for each in THRESHOLDS.values()] == [10, 10]


@pytest.mark.parametrize("levels", [("easy",), ("medium", "hard")])
def test_direction_levels_that_are_present_count_as_one_task(levels, paper_bench, tmp_path):
    names = [f"object_rel_direction_{level}" for level in levels]
    assert sum(task_weights([*names, "object_counting"]).values()) == pytest.approx(2)
    scenegauge.run(paper_bench, "baseline:oracle", tmp_path / "run", tasks=names)
    assert any(
        "missing: object_rel_direction" in note for note in scenegauge.score(paper_bench, tmp_path / "run").notes
    )
