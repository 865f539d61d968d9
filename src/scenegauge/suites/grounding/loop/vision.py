"""What the camera says of where an object of one kind is, as a score for each grid point; and the published score."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.tsdf import DISTANCE, MAX_LABELS, WEIGHT, SemanticMap
from scenegauge.suites.grounding.loop.view_map import LabelledDepth

_SMOOTHING = 0.25
_SETTLED = 1e-4  # a score this close to its goal, relatively, is left alone
_OCCUPANCY_SCALE_M = 0.15


@kernel
def _mean_by_label(
    ids: IntArray, weights: FloatArray, row: int, values: FloatArray, out: FloatArray
) -> None:
    """For each kind sought, the mean of its (classes, kinds) `values` under the voxel's label shares."""
    total = 0.0
    for kind in range(len(out)):
        out[kind] = 0
    for k in range(MAX_LABELS):
        if weights[row, k] == 0:
            break
        total += weights[row, k]
        for kind in range(len(out)):
            out[kind] += weights[row, k] * values[ids[row, k], kind]
    for kind in range(len(out)):
        out[kind] /= total


@kernel
def _smooth_scores(
    blocks: IntArray,
    slot_of: IntArray,
    planes: FloatArray,
    label_rows: IntArray,
    ids: IntArray,
    weights: FloatArray,
    similarity: FloatArray,
    scores: FloatArray,
    scored: BoolArray,
    moved: BoolArray,
) -> None:
    kinds = len(scores)
    factors, last_m, last_occupancy = np.zeros(kinds), 0.0, 0.5
    for number in range(len(blocks)):
        block = blocks[number]
        slot, changed = slot_of[block], False
        for cell in range(BLOCK):
            weight, distance_m, row = (
                planes[slot, WEIGHT, cell],
                planes[slot, DISTANCE, cell],
                label_rows[slot, cell],
            )
            if weight == 0:
                continue
            if distance_m != last_m:  # free space has one distance throughout
                last_m, last_occupancy = (
                    distance_m,
                    1 / (1 + math.exp(distance_m / _OCCUPANCY_SCALE_M)),
                )
            occupancy = last_occupancy if weight >= 1 else 1.0
            if row:
                _mean_by_label(ids, weights, row, similarity, factors)
            elif (
                scored[block, cell]
                and abs(occupancy - scores[0, block, cell]) <= _SETTLED * occupancy
            ):
                continue  # without labels, all kinds have one score
            share = _SMOOTHING if scored[block, cell] else 1.0
            scored[block, cell] = True
            for kind in range(kinds):
                goal = occupancy * factors[kind] if row else occupancy
                gap = goal - scores[kind, block, cell]
                if abs(gap) > _SETTLED * goal:
                    scores[kind, block, cell] += share * gap
                    changed = True
        moved[number] = changed


class Vision(ABC):
    """A map, and its positive `scores` (kinds, blocks, BLOCK), which change in place."""

    def __init__(self, grid: Grid, kinds: int) -> None:
        self.grid = grid
        self.scores = np.empty((kinds, *grid.valid.shape), np.float32)

    @abstractmethod
    def seek(self, similarities: Sequence[FloatArray]) -> None:
        """Score all that is mapped for these kinds, each given by how like it every class is. Call it first."""

    @abstractmethod
    def see(self, frame: LabelledDepth) -> IntArray:
        """Returns the blocks whose scores changed."""

    @abstractmethod
    def solid(self) -> BoolArray:
        """(X, Y, Z): where a surface has been seen."""


class PublishedVision(Vision):
    """Label similarity times occupancy, smoothed over frames; space that is not mapped scores next to nothing."""

    def __init__(self, grid: Grid, kinds: int) -> None:
        super().__init__(grid, kinds)
        self.world = SemanticMap(grid)

    def seek(self, similarities: Sequence[FloatArray]) -> None:
        grid = self.grid
        ends = np.floor(np.array([grid.origin, grid.positions(grid.shape)]) / VOXEL_M)
        padded_voxels = np.prod(np.ceil((ends[1] - ends[0] + 32) / 16) * 16)
        self.scores.fill(1 / float(padded_voxels))
        self._likeness = np.ascontiguousarray(np.exp(np.array(similarities).T))
        self._scored = np.zeros(grid.valid.shape, bool)
        self._moving: IntArray = np.zeros(0, np.int64)
        self._smooth(np.flatnonzero(self.world.slot_of >= 0))

    def _smooth(self, touched: IntArray) -> IntArray:
        world = self.world
        blocks = np.union1d(self._moving, touched)
        moved = np.zeros(len(blocks), bool)
        stores = world.slot_of, world.planes, world.label_rows, world.label_ids, world.label_weights
        _smooth_scores(blocks, *stores, self._likeness, self.scores, self._scored, moved)
        self._moving = blocks[moved]
        return self._moving

    def see(self, frame: LabelledDepth) -> IntArray:
        return self._smooth(
            self.world.integrate(frame.camera, frame.world_from_camera, frame.depth_m, frame.labels)
        )

    def solid(self) -> BoolArray:
        is_near = np.abs(self.world.plane(DISTANCE)) < VOXEL_M
        return np.ascontiguousarray(is_near & (self.world.plane(WEIGHT) > 0))
