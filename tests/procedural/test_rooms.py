import json
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
import shapely

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.formats.media.video import count_frames
from scenegauge.procedural.rooms.design import draw_design
from scenegauge.procedural.rooms.kinds import KINDS
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry
from scenegauge.scans.vocabulary import canonical_name, is_nameable

HANGING = {"picture", "clock", "mirror", "towel", "whiteboard", "window", "curtain", "wall cabinet"}
HANGING |= {"shelf", "range hood", "exhaust fan"}


def rooms_in(folder):
    return [source.load() for source in find_rooms([folder], folder.parent / "scratch", ScanSettings())]


def test_ingesting_recovers_the_truth(generated):
    for room in rooms_in(generated[1]):
        truth, mesh = json.loads((generated[0] / room.id / "truth.json").read_text()), load_geometry(room)
        objects = {thing.instance_id: thing for thing in room.objects}
        assert dict(room.counts) == truth["counts"]
        assert room.area_m2 == pytest.approx(truth["area_m2"], rel=0.02)
        for stated in truth["objects"]:
            box = objects[stated["instance_id"]].box
            np.testing.assert_allclose(
                [box.centre, box.lengths], [stated["centroid"], stated["axesLengths"]], atol=0.01
            )
            points = shapely.multipoints(mesh.vertices[mesh.instance_ids == stated["instance_id"], :2])
            assert box.lengths[:2].prod() == pytest.approx(shapely.oriented_envelope(points).area, rel=0.01, abs=0.01)


def test_the_walk_keeps_off_the_furniture_and_shows_most_objects(generated):
    shown = []
    for room in rooms_in(generated[1]):
        mesh, frames = load_geometry(room), room.recording.frames
        obstacles = mesh.vertices[(mesh.vertices[:, 2] > 0.2) & (mesh.vertices[:, 2] < 1.55), :2]
        assert min(np.linalg.norm(obstacles - f.world_from_camera.translation[:2], axis=1).min() for f in frames) > 0.12
        large = {s.instance_id for frame in frames for s in frame.sightings if s.pixels >= 1500 / 4}
        things = [thing.instance_id for thing in room.objects if is_nameable(thing.category)]
        shown += [i in large and room.recording.seen_share[i] >= 0.25 for i in things]
    assert np.mean(shown) > 0.75


def bounds_of(piece):
    points = piece.pose.apply(piece.shape.vertices)
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize("count", [6, pytest.param(50, marks=pytest.mark.slow)])
def test_nothing_floats_overlaps_or_leaves_its_room(count):
    sizes, plans, kinds = defaultdict(list), set(), set()
    for seed in range(count):
        design = draw_design(rng_for(seed), RoomSettings())
        plans.add((len(design.plan.spaces) > 1, len(design.plan.spaces[0].outline)))
        for space, pieces in zip(design.plan.spaces, design.pieces, strict=True):
            outline, bounds = shapely.Polygon(space.outline), {id(piece.shape): bounds_of(piece) for piece in pieces}
            kinds.add(space.kind)
            for piece in pieces:
                low, high = bounds[id(piece.shape)]
                footprint = shapely.box(*low[:2], *high[:2])
                sizes[piece.category].append((high - low).max())
                assert outline.buffer(1e-6).contains(footprint)
                if piece.support:
                    base = next(other for other in pieces if other.shape is piece.support)
                    assert low[2] == pytest.approx(base.pose.translation[2] + base.shape.top[2], abs=1e-3)
                elif piece.category in HANGING or (piece.category == "object" and low[2] > 0.8):
                    assert outline.exterior.distance(footprint) < 0.01
                else:
                    assert low[2] == pytest.approx(0, abs=1e-3) or high[2] == pytest.approx(design.plan.height_m)
            for first, second in combinations(pieces, 2):
                a, b = bounds[id(first.shape)], bounds[id(second.shape)]
                if first.shape is not second.support:
                    assert (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).min() < 1e-3, (
                        first.category,
                        second.category,
                    )
    assert len(sizes) >= (50 if count > 6 else 30)
    assert all(canonical_name(name) == name for name in sizes)
    assert set(sizes) - set(KINDS) <= {"object", "doorframe"}
    if count > 6:
        assert (len(plans), len(kinds)) == (3, 5)
        assert {"dishwasher", "oven", "computer tower", "telephone", "pair of shoes", "doorframe"} <= set(sizes)
        del sizes["doorframe"]  # no question names it
        assert all(max(lengths) > 1.25 * min(lengths) for lengths in sizes.values() if len(lengths) > 12)


def test_a_room_depends_on_its_seed_and_number_alone(tmp_path):
    settings = {"key_views": 3, "steps": 2, "image_px": 64, "kinds": ["bathroom"], "plans": ["rectangle"]}
    for name, count in (("one", 1), ("two", 2)):
        scenegauge.synth("rooms", tmp_path / name, count=count, seed=987654, settings=settings, workers=1)
    (room,) = (tmp_path / "one").glob("room_*")
    assert "987654" not in room.name
    assert count_frames(room / "video.mp4") == len(list(room.glob("color/*.jpg"))) == 5
    for file in room.rglob("*.*"):
        assert file.read_bytes() == (tmp_path / "two" / file.relative_to(tmp_path / "one")).read_bytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"area_m2": (2, 3)}, "had no place for its"), ({"area_m2": (11, 12), "min_objects": 500}, "of the 500 objects")],
)
def test_more_furniture_than_floor(changes, cause):
    with pytest.raises(ScenegaugeError, match=f"does not fit the floor.*{cause}"):
        draw_design(rng_for(0), RoomSettings(kinds=("bathroom",), plans=("rectangle",), **changes))
