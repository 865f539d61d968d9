"""Questions that the picture can answer: what is asked about, and in which words."""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Skip
from scenegauge.core.settings import former_values, with_changes
from scenegauge.formats.driving.nuscenes import read_recording
from scenegauge.formats.driving.street_episodes import StoredEpisode, write_frame
from scenegauge.scene.street_photos import AnnotatedBox, KeyFrame, Photo, StreetRecording
from scenegauge.suites.driving.candidates import episode_candidates, templates
from scenegauge.suites.driving.frames.episodes import StreetEpisode
from scenegauge.suites.driving.frames.marked import marked_frames
from scenegauge.suites.driving.frames.settings import FrameSettings
from scenegauge.suites.driving.frames.showing import Showing
from scenegauge.suites.driving.settings import BUILD_SETTINGS
from scenegauge.suites.driving.tasks import tasks
from scenegauge.suites.driving.vehicle import ACTIONS, effect_at, roll_out, turn_radius_m
from tests.suites.driving.helpers import SMALL, drafts, lines, scenario, street, truths

FOUR = (7, 4), (20, -9, 90), (45, 0, 180), (14, 12, 135)
NEED_NO_OBJECT = ("embodied_distance", "embodied_sideness", "grounding", "describe_scenario")


def reasons(task, scene):
    asked = tasks.get(task).ask(scene, np.random.default_rng(0), 1)
    return Counter(each.reason for each in asked if isinstance(each, Skip))


def texts(task, scene, seed=0):
    return [templates(scene.settings)[task].format_map(each.words) for each in drafts(task, scene, seed)]


def test_a_person_must_be_larger_than_a_car_to_show_a_heading():
    objects = (30, 4, 90), (30, -4, 90, "Pedestrian"), (12, -4, 90, "Pedestrian"), (12, 4, 90, "Pedestrian")
    showings = {0: Showing(65), 1: Showing(65), 2: Showing(180), 3: Showing(180, 0.4)}
    scene = street(*objects, showings=showings)
    assert truths("identify_heading", scene) == {(0,): "left", (2,): "left"}
    assert reasons("identify_heading", scene) == {"too_small_to_tell": 1, "too_hidden_to_tell": 1}
    assert (1,) in truths("identify_type", scene)
    assert len(truths("identify_heading", street(*objects, showings=showings, rules="published"))) == 4


@pytest.mark.parametrize("task", [name for name in tasks.names() if name not in NEED_NO_OBJECT])
@pytest.mark.parametrize(
    ("showing", "reason"), [(Showing(12), "too_small_to_tell"), (Showing(200, 0.3), "too_hidden_to_tell")]
)
def test_no_task_asks_about_what_cannot_be_made_out(task, showing, reason):
    scene = street(*FOUR, (25, 20), (15, 0), showings={4: showing})
    assert reasons(task, scene)[reason] == 1
    found = drafts(task, scene)
    assert found and all(4 not in each.objects and 4 not in (each.labels or ()) for each in found)


@pytest.mark.parametrize(
    ("task", "objects"),
    [
        ("identify_distance", [(26.4, 0)]),
        ("identify_position", [(20, 2.5)]),
        ("pick_closer", [(20, 0), (24.2, 0)]),
        ("order_closest", [(20, 0), (22.2, 0), (40, 0), (60, 0)]),
        ("predict_crash_ego_still", [(20, 3.3, 180)]),
    ],
)
def test_a_margin_widens_for_a_partly_hidden_object(task, objects):
    assert drafts(task, street(*objects, showings={0: Showing(90)}))
    hidden = street(*objects, showings={0: Showing(90, 0.62)})
    assert not drafts(task, hidden) and "too_hidden_to_tell" not in reasons(task, hidden)


def test_a_person_who_nearly_faces_us_is_no_miss():
    assert truths("predict_crash_ego_still", street((20, 0, 165), showings={0: Showing(110)})) == {(0,): "No"}
    assert not drafts("predict_crash_ego_still", street((20, 0, 165, "Pedestrian"), showings={0: Showing(110)}))


