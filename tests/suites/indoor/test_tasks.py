import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scenegauge
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.poses import Pose
from scenegauge.questions.records import truth_text
from scenegauge.questions.wording import plural, with_article
from scenegauge.suites.indoor.tasks import tasks
from tests.suites.indoor.helpers import ask, at, frame, lines, random_room, room, thing, truths, write_rooms

TASKS = [name for name in tasks.names() if name != "route_planning"]


def answers(scene, task):
    return {c.item.id: truth_text(c.item, c.answer) for c in ask(scene, task, budget=40)[0]}


@settings(max_examples=6)
@given(st.integers(0, 1000), st.floats(-3, 3), st.tuples(*[st.floats(-50, 50)] * 3))
def test_turning_and_shifting_a_scene_changes_no_answer(seed, yaw, shift):
    scene = random_room(seed)
    moved = scene.moved(Pose.from_yaw(yaw, shift))
    for task in TASKS:
        assert answers(moved, task) == answers(scene, task)


def mirror_image(scene):
    flip = np.diag([-1.0, 1, 1])
    things = [replace(t, box=OrientedBox(flip @ t.box.centre, t.box.lengths, t.box.axes @ flip)) for t in scene.objects]
    frames = []
    for f in scene.recording.frames:
        pose = Pose(flip @ f.world_from_camera.rotation @ flip, flip @ f.world_from_camera.translation)
        boxes = [
            replace(s, bbox_2d=(639 - s.bbox_2d[2], s.bbox_2d[1], 639 - s.bbox_2d[0], s.bbox_2d[3]))
            for s in f.sightings
        ]
        frames.append(replace(f, world_from_camera=pose, sightings=tuple(boxes)))
    return room(things, frames, scene.area_m2)


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_mirroring_a_scene_swaps_left_and_right_and_nothing_else(seed):
    scene, other = random_room(seed), {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    swapped = 0
    for task in TASKS:
        plain, mirrored = (
            [(c.item.question, truth_text(c.item, c.answer)) for c in ask(s, task, budget=40)[0]]
            for s in (scene, mirror_image(scene))
        )
        assert mirrored == [(text, re.sub("|".join(other), lambda m: other[m[0]], truth)) for text, truth in plain]
        swapped += mirrored != plain
    assert swapped >= 4


def test_directions_on_paper():
    scene = room(
        [
            thing(0, "fan", (0, 0, 0)),
            thing(1, "clock", (0, 2, 0)),
            thing(2, "plant", (2, 2, 0)),
            thing(3, "piano", (-0.6, -2, 0)),
        ]
    )
    found = {level: truths(scene, f"object_rel_direction_{level}") for level in ("hard", "medium", "easy", "away")}
    assert [each.get(("fan", "clock", "plant")) for each in found.values()] == [
        "front-right",
        "right",
        "right",
        "back-left",
    ]
    assert [each.get(("fan", "clock", "piano")) for each in found.values()] == [
        "back-left",
        "back",
        None,
        "front-right",
    ]


def test_an_object_above_another_defines_no_direction():
    scene = room([thing(0, "fan", (0, 0, 0)), thing(1, "clock", (0, 0.1, 1.5)), thing(2, "plant", (2, 2, 0))])
    assert ("fan", "clock", "plant") not in truths(scene, "object_rel_direction_hard")


def test_nearest_takes_the_nearest_instance_and_farthest_needs_every_instance():
    names = ["fan", "plant", "clock", "piano", "kettle"]
    things = [thing(k, name, (k, 0, 0)) for k, name in enumerate(names)]
    assert truths(room(things), "object_rel_distance_farthest")["fan",] == "kettle"
    scene = room([*things, thing(9, "plant", (0, 9, 0))])
    assert truths(scene, "object_rel_distance")["fan",] == "plant"
    assert ("fan",) not in truths(scene, "object_rel_distance_farthest")


def test_counts_sizes_and_comparisons_on_paper():
    scene = room(
        [
            thing(0, "piano", (0, 0, 0), (1.5, 0.6, 1.2)),
            thing(1, "clock", (3, 0, 0), 0.3),
            *(thing(k, "fan", (k, 3, 0)) for k in (2, 3, 4)),
        ]
    )
    assert truths(scene, "object_counting") == {("piano",): "1", ("clock",): "1", ("fan",): "3"}
    assert sorted(truths(scene, "object_counting_pair").values()) == ["2", "4", "4"]
    assert truths(scene, "object_size_estimation") == {("piano",): "150", ("clock",): "30"}
    assert list(truths(scene, "object_size_comparison").values()) == ["piano"]


def test_positions_in_a_frame_on_paper():
    pair = [thing(0, "clock", (-1, -1, 3)), thing(1, "plant", (1, 1, 5))]
    scene = room(pair, [frame(0, at(0, 0, 0), pair)])
    for axis, words in {"lr": ("Left", "Right"), "ud": ("Up", "Down"), "nf": ("Near", "Far")}.items():
        seen = {}
        for seed in range(8):
            seen |= truths(scene, f"obj_obj_relative_pos_{axis}", seed=seed)
        assert seen == {("clock", "plant"): words[0], ("plant", "clock"): words[1]}
    assert truths(scene, "camera_obj_rel_dist_v3") == {(): "clock"}


@pytest.mark.parametrize(
    ("step", "seconds", "asked"), [(2, None, True), (1, None, False), (1, 1.5, True), (2, 0.4, False)]
)
def test_appearance_gaps_are_in_seconds_or_else_in_frames(step, seconds, asked):
    things = [thing(k, name, (0, 0, 3)) for k, name in enumerate(["plant", "fan", "piano", "clock"])]
    frames = [frame(k, at(0, 0, 0), things[: k // step + 1], time_s=seconds and k * seconds) for k in range(8)]
    assert list(truths(room(things, frames), "obj_appearance_order").values()) == ["plant, fan, piano, clock"] * asked


def test_an_early_glimpse_spoils_an_order():
    things = [thing(k, name, (0, 0, 3)) for k, name in enumerate(["plant", "fan", "piano", "clock"])]
    frames = [frame(0, at(0, 0, 0), things[3:], pixels=40)] + [
        frame(k + 1, at(0, 0, 0), things[: k // 2 + 1]) for k in range(8)
    ]
    assert truths(room(things, frames), "obj_appearance_order") == {}


def test_a_name_must_pick_out_its_object():
    names = ["table", "coffee table", "wall", "object", "chair", "stool"]
    scene = room([thing(k, name, (2 * k, 0, 0), 0.6) for k, name in enumerate(names)])
    assert (
        set(truths(scene, "object_size_estimation"))
        == set(truths(scene, "object_counting"))
        == {("coffee table",), ("stool",)}
    )


def test_nothing_is_measured_to_a_corner_sofa():
    scene = room([thing(0, "sofa", (0, 0, 0), (2.8, 2.4, 0.9)), thing(1, "fan", (4, 0, 0))])
    assert truths(scene, "object_abs_distance") == {}
    assert truths(scene, "object_counting")["sofa",] == "1"


def test_english():
    singular = ["bookshelf", "computer mouse", "box", "chest of drawers", "canopy", "tray", "shoes", "mattress"]
    expected = [
        "bookshelves",
        "computer mice",
        "boxes",
        "chests of drawers",
        "canopies",
        "trays",
        "shoes",
        "mattresses",
    ]
    assert [plural(name) for name in singular] == expected
    assert [with_article(name) for name in ("oven", "unicycle", "shoes")] == ["an oven", "a unicycle", "shoes"]


@pytest.fixture
def scenes(tmp_path):
    things = [
        thing(0, "fan", (0, 0, 0)),
        thing(1, "fan", (1, 0, 0)),
        thing(2, "clock", (0, 3, 0)),
        thing(3, "plant", (5, 0, 0)),
    ]
    return write_rooms(tmp_path / "in", [room(things)])


def build(scenes, name="bench", **settings):
    tasks = "object_counting,object_size_estimation"
    scenegauge.build("indoor", scenes, scenes.parent / name, tasks=tasks, settings={"balance": False, **settings})
    pairs = zip(lines(scenes.parent / name / "items.jsonl"), lines(scenes.parent / name / "answers.jsonl"), strict=True)
    return {(item["task"][7:11], *answer["evidence"]["categories"]): (answer["answer"], item) for item, answer in pairs}


def test_corrections_are_applied_and_recorded(scenes, tmp_path):
    dropped = build(scenes, "plain")["size", "plant"][1]["id"]
    path = tmp_path / "fix.toml"
    path.write_text(
        f'drop = ["{dropped}"]\n[scenes.room]\nmerge = [[0, 1]]\nrename = {{2 = "mirror"}}\ncounts = {{mirror = 4}}'
    )
    found = {key: value[0] for key, value in build(scenes, corrections_file=path).items()}
    assert found == {("coun", "fan"): 1, ("coun", "mirror"): 4, ("coun", "plant"): 1, ("size", "fan"): 120}
    assert scenegauge.open_benchmark(tmp_path / "bench").manifest.notes["corrections"]["drop"] == [dropped]
    path.write_text('[scenes.room]\nexclude = ["plant", 1]')
    assert {key: value[0] for key, value in build(scenes, "b", corrections_file=path).items() if key[0] == "coun"} == {
        ("coun", "fan"): 1,
        ("coun", "clock"): 1,
    }
    path.write_text("[scenes.room]\nexclude = [77]")
    with pytest.raises(scenegauge.ScenegaugeError, match=r"fix.toml: scene room: no object has the id or category 77"):
        build(scenes, "c", corrections_file=path)


def test_wording_comes_from_a_template_file(scenes, tmp_path):
    path = tmp_path / "words.toml"
    path.write_text('object_counting = "Zähle: {things}"', encoding="utf-8-sig")
    assert build(scenes, templates_file=path)["coun", "fan"][1]["question"] == "Zähle: fans"
    for template, cause in (
        ("{things.__class__}", "not a plain field"),
        ("{thing}", "no field 'thing'"),
        ("Count.", "must use"),
    ):
        path.write_text(f'object_counting = "{template}"')
        with pytest.raises(scenegauge.InputError, match=f"words.toml: object_counting: .*{cause}"):
            build(scenes, "other", templates_file=path)


def test_scene_metadata_alone_records_that_visibility_was_not_checked(scenes, tmp_path):
    scenegauge.build("indoor", scenes, tmp_path / "bench")
    manifest = scenegauge.open_benchmark(tmp_path / "bench").manifest
    assert manifest.notes["visibility_checked"] is False
    assert manifest.skipped["camera_displacement"] == {"scene_has_no_frames": 1}


def test_single_frame_questions_show_only_their_frame(paper_scenes, tmp_path):
    scenegauge.build(
        "indoor", paper_scenes, tmp_path / "b", tasks="obj_obj_relative_pos_lr", settings={"single_frame": True}
    )
    for item, answer in scenegauge.open_benchmark(tmp_path / "b").pairs():
        source = paper_scenes / f"color/{item.scene}/{answer.evidence['frames'][0]:06d}.png"
        assert [(tmp_path / "b" / name).read_bytes() for name in item.media] == [source.read_bytes()]
        assert item.question.startswith("In this picture")
