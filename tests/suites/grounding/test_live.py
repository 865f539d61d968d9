"""`LiveBelief`, and the evidence that every belief rests on."""

import math
import subprocess
import sys

import numpy as np
import pytest

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose, looking_at
from scenegauge.suites.grounding import LiveBelief, make_graph
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.episodes import target_surface
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.label_sets import LabelSet
from scenegauge.suites.grounding.loop.replay import EpisodeReplay, SearchTask
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.target import Target
from scenegauge.suites.grounding.loop.view_map import LabelledDepth
from tests.suites.grounding.walled_study import (
    BED,
    BOUNDS,
    CAMERA,
    EMPTY_CORNER,
    MESH,
    ROOM,
    TOWARDS_BED,
    TOWARDS_CORNER,
    at,
    frame,
)

LAMP = ROOM.object_by_id[1]
TOWARDS_LAMP = looking_at((2.5, 2.5, 1.4), LAMP.center)
SURFACES = {key: target_surface(MESH, key) for key in (1, 4, 5, 6)}


def shot(pose, camera=CAMERA):
    _, _, depth_m, labels = frame(pose, camera)
    return depth_m, labels, pose.matrix, camera.matrix


def noisy(view, rng):
    depth_m, labels, pose, matrix = view
    specks = np.where(rng.random(labels.shape) < 0.2, rng.integers(0, 39, labels.shape), labels)
    shaken = Pose.from_yaw(0, rng.normal(0, 0.003, 3)).matrix @ pose
    return depth_m * rng.normal(1, 0.01, depth_m.shape), specks, shaken, matrix


def seeking(target, **options):
    return LiveBelief(ROOM, target, **{"bounds": BOUNDS, **options})


@pytest.mark.parametrize("vision", ["evidence", "published"])
def test_the_replay_and_a_live_belief_give_equal_masses(vision):
    poses = [camera_pose((3, 2, 1.5), yaw, -0.4) for yaw in np.linspace(-1, 4, 5)]
    heard = {0: at((3, 3, 0.5), 1), 3: at((1.5, 1.5, 0.8), 0.8)}
    grid, sought = Grid(BOUNDS), (BED, LAMP)
    targets = [Target(grid, np.array(each.center), SURFACES[each.id]) for each in sought]
    tasks = [SearchTask(each.label, target, list(heard.items())) for each, target in zip(sought, targets, strict=True)]
    replay = EpisodeReplay(grid, tasks, FusionSettings(vision=vision), ClassSimilarity())
    for number, pose in enumerate(poses):
        replay.advance(number, LabelledDepth(*frame(pose)))
    for each, steps in zip(sought, replay.steps, strict=True):
        belief = seeking(each.label, fusion={"vision": vision})
        for number, pose in enumerate(poses):
            if number in heard:
                belief.hear(heard[number])
            belief.see(*shot(pose))
            assert belief.mass_near(SURFACES[each.id]) == pytest.approx(steps[number].surface_mass, rel=1e-3)


