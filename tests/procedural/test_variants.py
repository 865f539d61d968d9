import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

import scenegauge
from scenegauge.procedural.rooms.generator import generate_room, generate_variant
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.suites.indoor.plausibility import has_plausible_size
from tests.suites.indoor.pair_checker import check_pairs

TINY = {"key_views": 6, "steps": 1, "image_px": 64, "video": False, "kinds": ["bathroom"], "plans": ["rectangle"]}


def files(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*") if file.name != "scene.json"}


@pytest.mark.slow
def test_a_variant_depends_on_its_seed_and_numbers_alone(tmp_path):
    made = {}
    for count in (1, 2, 3):
        scenegauge.synth("rooms", tmp_path / str(count), count=1, settings=TINY | {"variants": count}, workers=1)
        made[count] = {folder.name: files(folder) for folder in (tmp_path / str(count)).glob("room_*")}
    assert [len(each) for each in made.values()] == [1, 2, 3]
    for fewer in (1, 2):
        assert all(made[3][name] == content for name, content in made[fewer].items())
    assert len({len(name) for name in made[3]}) == 1
    (original,) = made[1]
    for name in made[3]:
        described = json.loads((tmp_path / "3" / name / "scene.json").read_text())
        assert (described["place"], described["variant"]) == (original, True)


def bounds_of(piece):
    points = piece.pose.apply(piece.shape.vertices)
    return np.array([points.min(axis=0), points.max(axis=0)])


def check_sound(room):
    """As `test_nothing_floats_overlaps_or_leaves_its_room` holds an original."""
    design = room.design
    path = shapely.MultiPoint([pose.translation[:2] for pose in room.walk.poses])
    floor = shapely.union_all([shapely.Polygon(space.outline) for space in design.plan.spaces])
    assert floor.buffer(0.06).contains(path)
    vertices = room.assembly.mesh.vertices
    obstacles = vertices[(vertices[:, 2] > 0.2) & (vertices[:, 2] < 1.55), :2]
    assert KDTree(obstacles).query(shapely.get_coordinates(path))[0].min() > 0.12
    for space, pieces in zip(design.plan.spaces, design.pieces, strict=True):
        outline, bounds = shapely.Polygon(space.outline), {piece.shape: bounds_of(piece) for piece in pieces}
        for piece in pieces:
            low, high = bounds[piece.shape]
            footprint = shapely.box(*low[:2], *high[:2])
            assert outline.buffer(1e-6).contains(footprint)
            assert high[2] <= design.plan.height_m + 1e-6
            if piece.support:
                (base,) = (other for other in pieces if other.shape is piece.support)
                assert low[2] == pytest.approx(base.pose.translation[2] + base.shape.top[2], abs=3e-3)
                assert shapely.box(*bounds[base.shape][:, :2].ravel()).buffer(0.01).contains(footprint)
            elif low[2] > 1e-3 and high[2] < design.plan.height_m - 1e-3:
                assert outline.exterior.distance(footprint) < 0.01, piece.category
        for first, second in combinations(pieces, 2):
            a, b = bounds[first.shape], bounds[second.shape]
            if first.shape is not second.support:
                overlap_m = (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).min()
                assert overlap_m < 1e-3, (first.category, second.category)


@pytest.mark.parametrize("count", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_variants_are_sound_and_keep_most_things(count):
    settings, ratios, kept_walks = RoomSettings(steps=1), [], 0
    for index in range(count):
        original = generate_room(index, 0, settings)
        variant = generate_variant(original, index, 1, 0, settings)
        check_sound(variant)
        assert (variant.rig, variant.walk.fps) == (original.rig, original.walk.fps)
        assert all(map(has_plausible_size, variant.assembly.objects))
        before, after = (Counter(each.category for each in room.assembly.objects) for room in (original, variant))
        assert before != after
        del before["object"]
        assert (before & after).total() > 0.7 * before.total()
        ratios.append(variant.design.plan.area_m2 / original.design.plan.area_m2)
        kept_walks += variant.walk is original.walk
        assert ratios[-1] != 1 or variant.walk is original.walk
    assert all(ratio == 1 or max(ratio, 1 / ratio) > 1.55 for ratio in ratios)
    if count > 1:
        assert min(ratios) < 1 < max(ratios)
        assert 2 * kept_walks >= sum(ratio >= 1 for ratio in ratios)


@pytest.mark.slow
def test_variants_keep_to_the_settings():
    settings = RoomSettings(**TINY | {"kinds": ("bedroom",), "area_m2": (16, 20), "min_objects": 25})
    variant = generate_variant(generate_room(0, 0, settings), 0, 1, 0, settings)
    assert 16 <= variant.design.plan.area_m2 <= 20
    assert sum(piece.category != "object" for piece in variant.design.pieces[0]) >= 25


@pytest.mark.slow
def test_pairs_agree_with_the_generators_truth_raw_or_ingested(tmp_path):
    settings = {"steps": 1, "video": False, "image_px": 320, "variants": 2, "plans": ["rectangle"]}
    rooms = tmp_path / "rooms"
    scenegauge.synth("rooms", rooms, count=2, seed=1, settings=settings, workers=1)
    scenegauge.ingest(rooms, tmp_path / "scenes", settings={"video": False}, workers=1)
    tasks = "object_counting,object_size_estimation,room_size_estimation,object_abs_distance"
    scenegauge.build("indoor", rooms, tmp_path / "raw", tasks=tasks, workers=2)
    scenegauge.build("indoor", tmp_path / "scenes", tmp_path / "bench", tasks=tasks, workers=1)
    for name in ("items.jsonl", "answers.jsonl"):
        assert (tmp_path / "raw" / name).read_bytes() == (tmp_path / "bench" / name).read_bytes()
    counts = check_pairs(tmp_path / "bench", lambda scene: json.loads((rooms / scene / "truth.json").read_text()))
    assert counts.keys() == set(tasks.split(","))
