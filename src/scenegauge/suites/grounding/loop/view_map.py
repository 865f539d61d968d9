"""What has been seen of each grid point, kept by the side from which it was seen.

Frames from one side are averaged, and only sides add up. So the map follows the views that a camera has had, and not
the number of frames that it took.
"""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.raster import lens_of
from scenegauge.suites.grounding.loop.grid import BLOCK, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.tsdf import (
    MAX_DEPTH_M,
    MIN_DEPTH_M,
    Lens,
    add_label,
    blocks_in_view,
    grow,
)

VOID = 0  # the label that says nothing
SIDES = 8
KEPT_LABELS = 3
# A side's tallies, in plain views: the most of one frame, and the sums of readings, labelled ones and rays that passed.
BEST, READ, LABELLED, PASSED = range(4)
SHARP = 255
# A plain view of a thing has this many pixels, or this share of a large image.
_PLAIN_VIEW_PX = 16
_PLAIN_VIEW_SHARE = 3e-4
_SHARP_PX = 1.5  # across a voxel, for it to be seen as empty beyond doubt
_CLEAR_M = 0.03
_PASSED_M = 0.07  # a ray that ends this far behind a voxel has passed through it
_PASSED_SHARE = 0.25  # a ray through a voxel's centre may miss a small thing in it
# A label is absent from a voxel below the first share of its pixels, and present from the second.
_STRAY_SHARE = 0.08
_PRESENT_SHARE = 0.25
_WEAR = 0.5  # of a label that finds no room, on the lightest that is kept
_REMEMBERED_FRAMES = 60  # of one side, so that a thing that is moved is noticed in the end
_MOST_PIXELS = 500_000  # a larger image is thinned
_MOST_DIGESTS = 100_000
_HALF_SIDE_SLOPE = math.tan(math.pi / SIDES)


@dataclass(frozen=True, slots=True, eq=False)
class LabelledDepth:
    """One frame. NaN and zero depth are holes."""

    camera: Camera
    world_from_camera: Pose
    depth_m: FloatArray  # (H, W), along z
    labels: IntArray  # (H, W)


@kernel
def _side(x: float, y: float) -> int:
    """Which of the eight points of the compass a level direction is nearest to."""
    if abs(y) <= _HALF_SIDE_SLOPE * abs(x):
        return int(x < 0)
    if abs(x) <= _HALF_SIDE_SLOPE * abs(y):
        return 2 + int(y < 0)
    return 4 + 2 * int(x < 0) + int(y < 0)


@kernel
def _backed_label(labels: IntArray, v: int, u: int) -> int:
    """A pixel's label if two of its four neighbours have it too, which a speck does not."""
    height, width = labels.shape
    label = labels[v, u]
    alike = int(labels[v, max(u - 1, 0)] == label) + int(labels[v, min(u + 1, width - 1)] == label)
    if alike < 2:
        alike += int(labels[abs(v - 1), u] == label) if height > 1 else 0
        alike += int(labels[v + 1, u] == label) if v + 1 < height else 0
    return int(label) if alike >= 2 else VOID


@kernel
def _gather_readings(
    grid_from_camera: FloatArray,
    shape: IntArray,
    lens: Lens,
    stride: int,
    depth_m: FloatArray,
    labels: IntArray,
    slot_of: IntArray,
    cells: IntArray,
    pixels: FloatArray,
    ids: IntArray,
    counts: FloatArray,
) -> int:
    """Give each cell that holds a reading a slot, from 1, with its pixels in all, labelled, and by label.

    It goes by pixels, since a ray through each voxel's centre would miss small things.
    """
    fx, fy, cx, cy = lens
    m = grid_from_camera
    blocks_y, blocks_z = (shape[1] + 7) >> 3, (shape[2] + 7) >> 3
    used = 1
    for v in range(0, depth_m.shape[0], stride):
        down = (v - cy) / fy
        x0, y0, z0 = m[0, 1] * down + m[0, 2], m[1, 1] * down + m[1, 2], m[2, 1] * down + m[2, 2]
        for u in range(0, depth_m.shape[1], stride):
            reading = depth_m[v, u]
            if not MIN_DEPTH_M <= reading <= MAX_DEPTH_M:
                continue
            right = (u - cx) * (1 / fx)
            x = (m[0, 0] * right + x0) * reading + m[0, 3]
            y = (m[1, 0] * right + y0) * reading + m[1, 3]
            z = (m[2, 0] * right + z0) * reading + m[2, 3]
            if not (0 <= x < shape[0] and 0 <= y < shape[1] and 0 <= z < shape[2]):
                continue
            i, j, k = int(x), int(y), int(z)
            block = ((i >> 3) * blocks_y + (j >> 3)) * blocks_z + (k >> 3)
            cell = block * BLOCK + ((i & 7) << 6) + ((j & 7) << 3) + (k & 7)
            slot = slot_of[cell]
            if slot == 0:
                slot = slot_of[cell] = used
                used += 1
                cells[slot] = cell
                pixels[slot, 0] = pixels[slot, 1] = 0
                for each in range(KEPT_LABELS):
                    counts[slot, each] = 0
            pixels[slot, 0] += 1
            label = _backed_label(labels, v, u)
            if label == VOID:
                continue
            pixels[slot, 1] += 1
            if label == ids[slot, 0] and counts[slot, 0] > 0:
                counts[slot, 0] += 1
            else:
                add_label(ids, counts, slot, label, 1.0, _WEAR)
    return used