def test_a_crash_across_the_view_is_asked_only_where_depth_can_be_judged():
    assert truths("relative_predict_crash_still", street((12, -4, 90), (12, 4, 90)))[0, 1] == "Yes"
    assert (0, 1) not in truths("relative_predict_crash_still", street((45, -4, 90), (45, 4, 90)))


def test_one_metre_of_depth_decides_a_sector_only_nearby():
    assert truths("relative_position", street((9, 4), (4, -4)))[0, 1] == "left-front"
    assert not drafts("relative_position", street((29, 4), (24, -4)))


def test_a_description_leaves_out_what_cannot_be_seen():
    (draft,) = drafts("describe_scenario", street((50, 9, 90, "Pedestrian"), showings={0: Showing(42)}))
    assert draft.explanation == "The pedestrian <0> in our left-front sector is at far range."


@pytest.mark.slow
def test_height_and_share_follow_the_picture_in_a_scenario_and_in_its_episode_folder(tmp_path):
    settings = FrameSettings(width=800, height=450, scenery="bare", camera="clean")
    # The second stands behind the first, with its centre on the line of sight past that one's corner.
    made = StreetEpisode("made", 0, scenario((15, 0, 0, 0), (30, 2.0, 0, 0), steps=1))
    write_frame(tmp_path / "0_0", next(made.frames(settings)), "made", {})
    for episode in (made, StreetEpisode("stored", 0, StoredEpisode(tmp_path))):
        ((near, far),) = (frame.showings.values() for frame in marked_frames(episode, settings))
        focal_px = 400 / math.tan(math.radians(32.5))
        assert (near.height_px, far.height_px) == pytest.approx((focal_px * 1.5 / 15, focal_px * 1.5 / 30))
        assert near.share > 0.95 and 0.4 < far.share < 0.75


def test_crash_questions_state_our_size():
    assert texts("predict_crash_ego_dynamic", street((20, 0, 180)))[0].endswith("is 4.0 m long and 2.0 m wide.")
    assert texts("embodied_collision", street((15, 0), (15, 12)))[0].endswith("is 4.5 m long and 1.9 m wide.")
    assert texts("predict_crash_ego_still", street((20, 0, 180), rules="published"))[0].endswith("Does it hit us?")


@pytest.mark.parametrize("speed_mps", [2, 12, 20])
def test_the_stated_radius_is_that_of_the_driven_path(speed_mps):
    states = roll_out(ACTIONS[0], speed_mps, 20)
    driven_m = np.hypot(*np.diff(states[:, :2], axis=0).T) / np.diff(states[:, 2])
    stated_m = [int(each) for each in re.findall(r"(\d+) m\b(?!/)", effect_at(ACTIONS[0], speed_mps, 20))]
    assert (stated_m[0], stated_m[-1]) == pytest.approx((driven_m[0], driven_m[-1]), rel=0.03)
    assert turn_radius_m(ACTIONS[0], 20) == 20**2 / 8


def test_turning_questions_give_one_radius_for_their_speed():
    asked = [text for seed in range(6) for text in texts("embodied_sideness", street(), seed) if "TURN" in text]
    assert asked and not any("or wider" in text for text in asked)
    assert "top speed" in effect_at(ACTIONS[0], 22, 10) and "top speed" not in effect_at(ACTIONS[0], 18, 10)


@pytest.mark.parametrize(
    ("view", "words"),
    [("front", "least far ahead of us"), ("back", "farthest behind us"), ("leftb", "direction of our rear")],
)
def test_farthest_back_is_worded_for_the_camera(view, words):
    scene = replace(street(*FOUR), view=view)
    for task in ("identify_backmost", "order_backmost", "order_frontmost"):
        assert words in texts(task, scene)[0] and "farthest back" not in drafts(task, scene)[0].explanation
    assert texts("identify_backmost", scene)[0].endswith("Leave out anything that has no mark.")
    assert texts("identify_backmost", street(*FOUR, rules="published")) == [
        "Of all the marked objects, which is farthest back? Go by where each centre lies along the direction in which "
        "we face."
    ]


