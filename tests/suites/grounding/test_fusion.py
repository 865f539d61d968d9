import math

import numpy as np
import pytest

from benchmarks.plain_grounding import PlainFusion
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.geometry.poses import camera_pose
from scenegauge.suites.grounding import Mixture
from scenegauge.suites.grounding.loop import tsdf
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.episodes import target_surface
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.language_factor import LanguageFactor
from scenegauge.suites.grounding.loop.replay import EpisodeReplay, SearchTask
from scenegauge.suites.grounding.loop.settings import PUBLISHED_FUSION, FusionSettings
from scenegauge.suites.grounding.loop.target import Target
from scenegauge.suites.grounding.loop.view_map import LabelledDepth
from tests.suites.grounding.walled_study import (
    BED,
    BOUNDS,
    CAMERA,
    EMPTY_CORNER,
    MESH,
    TOWARDS_BED,
    TOWARDS_CORNER,
    UPWARDS,
    at,
    frame,
)


def replayed(poses, heard, settings):
    grid = Grid(BOUNDS)
    quest = SearchTask("bed", Target(grid, np.array(BED.center), target_surface(MESH, BED.id)), heard)
    replay = EpisodeReplay(grid, [quest], settings, ClassSimilarity())
    views = {pose: LabelledDepth(*frame(pose)) for pose in set(poses)}
    for number, pose in enumerate(poses):
        replay.advance(number, views[pose])
    return replay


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
    poses, heard = [UPWARDS] + [TOWARDS_CORNER] * 12 + [TOWARDS_BED] * 12, [(0, at(EMPTY_CORNER))]
    corrected, published = (replayed(poses, heard, rules).steps[0] for rules in (FusionSettings(), PUBLISHED_FUSION))
    assert corrected[0].surface_mass < 0.01 and corrected[-1].surface_mass > 0.8
    assert corrected[-1].argmax_dist_to_surface < 0.15
    assert published[-1].surface_mass < 0.01


def test_a_place_seen_to_be_empty_loses_belief_to_one_not_yet_seen():
    either = [(0, Mixture.blend([at(EMPTY_CORNER), at(BED.center)], [0.9, 0.1]))]
    poses = [UPWARDS, *[TOWARDS_CORNER] * 12]
    corrected, published = (replayed(poses, either, r).steps[0] for r in (FusionSettings(), PUBLISHED_FUSION))
    assert corrected[-1].surface_mass > 3 * corrected[0].surface_mass
    assert published[-1].surface_mass < 1e-5


@pytest.mark.parametrize(("sentences", "x_m"), [("multiply", 2.0), ("replace", 2.5)])
def test_a_later_sentence_counts_from_its_frame(sentences, x_m):
    upwards, heard = [UPWARDS] * 3, [(0, at((1.5, 2, 1), 0.5)), (2, at((2.5, 2, 1), 0.5))]
    for frames, wanted_m in ((2, 1.5), (3, x_m)):
        above = replayed(upwards[:frames], heard, FusionSettings(sentences=sentences)).beliefs[0].from_above()
        assert above.sum() == pytest.approx(1, abs=1e-4)
        assert BOUNDS[0][0] + 0.1 * above.sum(axis=1).argmax() == pytest.approx(wanted_m, abs=0.06)


@pytest.mark.parametrize(("tilt", "needle"), [(0, 0), (0.02, 0), (0, 4)])
def test_the_language_factor_is_the_product_of_the_doubted_densities(tilt, needle):
    grid, rng = Grid(BOUNDS), np.random.default_rng(0)
    spread = np.array([[0.3, 0.1, tilt], [0.1, 0.08, 0], [tilt, 0, 0.05]])
    means = [rng.uniform(-1, 6, (9, 3)) * (1, 1, 0.5) for _ in range(3)]
    said = [Mixture.checked(rng.random(9), each, [spread * 0.5**k + needle for k in range(9)]) for each in means]
    points = grid.positions(grid.within(*BOUNDS))
    language = LanguageFactor(grid, FusionSettings())
    for heard in (said[:1], said[:2], [said[0], said[2]]):  # the last takes a sentence back
        blurred = [Mixture(m.weights, m.means, m.covariances + 0.05**2 * np.eye(3)) for m in heard]
        wanted = np.prod([0.95 * np.exp(m.log_density(points)) + 0.05 / (grid.points * 0.001) for m in blurred], axis=0)
        factor = language.of(heard)
        assert np.allclose(grid.dense(factor.rows[factor.row_of]), wanted / wanted.max(), rtol=0.01, atol=0)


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
