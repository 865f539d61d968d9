"""A semantic TSDF map: signed distance, observed free space and label weights, stored only where something was seen."""

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.raster import lens_of
from scenegauge.suites.grounding.loop.grid import BLOCK, BLOCK_RADIUS_M, SIDE, VOXEL_M, Grid

TRUNCATION_M = 0.3
MIN_DEPTH_M = 0.1
MAX_DEPTH_M = 10.0
MAX_LABELS = 15
DISTANCE, WEIGHT = range(2)  # planes of a block
_TILE_PX = 16
Lens = tuple[float, float, float, float]


@kernel
def blocks_in_view(centres: FloatArray, lens: Lens, depth_m: FloatArray) -> IntArray:
    """Blocks, given by their centres in the camera's frame, that some reading passes through or ends near."""
    fx, fy, cx, cy = lens
    height, width = depth_m.shape
    deepest = np.zeros((height // _TILE_PX + 1, width // _TILE_PX + 1), np.float32)
    for v in range(height):
        for u in range(width):
            if deepest[v // _TILE_PX, u // _TILE_PX] < depth_m[v, u] <= MAX_DEPTH_M:
                deepest[v // _TILE_PX, u // _TILE_PX] = depth_m[v, u]
    found, count, r = np.empty(len(centres), np.int64), 0, BLOCK_RADIUS_M
    for block in range(len(centres)):
        x, y, z = centres[block, 0], centres[block, 1], centres[block, 2]
        near, far = max(z - r, MIN_DEPTH_M), z + r
        if far < MIN_DEPTH_M or near > MAX_DEPTH_M + TRUNCATION_M:
            continue
        left, right = (
            fx * min((x - r) / near, (x - r) / far) + cx,
            fx * max((x + r) / near, (x + r) / far) + cx,
        )
        top, bottom = (
            fy * min((y - r) / near, (y - r) / far) + cy,
            fy * max((y + r) / near, (y + r) / far) + cy,
        )
        if right < -1 or left > width or bottom < -1 or top > height:
            continue
        reach = 0.0
        for row in range(
            int(max(top, 0.0)) // _TILE_PX, int(min(bottom + 1, height)) // _TILE_PX + 1
        ):
            for column in range(
                int(max(left, 0.0)) // _TILE_PX, int(min(right + 1, width)) // _TILE_PX + 1
            ):
                reach = max(reach, deepest[row, column])
        if reach > 0 and near <= reach + TRUNCATION_M:
            found[count] = block
            count += 1
    return found[:count]


@kernel
def add_label(
    ids: IntArray, weights: FloatArray, row: int, label: int, weight: float, wear: float
) -> None:
    """A row's labels fill from the front. Once it is full, a heavier one takes the place of the lightest.

    One that is no heavier takes `wear` times its weight from that, and so gets in if it keeps coming.
    """
    lightest = 0
    for k in range(ids.shape[1]):
        if weights[row, k] == 0 or ids[row, k] == label:
            ids[row, k] = label
            weights[row, k] += weight
            return
        if weights[row, k] < weights[row, lightest]:
            lightest = k
    if weights[row, lightest] < weight:
        ids[row, lightest], weights[row, lightest] = label, weight
    else:
        weights[row, lightest] -= wear * weight


@kernel
def _integrate(
    corners: FloatArray,
    steps: FloatArray,
    slots: IntArray,
    lens: Lens,
    depth_m: FloatArray,
    labels: IntArray,
    planes: FloatArray,
    label_rows: IntArray,
    label_ids: IntArray,
    label_weights: FloatArray,
    used_rows: int,
    touched: NDArray[np.bool_],
) -> int:
    """`corners` are the blocks' first voxels and `steps` the three voxel steps, in the camera's frame."""
    fx, fy, cx, cy = lens
    height, width = depth_m.shape
    for number in range(len(slots)):
        slot = slots[number]
        for cell in range(BLOCK):
            i, j, k = cell >> 6, (cell >> 3) & 7, cell & 7
            z = corners[number, 2] + i * steps[0, 2] + j * steps[1, 2] + k * steps[2, 2]
            if z < MIN_DEPTH_M:
                continue
            inverse = 1 / z
            u = (
                fx
                * inverse
                * (corners[number, 0] + i * steps[0, 0] + j * steps[1, 0] + k * steps[2, 0])
                + cx
                + 0.5
            )
            v = (
                fy
                * inverse
                * (corners[number, 1] + i * steps[0, 1] + j * steps[1, 1] + k * steps[2, 1])
                + cy
                + 0.5
            )
            if not (0 <= u < width and 0 <= v < height):
                continue
            reading = depth_m[int(v), int(u)]
            if not MIN_DEPTH_M <= reading <= MAX_DEPTH_M or reading - z < -TRUNCATION_M:
                continue
            # Rays through the voxel, over the square of its depth.
            weight = fx * fy * VOXEL_M**2 * inverse**4
            total = planes[slot, WEIGHT, cell] + weight
            change = min(reading - z, TRUNCATION_M) - planes[slot, DISTANCE, cell]
            planes[slot, DISTANCE, cell] += change * weight / total
            planes[slot, WEIGHT, cell] = total
            touched[number] = True
            if reading - z < TRUNCATION_M:
                if label_rows[slot, cell] == 0:
                    label_rows[slot, cell] = used_rows
                    used_rows += 1
                label = labels[int(v), int(u)]
                add_label(label_ids, label_weights, label_rows[slot, cell], label, weight, 0.0)
    return used_rows


def grow(rows: int, *arrays: np.ndarray) -> None:
    """In place, so that a large map is never held twice."""
    for array in (array for array in arrays if rows > len(array)):
        array.resize((rows + len(array) // 8, *array.shape[1:]), refcheck=False)


class SemanticMap:
    """`slot_of[block]` is a block's row in `planes` and `label_rows`; a voxel's label row is 0 if it has none."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.slot_of = np.full(len(grid.block_starts), -1, np.int64)
        self.planes = np.zeros((0, 2, BLOCK), np.float32)
        self.label_rows = np.zeros((0, BLOCK), np.int32)
        self.label_ids = np.zeros((1, MAX_LABELS), np.uint8)
        self.label_weights = np.zeros((1, MAX_LABELS), np.float32)
        self._used_slots = 0
        self._used_rows = 1
        self._corners_m = grid.first_voxel_m + grid.block_starts * VOXEL_M

    def integrate(
        self, camera: Camera, world_from_camera: Pose, depth_m: FloatArray, labels: IntArray
    ) -> IntArray:
        """Add one frame, and return the blocks that it changed. NaN and zero depth are holes."""
        if not depth_m.shape == labels.shape == (camera.height, camera.width):
            raise ValueError("depth and labels must have the camera's size")
        lens = lens_of(camera)
        depth_m = np.require(depth_m, np.float32, ("C", "W"))
        labels = np.require(labels, np.uint8, ("C", "W"))
        corners = np.ascontiguousarray(world_from_camera.inverse().apply(self._corners_m))
        steps = np.ascontiguousarray(world_from_camera.rotation * VOXEL_M)
        blocks = blocks_in_view(corners + steps.sum(axis=0) * (SIDE - 1) / 2, lens, depth_m)
        new = blocks[self.slot_of[blocks] < 0]
        self.slot_of[new] = self._used_slots + np.arange(len(new))
        self._used_slots += len(new)
        grow(self._used_slots, self.planes, self.label_rows)
        grow(self._used_rows + len(blocks) * BLOCK, self.label_ids, self.label_weights)
        touched = np.zeros(len(blocks), bool)
        stores = (self.planes, self.label_rows, self.label_ids, self.label_weights)
        self._used_rows = _integrate(
            corners[blocks],
            steps,
            self.slot_of[blocks],
            lens,
            depth_m,
            labels,
            *stores,
            self._used_rows,
            touched,
        )
        return blocks[touched]

    def plane(self, which: int) -> FloatArray:
        """(X, Y, Z) of DISTANCE or WEIGHT; 0 where nothing was seen."""
        blocked = np.zeros((len(self.slot_of), BLOCK), np.float32)
        mapped = self.slot_of >= 0
        blocked[mapped] = self.planes[self.slot_of[mapped], which]
        return self.grid.dense(blocked)

    def surface_points(self) -> FloatArray:
        """(N, 3): where the distance crosses zero between two trusted neighbours that are both near a surface."""
        distance_m = self.plane(DISTANCE)
        distance_m[(self.plane(WEIGHT) < 1) | (np.abs(distance_m) > 0.99 * TRUNCATION_M)] = np.nan
        points = []
        for axis, step in enumerate(np.eye(3)):
            here = np.delete(distance_m, -1, axis)
            there = np.delete(distance_m, 0, axis)
            crossing = here * there < 0
            share = here[crossing] / (here[crossing] - there[crossing])
            points.append(
                self.grid.first_voxel_m + (np.argwhere(crossing) + share[:, None] * step) * VOXEL_M
            )
        return np.concatenate(points)
