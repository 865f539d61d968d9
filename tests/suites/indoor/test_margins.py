"""Distances that a viewer can tell apart, and no nearest object behind a wall."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import shapely

import scenegauge
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.scans.geometry_file import write_geometry
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh
from scenegauge.suites.indoor.room_geometry import RoomGeometry
from tests.suites.indoor.helpers import ask, at, frame, room, thing, truths

FLOOR, WALL = 90, 91


def ahead(**gaps_m):
    """Cubes of 0.2 m, at those gaps from a fan and from a camera on its face."""
    things = [thing(k + 1, name, (0, 0, gap + 0.1)) for k, (name, gap) in enumerate(gaps_m.items())]
    fan = thing(0, "fan", (0, 0, -0.1))
    return room([fan, *things], [frame(0, at(0, 0, 0), things), frame(1, at(0, 0, -2), [fan])])


@pytest.mark.parametrize(("task", "key"), [("object_rel_distance_v3", ("fan",)), ("camera_obj_rel_dist_v3", ())])
def test_the_nearest_needs_a_ratio_as_well_as_a_gap(task, key):
    alike = ahead(clock=2.34, plant=2.68)
    assert key not in truths(alike, task)
    assert ask(alike, task)[1]["distance_ratio_too_small"] == 1
    assert truths(alike, task, rules="published")[key] == "clock"
    assert truths(alike, task, distance_ratio=1.1)[key] == "clock"
    assert truths(ahead(clock=2.34, plant=2.70), task)[key] == "clock"
    assert key not in truths(ahead(clock=0.6, plant=0.72), task)


def test_the_ratio_is_asked_only_of_the_answer():
    assert truths(ahead(clock=1, plant=3, piano=3.2), "object_rel_distance_v2")["fan",] == "clock"


@pytest.mark.parametrize(("farthest_m", "expected"), [(4.55, None), (4.65, "kettle")])
def test_the_farthest_needs_a_ratio(farthest_m, expected):
    scene = ahead(clock=1, plant=2, piano=4, kettle=farthest_m)
    assert truths(scene, "object_rel_distance_farthest").get(("fan",)) == expected


@pytest.mark.parametrize(("front_m", "asked"), [(4.8, 0), (4.85, 1)])
def test_near_and_far_need_a_ratio_from_the_back_of_the_nearer(front_m, asked):
    scene = ahead(clock=4, plant=front_m)
    assert len(truths(scene, "obj_obj_relative_pos_nf")) == asked
    assert len(truths(scene, "obj_obj_relative_pos_nf", rules="published")) == 1


def test_near_and_far_need_a_ratio_in_a_straight_line_too():
    pair = [thing(0, "clock", (2.1, 0, 4.1)), thing(1, "plant", (0, 0, 5.0))]  # 4.47 and 4.9 m away
    made, skips = ask(room(pair, [frame(0, at(0, 0, 0), pair)]), "obj_obj_relative_pos_nf")
    assert (made, skips) == ([], {"distance_ratio_too_small": 1})


def upright(start, end, low=0.0, high=2.5):
    return np.array([(*start, low), (*end, low), (*end, high), (*start, high)])


def two_rooms(tmp_path, things, form="mesh", thickness=0.1, height=2.5, yaw=0.0, frames=None):
    """8 x 5 m, parted at x = 4 by a wall with a doorway from y = 3.5 to 4.5."""
    corners = [(0, 0), (8, 0), (8, 5), (0, 5), (0, 0)]
    sheets = [np.array([(*corner, 0) for corner in corners[:4]]), *(upright(*side) for side in pairwise(corners))]
    for x in {4 - thickness / 2, 4 + thickness / 2}:
        sheets += [upright((x, 0), (x, 3.5), high=height), upright((x, 4.5), (x, 5), high=height)]
        sheets.append(upright((x, 3.5), (x, 4.5), low=2.05))
    faces = np.concatenate([4 * k + np.array([(0, 1, 2), (0, 2, 3)]) for k in range(len(sheets))])
    if form != "mesh":
        faces = np.zeros((0, 3), int)
        sheets = [cloud_on(sheet) for sheet in sheets]
    ids = np.concatenate([np.full(len(sheet), WALL if k else FLOOR) for k, sheet in enumerate(sheets)])
    shell = [thing(FLOOR, "floor", (4, 2.5, 0), (8, 5, 0.01)), thing(WALL, "wall", (4, 2.5, 1.25), (8, 5, 2.5))]
    if form == "unlabelled cloud":
        ids[:], shell = NO_INSTANCE, []
    turn = Pose.from_yaw(yaw)
    write_geometry(tmp_path / "room.ply", LabelledMesh(turn.apply(np.concatenate(sheets)), faces, ids))
    return replace(room([*things, *shell], frames).moved(turn), geometry=tmp_path / "room.ply")


def cloud_on(sheet):
    """Points 8 cm apart, with 5 mm of noise."""
    sides = sheet[[1, 3]] - sheet[0]
    steps = np.meshgrid(*(np.linspace(0, 1, int(length / 0.08) + 2) for length in np.linalg.norm(sides, axis=1)))
    points = sheet[0] + np.stack(steps, -1).reshape(-1, 2) @ sides
    return points + np.random.default_rng(0).normal(0, 0.005, points.shape)


FORMS = pytest.mark.parametrize("form", ["mesh", "cloud", "unlabelled cloud"])
ACROSS = [thing(0, "fan", (3.6, 1, 0.3)), thing(1, "plant", (4.4, 1, 0.3)), thing(2, "piano", (1, 1, 0.3))]


@FORMS
@pytest.mark.parametrize(("thickness", "yaw"), [(0.1, 0), (0, 0), (0.1, 0.6)])
def test_a_nearest_object_behind_a_wall_is_skipped(form, thickness, yaw, tmp_path):
    scene = two_rooms(tmp_path, ACROSS, form, thickness, yaw=yaw)
    assert truths(scene, "object_rel_distance_v3") == {("piano",): "fan"}
    assert ask(scene, "object_rel_distance_v3")[1] == {"nearest_behind_a_wall": 2}
    assert truths(scene, "object_rel_distance_v3", check_walls=False)["fan",] == "plant"
    assert truths(scene, "object_rel_distance_v3", rules="published")["fan",] == "plant"


@FORMS
def test_doorways_and_low_walls_part_nothing(form, tmp_path):
    through = [thing(0, "fan", (3.6, 4, 0.3)), thing(1, "plant", (4.4, 4, 0.3)), ACROSS[2]]
    assert truths(two_rooms(tmp_path, through, form), "object_rel_distance_v3")["fan",] == "plant"
    assert truths(two_rooms(tmp_path, ACROSS, form, height=1.0), "object_rel_distance_v3")["fan",] == "plant"


@FORMS
@pytest.mark.parametrize("yaw", [0, 0.6])
def test_what_hangs_on_a_wall_belongs_to_its_own_side(form, yaw, tmp_path):
    flat = (0.02, 0.4, 0.4)
    west = [
        thing(0, "clock", (3.94, 0.5, 1.6), flat),
        thing(1, "mirror", (3.95, 2.5, 1.5), flat),
        thing(2, "window", (-0.1, 2, 1.5), (0.05, 1, 1)),  # set back in the outer wall
        thing(3, "sofa", (3.5, 1.5, 0.4), (1.0, 1.6, 0.8)),  # its box pokes into the wall
        thing(4, "poster", (3.5, 0.01, 1.5), (0.4, 0.02, 0.4)),
    ]
    east = [thing(5, "whiteboard", (4.06, 1.5, 1.6), flat), thing(6, "towel", (4.5, 0.01, 1.5), (0.4, 0.02, 0.4))]
    scene = two_rooms(tmp_path, [*west, *east], form, yaw=yaw)
    geometry = RoomGeometry(scene)
    for first, second in combinations(scene.objects[:7], 2):
        is_across = (first.instance_id < 5) != (second.instance_id < 5)
        assert geometry.has_wall_between(first, second) == is_across, (first.category, second.category)


@pytest.mark.parametrize(("camera_y", "expected"), [(4.0, {(): "bench"}), (2.5, {})])
def test_the_point_nearest_to_the_camera_must_not_be_behind_a_wall(camera_y, expected, tmp_path):
    pair = [thing(0, "bench", (5, 3.5, 0.3), (0.4, 2.6, 0.5)), thing(1, "plant", (7.5, 4.8, 0.3))]
    frames = [frame(0, camera_pose((2, camera_y, 1.4), 0.2), pair)]
    assert truths(two_rooms(tmp_path, pair, frames=frames), "camera_obj_rel_dist_v3") == expected


def walls_at_eye_height(scene):
    """Lines on the plan, from the triangles of the mesh."""
    mesh = load_geometry(scene)
    walls = [each.instance_id for each in scene.objects if each.category == "wall"]
    triangles = mesh.vertices[mesh.faces[np.isin(mesh.instance_ids[mesh.faces[:, 0]], walls)]]
    cut = triangles[(triangles[:, :, 2].min(1) < 1.5) & (triangles[:, :, 2].max(1) > 1.5)]
    return shapely.union_all(shapely.linestrings(cut[:, :, :2].round(3)))


@pytest.mark.slow
def test_generated_flats_lose_only_questions_that_cross_a_wall(tmp_path):
    quick = {"steps": 1, "video": False, "image_px": 160, "plans": ["multi-room"]}
    scenegauge.synth("rooms", tmp_path / "rooms", count=2, settings=quick, workers=1)
    lost = 0
    for source in find_rooms([tmp_path / "rooms"], tmp_path / "scratch", ScanSettings(frames=0)):
        scene = source.load()
        walls = walls_at_eye_height(scene)
        solid = walls.buffer(0.001)
        outlines = {each.instance_id: each.box.footprint for each in scene.objects}
        kept = {made.item.id for made in ask(scene, "object_rel_distance_v3", budget=10**5)[0]}
        for made in ask(scene, "object_rel_distance_v3", budget=10**5, check_walls=False)[0]:
            evidence = made.answer.evidence
            nearest = evidence["option_objects"]["AB".index(made.answer.answer)]
            pair = outlines[evidence["objects"][0]], outlines[nearest]
            between = shapely.union_all(pair).convex_hull
            if made.item.id in kept:  # the line may clip the end of a wall, but not go through its middle
                lane = between.buffer(0.2).difference(solid)
                assert any(all(part.intersects(each) for each in pair) for part in shapely.get_parts(lane))
            else:
                lost += 1
                assert between.crosses(walls)
    assert lost > 50


def test_a_real_scan_is_parted_only_at_its_bathroom(samples, tmp_path):
    (source,) = find_rooms([samples / "scans/scannet/scans/scene0000_00"], tmp_path, ScanSettings(frames=0))
    scene = source.load()
    geometry = RoomGeometry(scene)

    def named(*names):
        return [each for each in scene.objects if each.category in names]

    bathroom = named("toilet", "sink", "mirror", "shower", "scale")
    living = named("clock", "tv", "curtain", "sofa", "table", "desk", "bicycle", "door", "refrigerator", "microwave")
    assert (len(bathroom), len(living)) == (5, 12)
    for space in (bathroom, living):
        assert not any(geometry.has_wall_between(*pair) for pair in combinations(space, 2))
    assert all(geometry.has_wall_between(each, *named("laundry basket")) for each in bathroom)
