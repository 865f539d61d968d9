"""The depth and labels of a rendered view, with the faults of a real camera and segmenter where they are asked for."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.geometry.poses import Pose
from scenegauge.render.raster import Raster
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.loop.settings import EpisodeSettings
from scenegauge.suites.grounding.loop.view_map import VOID, LabelledDepth

_SIDES = 6
_NEVER_MISTAKEN = [CLASSES.index(name) for name in ("void", "wall", "floor", "ceiling")]
_CLEAR_SHARE = 0.01  # a thing that fills this much of the image is not mistaken
_STATED_AT_M = 2.0
_EDGE_SHARE = 0.1  # a step in depth of more than this share leaves a hole
_EDGE_HOLES = 0.5


@dataclass(frozen=True, slots=True)
class CameraNoise:
    label_chance: float
    depth_m: float
    seed: int
    scene: str


def noise_of(settings: EpisodeSettings, seed: int, scene: str) -> CameraNoise | None:
    """None for a scene whose camera is exact."""
    is_drawn = uniform_for(seed, "noisy", scene) < settings.noisy_share
    if not (is_drawn and (settings.label_noise or settings.depth_noise_m)):
        return None
    return CameraNoise(settings.label_noise, settings.depth_noise_m, seed, scene)


def _noisy_depth(depth_m: FloatArray, spread_m: float, rng: np.random.Generator) -> FloatArray:
    if not spread_m:
        return depth_m
    draws = rng.standard_normal(depth_m.shape, np.float32)
    noisy = depth_m + draws * np.float32(spread_m / _STATED_AT_M**2) * depth_m**2
    on_edge = np.abs(np.diff(depth_m, axis=1, append=depth_m[:, -1:])) > _EDGE_SHARE * depth_m
    noisy[on_edge] *= rng.random(int(on_edge.sum())) >= _EDGE_HOLES
    return np.asarray(np.maximum(noisy, 0))


class Labeller:
    """A segmenter errs in the same way when it looks again, so a thing is mistaken in all poor views from one side.

    The rest of the noise is drawn from the pose, so that two walks agree in the frames that they share.
    """

    def __init__(self, mesh: LabelledMesh, classes: IntArray, noise: CameraNoise | None) -> None:
        self._classes = classes
        self._noise = noise
        if noise is None:
            return
        _, first, self._thing_of = np.unique(mesh.instance_ids, True, True)
        sums = [np.bincount(self._thing_of, axis) for axis in mesh.vertices.T[:2]]
        self._centres_xy = (np.array(sums) / np.bincount(self._thing_of)).T
        own = self._own = classes[first]
        can_err = ~np.isin(own, _NEVER_MISTAKEN)
        rng = rng_for(noise.seed, "mistakes", noise.scene)
        self._turns = rng.random(len(own))
        errs = (rng.random((_SIDES, len(own))) < noise.label_chance) & can_err
        # For another class that the scene has.
        choices = np.union1d(own[can_err], own[:1])
        shifts = rng.integers(1, max(2, len(choices)), errs.shape)
        wrong = choices[(np.searchsorted(choices, own) + shifts) % len(choices)]
        self._seen_as = np.where(errs, wrong, own)

    def _labels(self, raster: Raster, eye: FloatArray) -> IntArray:
        x, y = (eye[:2] - self._centres_xy).T
        sides = np.floor((np.arctan2(y, x) / math.tau + self._turns) * _SIDES).astype(int) % _SIDES
        count = len(sides)
        things = raster.vertex_labels(self._thing_of, empty=count)
        is_clear = (
            np.bincount(things.ravel(), minlength=count)[:count] >= _CLEAR_SHARE * things.size
        )
        seen_as = np.where(is_clear, self._own, self._seen_as[sides, np.arange(count)])
        return np.asarray(np.append(seen_as, VOID)[things])

    def frame(self, raster: Raster, pose: Pose) -> LabelledDepth:
        noise = self._noise
        if noise is None:
            exact = raster.vertex_labels(self._classes, empty=VOID)
            return LabelledDepth(raster.camera, pose, raster.depth_m, exact)
        rng = rng_for(noise.seed, "noise", noise.scene, pose.matrix.round(4).tolist())
        labels = self._labels(raster, pose.translation)
        specks = rng.random(labels.shape, np.float32) < noise.label_chance
        labels[specks] = rng.integers(1, len(CLASSES), int(specks.sum()))
        depth_m = _noisy_depth(raster.depth_m, noise.depth_m, rng)
        return LabelledDepth(raster.camera, pose, depth_m, labels)
