"""What the map says about where an object of one kind is: a positive score for each grid point."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.tsdf import DISTANCE, MAX_LABELS, VIEWS, WEIGHT, SemanticMap

# Log-odds that one view adds to a voxel on a matching surface, or takes from any other, and their limits.
HIT = 1.5
MISS = -0.7
MOST = 9.0
LEAST = -7.0
_SURFACE_M = 0.12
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
def _weigh_evidence(
    blocks: IntArray,
    slot_of: IntArray,
    planes: FloatArray,
    label_rows: IntArray,
    ids: IntArray,
    weights: FloatArray,
    evidence: FloatArray,
    scores: FloatArray,
) -> None:
    kinds = len(scores)
    per_view, most, least = np.zeros(kinds), math.exp(MOST), math.exp(LEAST)
    for block in blocks:
        slot = slot_of[block]
        for cell in range(BLOCK):
            views, distance_m = planes[slot, VIEWS, cell], planes[slot, DISTANCE, cell]
            if views == 0:
                continue
            if distance_m > _SURFACE_M or label_rows[slot, cell] == 0:
                empty = least if views * MISS <= LEAST else math.exp(views * MISS)
                for kind in range(kinds):
                    scores[kind, block, cell] = empty
                continue
            _mean_by_label(ids, weights, label_rows[slot, cell], evidence, per_view)
            for kind in range(kinds):
                # Well behind a surface nothing was seen, so a match there is no evidence for the target.
                odds = views * (
                    min(per_view[kind], 0.0) if distance_m < -_SURFACE_M else per_view[kind]
                )
                if odds <= LEAST:
                    scores[kind, block, cell] = least
                elif odds >= MOST:
                    scores[kind, block, cell] = most
                else:
                    scores[kind, block, cell] = math.exp(odds)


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
    """`scores` is (kinds, blocks, BLOCK), for the kinds whose class similarities were given."""

    def __init__(self, grid: Grid, kinds: int, unmapped: float) -> None:
        self.grid = grid
        self.scores = np.full((kinds, *grid.valid.shape), unmapped, np.float32)

    @abstractmethod
    def update(self, world: SemanticMap, touched: IntArray) -> IntArray:
        """Call after each frame. Returns the blocks whose scores changed."""


def _stores(world: SemanticMap) -> tuple[IntArray, FloatArray, IntArray, IntArray, FloatArray]:
    return world.slot_of, world.planes, world.label_rows, world.label_ids, world.label_weights


class EvidenceVision(Vision):
    """Odds that start at 1 and move with every view, so a place seen to be empty falls below one not yet seen."""

    def __init__(self, grid: Grid, similarities: Sequence[FloatArray]) -> None:
        super().__init__(grid, len(similarities), 1.0)
        table = np.array(similarities).T
        best = table.max(axis=0)
        match = np.clip((table / np.maximum(best, 0.5) - 0.7) / 0.3, 0, 1)
        # Where no class resembles the target it may bear any label, and only empty space speaks against it.
        self._evidence = np.ascontiguousarray(
            (MISS + match * (HIT - MISS)) * (match.max(axis=0) > 0)
        )
        self._evidence[0] = 0  # void

    def update(self, world: SemanticMap, touched: IntArray) -> IntArray:
        _weigh_evidence(touched, *_stores(world), self._evidence, self.scores)
        return touched


class PublishedVision(Vision):
    """Label similarity times occupancy, smoothed over frames; space that is not mapped scores next to nothing."""

    def __init__(self, grid: Grid, similarities: Sequence[FloatArray]) -> None:
        ends = np.floor(np.array([grid.origin, grid.positions(grid.shape)]) / VOXEL_M)
        padded_voxels = np.prod(np.ceil((ends[1] - ends[0] + 32) / 16) * 16)
        super().__init__(grid, len(similarities), 1 / float(padded_voxels))
        self._likeness = np.ascontiguousarray(np.exp(np.array(similarities).T))
        self._scored = np.zeros(grid.valid.shape, bool)
        self._moving: IntArray = np.zeros(0, np.int64)

    def update(self, world: SemanticMap, touched: IntArray) -> IntArray:
        blocks = np.union1d(self._moving, touched)
        moved = np.zeros(len(blocks), bool)
        _smooth_scores(blocks, *_stores(world), self._likeness, self.scores, self._scored, moved)
        self._moving = blocks[moved]
        return self._moving