@pytest.mark.parametrize("width", [64, 320])
@pytest.mark.parametrize(("sought", "pose"), [(BED, TOWARDS_BED), (LAMP, TOWARDS_LAMP)])
def test_one_plain_view_is_enough_in_a_large_house(sought, pose, width):
    belief = seeking(sought.label, bounds=((-5, -5, -0.5), (9, 9, 3)))
    belief.see(*noisy(shot(pose, Camera.from_fov(width, width * 3 // 4, 1.2)), np.random.default_rng(0)))
    assert belief.mass_near(SURFACES[sought.id]) > 0.8


@pytest.mark.parametrize("target", ["bed", "nightstand", "toilet"])
def test_a_standing_robot_grows_no_surer(target):
    belief, view, rng = seeking(target), shot(TOWARDS_BED), np.random.default_rng(0)
    belief.hear(at((3, 3, 0.5), 1))
    belief.see(*view)
    first = belief.probabilities()
    belief.see(*view)
    assert np.array_equal(belief.probabilities(), first)
    before = [belief.mass_near(surface) for surface in SURFACES.values()]
    for _ in range(20):
        belief.see(*noisy(view, rng))
    assert [belief.mass_near(surface) for surface in SURFACES.values()] == pytest.approx(before, abs=0.05)


def test_four_times_the_frames_give_the_same_masses():
    rng = np.random.default_rng(0)
    views = [noisy(shot(camera_pose((2 + 2 * t, 2, 1.4), 4 - 4 * t, -0.4)), rng) for t in np.arange(24) / 24]
    for key in SURFACES:
        masses = []
        for stride in (1, 4):
            belief = seeking(ROOM.object_by_id[key].label)
            for view in views[::stride]:
                belief.see(*view)
            masses.append(belief.mass_near(SURFACES[key]))
        assert masses[0] == pytest.approx(masses[1], abs=0.1)
        assert min(masses) > (0.8 if key in (1, 4) else 0.3)  # the two nightstands share


def test_a_wrong_label_gives_way_to_views_from_other_sides():
    belief, (depth_m, labels, *rest) = seeking("sofa"), shot(TOWARDS_BED)
    belief.see(depth_m, np.where(labels == CLASSES.index("bed"), CLASSES.index("sofa"), labels), *rest)
    assert belief.mass_near(SURFACES[4]) > 0.8
    for eye in ((1.5, 3.5, 1.6), (5.6, 2, 1.6), (2.4, 2, 1.6)):
        belief.see(*shot(looking_at(eye, BED.center)))
    assert belief.mass_near(SURFACES[4]) < 0.5


def test_a_thing_that_is_taken_away_is_forgotten():
    belief, rng = seeking("mug", classes=["desk", "mug"]), np.random.default_rng(0)
    camera, down = Camera.from_fov(64, 48, 1), camera_pose((3, 2, 1.8), 0, -math.pi / 2)
    mug = np.pad(np.ones((6, 6), int), ((21, 21), (29, 29)))
    masses = []
    for labels in [mug] * 3 + [0 * mug] * 12:
        belief.see(1 - 0.1 * labels + rng.normal(0, 0.002, mug.shape), labels, down, camera)
        masses.append(belief.mass_near((3, 2, 0.9), 0.2))
    assert masses[3] > 0.8 and masses[-1] < 0.05  # one frame without it is not enough


def test_the_order_of_hearing_and_seeing_does_not_matter():
    sentence, view = "There is a lamp that is on the desk", shot(TOWARDS_LAMP)
    first, second = (LiveBelief(ROOM.without(1)) for _ in range(2))
    first.hear(sentence)
    assert math.dist(first.best().position, (1.5, 1, 0.8)) < 0.3
    first.see(*view)
    second.see(*view)
    assert second.target is None
    second.hear(sentence)
    assert first.target == second.target == "lamp"
    assert np.allclose(first.probabilities(), second.probabilities(), rtol=1e-4, atol=0)
    assert math.dist(second.best().position, LAMP.center) < 0.25 and second.best().probability > 0.95
    assert second.probabilities().sum() == pytest.approx(1, abs=1e-3)


def test_what_robots_have_is_accepted():
    depth_m, labels, pose, matrix = shot(TOWARDS_LAMP)
    depth_m[:10] = 0
    usual = seeking("lamp")
    usual.see(depth_m, labels, pose, matrix)
    own = seeking("reading lamps", classes={-1: "unlabeled", 0: "background", 700: "Table_Lamp"})
    holes = np.where(depth_m > 0, depth_m, np.nan).astype(np.float64)
    ids = np.where(labels == CLASSES.index("lighting"), 700.0, 0.0)
    own.see(np.asfortranarray(holes)[..., None], ids, TOWARDS_LAMP, CAMERA)
    assert own.mass_near(SURFACES[1]) == pytest.approx(usual.mass_near(SURFACES[1]), abs=0.01)


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("red mug", ["cup"]),
        ("chairs", ["office chair", "chair"]),
        ("office chair", ["office chair"]),
        ("settee", ["sofa, lounge"]),
        ("desk", ["dining table"]),
        ("remote", ["remote control"]),
        ("keys", ["other"]),
        ("bed", []),
    ],
)
def test_own_classes_are_matched_by_name(target, wanted):
    names = ["void", "cup", "office chair", "chair", "sofa, lounge", "dining table", "remote control", "other"]
    labels = LabelSet(names)
    assert [name for name, fits in zip(labels.names, labels.likeness(target), strict=True) if fits] == wanted


def test_without_a_class_only_empty_space_counts():
    with collected_warnings() as warnings:
        belief = seeking("guitar", classes=["wall"])
    assert "no class is like 'guitar'" in warnings[0]
    belief.hear(at(EMPTY_CORNER))
    depth_m, _, pose, matrix = shot(TOWARDS_CORNER)
    before = belief.mass_near(EMPTY_CORNER, 0.3)
    belief.see(depth_m, None, pose, matrix)
    assert belief.mass_near(EMPTY_CORNER, 0.3) < before / 10


@pytest.mark.parametrize(
    ("argument", "change", "message"),
    [
        (0, lambda depth: depth * 1000, "depth: .*millimetres"),
        (0, lambda depth: (depth * 1000).astype(np.uint16), "depth: .*millimetres"),
        (0, lambda depth: depth.ravel(), r"depth: has shape \(19200,\)"),
        (1, lambda labels: labels[::2], r"labels: has shape \(60, 160\), but depth"),
        (1, lambda labels: labels * 0 + 39, r"unknown class ids \[39\]"),
        (1, lambda labels: labels.astype(int) * 0 - 1, r"unknown class ids \[-1\]"),
        (1, lambda labels: labels + 0.5, "whole class ids"),
        (1, lambda labels: labels.astype(str), "labels: must be an array of numbers"),
        (2, lambda pose: pose @ np.diag([2, 2, 2, 1]), "pose: is not rigid"),
        (2, lambda pose: pose @ np.diag([1, -1, 1, 1]), "pose: is not rigid"),
        (2, lambda pose: pose.T, "transposed"),
        (2, lambda pose: Pose.from_yaw(0, (50, 0, 0)).matrix @ pose, "outside the bounds"),
        (3, lambda matrix: matrix.T, "camera: .*transposed"),
        (3, lambda matrix: matrix * [[4], [4], [1]], "another size"),
        (3, lambda matrix: matrix / [[160], [120], [1]], "in pixels"),
        (3, lambda _: CAMERA.resized(80, 60), "is 80 x 60, but depth is 160 x 120"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(argument, change, message):
    belief, view = seeking("bed"), list(shot(TOWARDS_BED))
    view[argument] = change(view[argument])
    with pytest.raises(ScenegaugeError, match=message):
        belief.see(*view)
    assert np.ptp(belief.probabilities()) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LiveBelief({"objects": []}), "make_graph"),
        (lambda: seeking("bed", bounds=((1, 1, 1), (0, 0, 0))), "bounds: "),
        (lambda: seeking("bed", classes="bed"), "classes: "),
        (lambda: seeking("bed", fusion={"dout": 0}), "did you mean 'doubt'"),
        (lambda: seeking("bed", videos=1), "no setting 'videos'"),
        (lambda: seeking("bed").hear(" "), "sentence: "),
        (lambda: seeking("bed").next_view([(1, 1, 1)], [1, 2]), "walk_m: "),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ScenegaugeError, match=message):
        call()


def is_shown(pose, point):
    return CAMERA.contains(CAMERA.project(pose.inverse().apply(point)))


def test_the_next_view_faces_what_was_said_and_is_clear_of_the_furniture():
    graph = make_graph([{"label": "desk", "center": (1.5, 1, 0.375), "size": (1.6, 0.8, 0.75)}])
    belief = LiveBelief(graph)
    belief.hear("There is a lamp that is on the desk")
    view = belief.next_view()
    beyond_m = np.abs(view.translation[:2] - (1.5, 1)) - (0.8, 0.4)
    assert view.is_rigid() and is_shown(view, (1.5, 1, 0.8)) and 0.1 < beyond_m.max() < 1
    offered = [(1.5, 2, 0.9), (1.5, 0, 0.9)]
    assert belief.next_view(offered, [math.inf, 3]).translation == pytest.approx(offered[1])


def test_a_robot_that_follows_the_views_inspects_one_look_alike_and_then_the_other():
    belief, pose, inspected = seeking("nightstand"), TOWARDS_CORNER, set()
    for _ in range(12):
        belief.see(*shot(pose))
        for key in (5, 6):
            centre = ROOM.object_by_id[key].center
            if math.dist(pose.translation[:2], centre[:2]) < 1.2 and is_shown(pose, centre):
                inspected.add(key)
        pose = belief.next_view()
    assert inspected == {5, 6}


@pytest.mark.slow
def test_the_sensor_alone_loads_no_fusion():
    code = "import sys; from scenegauge.suites.grounding import LanguageSensor; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "torch", "pandas", "scenegauge.suites.grounding.loop"} & set(loaded)