def test_templates_without_the_new_fields_work_and_ids_do_not_follow_the_wording(streets, tmp_path):
    (tmp_path / "own.toml").write_text(
        'identify_backmost = "Which is nearest?"\norder_backmost = "Sort {objects}."\n'
        'predict_crash_ego_still = "Does {first} hit us within {reach}?"\ndescribe_scenario = "Describe them."\n'
        'embodied_collision = "{speed}, {action}, {duration}: do we hit {object}?"\n'
    )
    settings = {"frames": SMALL["frames"] | {"every_steps": 30}, "margins.legibility": 0, "balance": False}
    changes = {"own": {"templates_file": str(tmp_path / "own.toml")}, "brief": {"wording": "brief"}}
    for name, change in changes.items():
        names = "embodied_sideness,predict_crash_ego_still"
        scenegauge.build("driving", streets, tmp_path / name, tasks=names, settings=settings | change, workers=1)
    own, brief = (lines(tmp_path / name / "items.jsonl") for name in changes)
    assert [item["id"] for item in own] == [item["id"] for item in brief]
    assert any(item["question"].endswith("hit us within 100 m?") for item in own)


def test_one_vehicle_is_not_asked_about_in_every_frame(tmp_path):
    following = StreetEpisode("made", 0, scenario((12, 0, 0, 10)))
    settings = with_changes(BUILD_SETTINGS["corrected"], {"frames": SMALL["frames"] | {"scenery": "bare"}})
    job = BuildJob(settings, "corrected", 0, tmp_path, tmp_path, ("identify_type",), scene_count=50)
    *asked, left_out = episode_candidates(following, job)
    assert len(asked) == 5 and left_out == Skip("type_asked_enough", "identify_type", 8)


def test_a_folder_from_before_these_settings_keeps_its_questions():
    usual = BUILD_SETTINGS["corrected"]
    before = with_changes(usual, former_values(usual, {"frames": {}, "margins": {}}))
    assert (before.frames.scenery, before.frames.photo_boxes) == ("bare", "published")
    assert (before.wording, before.pair_twins, before.margins.legibility) == ("brief", False, 0)


def marked_ids(recording, **changes):
    frames = marked_frames(StreetEpisode("photos", 0, recording), FrameSettings(**changes))
    return [{frame.graph.objects[row].id: frame.graph.objects[row].type for row in frame.showings} for frame in frames]


def test_the_cars_at_40_m_in_scene_0103_are_marked(data):
    recording = read_recording(data / "nuscenes_rebuilt/v1.0-mini", 1)
    assert [list(ids.values()).count("Car") for ids in marked_ids(recording)] == [1, 2]
    assert not any("Car" in ids.values() for ids in marked_ids(recording, photo_boxes="published"))


def test_a_box_that_gets_no_mark_still_hides_another(tmp_path):
    def box(name, x, y, size_m, points):
        pose = np.eye(4)
        pose[:3, 3] = x, y, size_m[2] / 2
        return AnnotatedBox(name, "vehicle.car", pose, size_m, None, points)

    looking_ahead = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1.5], [0, 0, 0, 1.0]])
    intrinsics = np.array([[1250, 0, 800], [0, 1250, 450], [0, 0, 1.0]])
    (tmp_path / "photo.jpg").touch()
    photo = Photo(tmp_path / "photo.jpg", 1600, 900, intrinsics, np.eye(4), looking_ahead)
    # The lorry reaches from behind the camera to 12 m ahead.
    boxes = (
        box("lorry", 5, 3, (14, 2.5, 3.5), 900),
        box("behind it", 20, 8, (4, 2, 1.5), 9),
        box("in the open", 20, -4, (4, 2, 1.5), 9),
    )
    recording = StreetRecording("made", 0, (KeyFrame(0, boxes, {"front": photo}),))
    assert marked_ids(recording) == [{"in the open": "Car"}]
    assert list(marked_ids(recording, photo_boxes="published")[0]) == ["behind it", "in the open"]