@kernel
def _fade(tallies: FloatArray, presence: FloatArray, at: int) -> None:
    most = _REMEMBERED_FRAMES * tallies[at, BEST]
    total = tallies[at, READ] + tallies[at, PASSED]
    if total > most:
        for which in (READ, LABELLED, PASSED):
            tallies[at, which] *= most / total
        for k in range(KEPT_LABELS):
            presence[at, k] *= most / total


@kernel
def _tally_readings(
    rows: IntArray,
    from_eye: FloatArray,
    pixels: FloatArray,
    frame_ids: IntArray,
    counts: FloatArray,
    views_per_pixel: float,
    tallies: FloatArray,
    ids: IntArray,
    presence: FloatArray,
) -> None:
    for slot in range(len(rows)):
        at = rows[slot] * SIDES + _side(from_eye[slot, 0], from_eye[slot, 1])
        read = pixels[slot, 0] * views_per_pixel
        labelled = pixels[slot, 1] * views_per_pixel
        tallies[at, BEST] = max(tallies[at, BEST], read)
        tallies[at, READ] += read
        tallies[at, LABELLED] += labelled
        for k in range(KEPT_LABELS):
            if counts[slot, k] > _STRAY_SHARE * pixels[slot, 0]:
                share = counts[slot, k] / pixels[slot, 0]
                present = min(1.0, (share - _STRAY_SHARE) / (_PRESENT_SHARE - _STRAY_SHARE))
                add_label(ids, presence, at, frame_ids[slot, k], present * labelled, _WEAR)
        _fade(tallies, presence, at)


@kernel
def _clear_space(
    blocks: IntArray,
    corners: FloatArray,
    from_eye: FloatArray,
    steps: FloatArray,
    lens: Lens,
    depth_m: FloatArray,
    views_per_pixel: float,
    slot_of: IntArray,
    row_of: IntArray,
    clear_sides: IntArray,
    sharpness: IntArray,
    tallies: FloatArray,
    presence: FloatArray,
    changed: BoolArray,
) -> None:
    """`corners` are the blocks' first points and `steps` the three grid steps, in the camera's frame."""
    fx, fy, cx, cy = lens
    height, width = depth_m.shape
    for block in blocks:
        x0, y0, z0 = corners[block, 0], corners[block, 1], corners[block, 2]
        for column in range(SIDE * SIDE):
            i, j = column >> 3, column & 7
            x = x0 + i * steps[0, 0] + j * steps[1, 0]
            y = y0 + i * steps[0, 1] + j * steps[1, 1]
            z = z0 + i * steps[0, 2] + j * steps[1, 2]
            side = _side(from_eye[block, 0] + i * VOXEL_M, from_eye[block, 1] + j * VOXEL_M)
            for k in range(SIDE):
                cell = block * BLOCK + column * SIDE + k
                row = row_of[cell]
                is_known = row == 0 and sharpness[cell] == SHARP and clear_sides[cell] >> side & 1
                ahead_m = z + k * steps[2, 2]
                if is_known or ahead_m < MIN_DEPTH_M:
                    continue
                inverse = 1 / ahead_m
                u = fx * inverse * (x + k * steps[2, 0]) + cx + 0.5
                v = fy * inverse * (y + k * steps[2, 1]) + cy + 0.5
                if not (0 <= u < width and 0 <= v < height):
                    continue
                reading = depth_m[int(v), int(u)]
                if not ahead_m + _CLEAR_M < reading <= MAX_DEPTH_M:
                    continue
                across_px = fx * VOXEL_M * inverse
                changed[block] = True
                if row == 0:
                    sharp = int(SHARP * min(1.0, across_px / _SHARP_PX))
                    sharpness[cell] = max(sharpness[cell], sharp)
                    clear_sides[cell] |= 1 << side
                elif slot_of[cell] == 0 and reading > ahead_m + _PASSED_M:
                    at = row * SIDES + side
                    passed = _PASSED_SHARE * across_px * across_px * views_per_pixel
                    tallies[at, BEST] = max(tallies[at, BEST], passed)
                    tallies[at, PASSED] += passed
                    _fade(tallies, presence, at)


