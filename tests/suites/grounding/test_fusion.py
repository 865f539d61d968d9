import math

import numpy as np
import pytest

from benchmarks.plain_grounding import PlainFusion
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.raster import rasterise
from scenegauge.suites.grounding import Mixture
from scenegauge.suites.grounding.loop import tsdf
from scenegauge.suites.grounding.loop.belief import Target
from scenegauge.suites.grounding.loop.classes import OTHER_OBJECT, ClassSimilarity, class_of
from scenegauge.suites.grounding.loop.episodes import target_surface
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.recording import mesh_of_boxes
from scenegauge.suites.grounding.loop.replay import Fusion, SearchTask
from scenegauge.suites.grounding.loop.settings import PUBLISHED_FUSION, FusionSettings
from tests.suites.grounding.helpers import room_of, study, thing

CAMERA = Camera.from_fov(160, 120, math.pi / 2)
BOUNDS = (-0.03, -0.02, -0.51), (6, 5, 3.3)
WALLS = [((0, 2.5), (0.05, 5)), ((6, 2.5), (0.05, 5)), ((3, 0), (6, 0.05)), ((3, 5), (6, 0.05))]
ROOM = room_of(
    *study().objects, *(thing(10 + n, "panel", (*at, 1.4), (*size, 2.8)) for n, (at, size) in enumerate(WALLS))
)
MESH, BED, EMPTY_CORNER = mesh_of_boxes(ROOM), ROOM.object_by_id[4], (5, 1, 0.5)
TOWARDS_CORNER, TOWARDS_BED = camera_pose((3, 2.3, 1.5), -0.8, -0.4), camera_pose((3.5, 1.5, 1.5), 1.35, -0.45)


def frame(pose):
    names = {each.id: each.label for each in ROOM.objects} | MESH.categories
    classes = np.array([class_of(names[key]) or OTHER_OBJECT for key in MESH.instance_ids])
    raster = rasterise(MESH.vertices, MESH.faces, CAMERA, pose)
    return CAMERA, pose, raster.depth_m, raster.vertex_labels(classes, empty=0).astype(np.uint8)


def at(point, sigma_m=0.35):
    return Mixture.gaussian(point, sigma_m**2 * np.eye(3))


def replayed(poses, heard, settings):
    grid = Grid(BOUNDS)
    quest = SearchTask("bed", Target(grid, np.array(BED.center), target_surface(MESH, BED.id)), heard)
    world, fusion, views = (
        tsdf.SemanticMap(grid),
        Fusion(grid, [quest], settings, ClassSimilarity()),
        {p: frame(p) for p in set(poses)},
    )
    for number, pose in enumerate(poses):
        fusion.advance(number, world, world.integrate(*views[pose]))
    return fusion


def test_a_wall_seen_head_on():
    world, depth_m = tsdf.SemanticMap(Grid(((0, -2, -2), (4, 2, 2)))), np.full((120, 160), 2.02, np.float32)
    depth_m[:, :40], depth_m[:, 40:60] = np.nan, 0
    world.integrate(CAMERA, camera_pose((0, 0, 0), 0), depth_m, np.ones((120, 160), np.uint8))
    distance_m, weight = world.plane(tsdf.DISTANCE), world.plane(tsdf.WEIGHT)
    assert distance_m[[10, 18, 19, 20, 22], 20, 20] == pytest.approx([0.3, 0.17, 0.07, -0.03, -0.23], abs=1e-6)
    assert weight[10, 20, 20] == pytest.approx(80**2 * 0.01 / 1.05**4)
    assert not weight[23:].any() and not weight[:, 27:].any()  # behind the wall; through the holes
    assert world.surface_points()[:, 0] == pytest.approx(2.02, abs=1e-6)
    assert np.all(world.slot_of[world.grid.block_starts[:, 0] >= 32] < 0)  # nothing is stored far behind it


def test_a_voxel_keeps_its_fifteen_heaviest_labels():
    world, depth_m = tsdf.SemanticMap(Grid(((1.9, 0, 0), (2, 0.1, 0.1)))), np.full((120, 160), 2, np.float32)
    for label in [3, 3, *range(4, 24)]:
        world.integrate(CAMERA, camera_pose((0, 0, 0), 0), depth_m, np.full((120, 160), label, np.uint8))
    row = world.label_rows[0, 0]
    assert len(set(world.label_ids[row])) == 15 and world.label_ids[row, world.label_weights[row].argmax()] == 3