class ViewMap:
    """A cell that a reading has fallen in has a row, from 1, and SIDES rows in `tallies`, `ids` and `presence`."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        cells = grid.valid.size
        self.clear_sides = np.zeros(cells, np.uint8)  # a bit for each side
        self.sharpness = np.zeros(cells, np.uint8)  # of the best view of it as empty
        self.row_of = np.zeros(cells, np.int32)
        self.rows = 1
        self.cell_of = np.zeros(1, np.int64)
        self.tallies = np.zeros((SIDES, 4), np.float32)
        self.ids = np.zeros((SIDES, KEPT_LABELS), np.uint16)
        self.presence = np.zeros((SIDES, KEPT_LABELS), np.float32)
        self.mapped = np.zeros(len(grid.valid), bool)  # by block
        self._slot_of = np.zeros(cells, np.int32)
        self._corners_m = grid.positions(grid.block_starts)
        self._digests: set[int] = set()

    def _is_repeat(self, frame: LabelledDepth, depth_m: FloatArray, labels: IntArray) -> bool:
        """A frame that is handed in again would outvote the others from its side."""
        pose = frame.world_from_camera.matrix
        digest = hash((frame.camera, pose.tobytes(), depth_m[::3].tobytes(), labels.tobytes()))
        is_repeat = digest in self._digests
        if len(self._digests) >= _MOST_DIGESTS:
            self._digests.clear()
        self._digests.add(digest)
        return is_repeat

    def _rows_for(self, cells: IntArray) -> IntArray:
        new = cells[self.row_of[cells] == 0]
        rows = self.rows + np.arange(len(new))
        self.rows += len(new)
        grow(self.rows, self.cell_of)
        grow(self.rows * SIDES, self.tallies, self.ids, self.presence)
        self.row_of[new] = rows
        self.cell_of[rows] = new
        return np.asarray(self.row_of[cells])

    def _add_readings(
        self, frame: LabelledDepth, depth_m: FloatArray, labels: IntArray, views_per_pixel: float
    ) -> IntArray:
        """Returns the cells that hold them."""
        grid = self.grid
        pose = frame.world_from_camera
        stride = math.ceil(math.sqrt(depth_m.size / _MOST_PIXELS))
        most = depth_m[::stride, ::stride].size + 1
        cells = np.empty(most, np.int64)
        pixels = np.empty((most, 2), np.float32)
        ids = np.empty((most, KEPT_LABELS), np.uint16)
        counts = np.empty((most, KEPT_LABELS), np.float32)
        # Half a step more, so that rounding down gives the nearest point.
        shift = pose.translation - grid.origin + VOXEL_M / 2
        grid_from_camera = np.ascontiguousarray(np.column_stack([pose.rotation, shift]) / VOXEL_M)
        view = grid_from_camera, grid.shape, lens_of(frame.camera), stride, depth_m, labels
        used = slice(1, _gather_readings(*view, self._slot_of, cells, pixels, ids, counts))
        rows = self._rows_for(cells[used])
        from_eye = np.ascontiguousarray(
            grid.positions(grid.indices(cells[used])) - pose.translation
        )
        readings = pixels[used], ids[used], counts[used], views_per_pixel * stride**2
        _tally_readings(rows, from_eye, *readings, self.tallies, self.ids, self.presence)
        return cells[used]

    def integrate(self, frame: LabelledDepth) -> IntArray:
        """Add one frame, and return the blocks that it changed."""
        depth_m = np.require(frame.depth_m, np.float32, ("C", "W"))
        labels = np.require(frame.labels, np.uint16, ("C", "W"))
        if not depth_m.shape == labels.shape == (frame.camera.height, frame.camera.width):
            raise ValueError("depth and labels must have the camera's size")
        if self._is_repeat(frame, depth_m, labels):
            return np.zeros(0, np.int64)
        pose = frame.world_from_camera
        lens = lens_of(frame.camera)
        views_per_pixel = 1 / max(_PLAIN_VIEW_PX, _PLAIN_VIEW_SHARE * depth_m.size)
        cells = self._add_readings(frame, depth_m, labels, views_per_pixel)
        changed = np.zeros(len(self.mapped), bool)
        changed[cells // BLOCK] = True
        corners = np.ascontiguousarray(pose.inverse().apply(self._corners_m))
        steps = np.ascontiguousarray(pose.rotation * VOXEL_M)
        blocks = blocks_in_view(corners + steps.sum(axis=0) * (SIDE - 1) / 2, lens, depth_m)
        from_eye = np.ascontiguousarray(self._corners_m - pose.translation)
        view = blocks, corners, from_eye, steps, lens, depth_m, views_per_pixel
        stores = self.row_of, self.clear_sides, self.sharpness, self.tallies, self.presence
        _clear_space(*view, self._slot_of, *stores, changed)
        self._slot_of[cells] = 0
        self.mapped |= changed
        return np.flatnonzero(changed)

    def solid(self) -> BoolArray:
        """(X, Y, Z): where readings have fallen more than rays have passed."""
        tallies = self.tallies[SIDES : self.rows * SIDES]
        lead = (tallies[:, READ] - tallies[:, PASSED]).reshape(-1, SIDES) @ np.ones(SIDES, "f")
        blocked = np.zeros(self.grid.valid.shape, bool)
        blocked.reshape(-1)[self.cell_of[1 : self.rows][lead > 0]] = True
        return np.ascontiguousarray(self.grid.dense(blocked))