def test_published_fusion_equals_a_dense_computation():
    poses = [camera_pose((3, 2, 1.5), yaw, -0.4) for yaw in np.linspace(0, 4, 7)]
    mixture = Mixture.checked(
        [2, 1], [(4, 3.5, 0.4), (1, 1, 1)], [[[0.3, 0.1, 0], [0.1, 0.2, 0], [0, 0, 0.1]], np.eye(3) / 20]
    )
    plain = PlainFusion(BOUNDS, [(ClassSimilarity().to_classes("bed"), mixture, target_surface(MESH, BED.id))])
    for pose, step in zip(poses, replayed(poses, [(0, mixture)], PUBLISHED_FUSION).steps[0], strict=True):
        ((mass, vision, entropy, best),) = plain.step(*frame(pose))
        assert (step.surface_mass, step.vision_surface_mass, step.entropy) == pytest.approx(
            (mass, vision, entropy), rel=1e-3
        )
        assert step.argmax_dist_to_gt == pytest.approx(math.dist(best, BED.center), abs=1e-4)
        assert step.info_gain_at_surface == pytest.approx(math.log(mass / plain.on_target[0].mean()), abs=1e-3)


def test_corrected_fusion_recovers_from_a_misleading_sentence_and_the_published_one_does_not():
    poses, heard = [TOWARDS_CORNER] * 12 + [TOWARDS_BED] * 12, [(0, at(EMPTY_CORNER))]
    corrected, published = (replayed(poses, heard, rules).steps[0] for rules in (FusionSettings(), PUBLISHED_FUSION))
    assert corrected[0].surface_mass < 0.01 and corrected[-1].surface_mass > 0.8
    assert corrected[-1].argmax_dist_to_surface < 0.15
    assert published[-1].surface_mass < 0.01


def test_a_place_seen_to_be_empty_loses_belief_to_one_not_yet_seen():
    either = [(0, Mixture.blend([at(EMPTY_CORNER), at(BED.center)], [0.9, 0.1]))]
    corrected, published = (
        replayed([TOWARDS_CORNER] * 12, either, r).steps[0] for r in (FusionSettings(), PUBLISHED_FUSION)
    )
    assert corrected[-1].surface_mass > 3 * corrected[0].surface_mass
    assert published[-1].surface_mass < 1e-5


@pytest.mark.parametrize(("sentences", "x_m"), [("multiply", 2.0), ("replace", 2.5)])
def test_a_later_sentence_counts_from_its_frame(sentences, x_m):
    upwards, heard = [camera_pose((5, 4, 2.7), 0, 1.5)] * 3, [(0, at((1.5, 2, 1), 0.5)), (2, at((2.5, 2, 1), 0.5))]
    for frames, wanted_m in ((2, 1.5), (3, x_m)):
        above = replayed(upwards[:frames], heard, FusionSettings(sentences=sentences)).beliefs[0].from_above()
        assert above.sum() == pytest.approx(1, abs=1e-4)
        assert BOUNDS[0][0] + 0.1 * above.sum(axis=1).argmax() == pytest.approx(wanted_m, abs=0.06)


def test_names_match_classes():
    names = ("television", "Couch", "desk", "dresser", "office chair", "bookshelf")
    assert [CLASSES[ClassSimilarity().to_classes(name).argmax()] for name in names] == [
        "tv_monitor", "sofa", "table", "chest_of_drawers", "chair", "shelving"
    ]  # fmt: skip
    assert not ClassSimilarity().to_classes("guitar").any()


@pytest.mark.slow
def test_minilm_matches_classes():
    scores = ClassSimilarity.of(["couch"], "auto").to_classes("couch")
    assert CLASSES[scores.argmax()] == "sofa" and 0 < scores[CLASSES.index("chair")] < scores.max() < 1


def test_a_scene_in_centimetres_is_refused():
    with pytest.raises(ScenegaugeError, match="is it in metres"):
        Grid(((0, 0, 0), (600, 500, 280)))
