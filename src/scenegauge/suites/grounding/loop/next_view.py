"""Where to look next: the view that shows the most belief better than any before it, for the least walk."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, looking_at
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.loop.belief import Belief
from scenegauge.suites.grounding.loop.grid import VOXEL_M, Grid
from scenegauge.suites.grounding.places.zones import beyond_m

# Over the floor: a thing is inspected from the first, only seen from the second, and not made out from the third.
_CLOSE_M = 0.8
_AFAR_M = 1.4
_SIGHT_M = 5.0
# What a view of a point is worth: from afar, at most; of the outside of what hides it; and into another room.
_FROM_AFAR = 0.5
_HIDDEN = 0.15
_THROUGH_A_DOOR = 0.3
_HIDDEN_BY_M = 0.5
_SURFACE_M = 0.17  # a ray that is stopped this near to a point has reached it
_RAY_STEP_M = 0.07
_OUTDOORS = 0.01  # the share that counts of belief that lies in no room
_SECOND_LOOK = 0.1
_STOPPING_M = 1.0  # the walk that is as costly as a view
_SAMPLES = 400
_AIMS = 10
_MOST_PAST_VIEWS = 4000
_FRAMING = 0.9  # of the image, in which a point counts as shown
_USUAL_CAMERA = Camera.from_fov(640, 480, math.radians(70))
_SAME_POSE = 0.25  # metres, and entries of the rotation


@kernel
def _view_worths(
    eyes: FloatArray, points: FloatArray, wanted: BoolArray, solid: BoolArray
) -> FloatArray:
    """(E, P) from 0 to 1, for the wanted pairs. Positions are in voxels, and what is not mapped hides nothing."""
    worths = np.zeros((len(eyes), len(points)), np.float32)
    for eye, point in np.ndindex(len(eyes), len(points)):
        x, y, z = eyes[eye, 0], eyes[eye, 1], eyes[eye, 2]
        dx, dy, dz = points[point, 0] - x, points[point, 1] - y, points[point, 2] - z
        level_m = math.sqrt(dx * dx + dy * dy) * VOXEL_M
        if level_m >= _SIGHT_M or not wanted[eye, point]:
            continue
        closeness = min(1.0, max(0.0, (_AFAR_M - level_m) / (_AFAR_M - _CLOSE_M)))
        worth = _FROM_AFAR * (1 - (level_m / _SIGHT_M) ** 2) + (1 - _FROM_AFAR) * closeness
        length_m = math.sqrt(dx * dx + dy * dy + dz * dz) * VOXEL_M
        along_m = _SURFACE_M
        while along_m < length_m - _SURFACE_M:
            share = along_m / length_m
            i, j, k = (
                int(x + share * dx + 0.5),
                int(y + share * dy + 0.5),
                int(z + share * dz + 0.5),
            )
            is_mapped = (
                0 <= i < solid.shape[0] and 0 <= j < solid.shape[1] and 0 <= k < solid.shape[2]
            )
            if is_mapped and solid[i, j, k]:
                is_at_hand = share * level_m <= _CLOSE_M and length_m - along_m <= _HIDDEN_BY_M
                worth = _HIDDEN if is_at_hand else 0.0
                break
            along_m += _RAY_STEP_M
        worths[eye, point] = worth
    return worths


def _framed(camera: Camera, rotations: FloatArray, offsets: FloatArray) -> BoolArray:
    """(V, P): whether cameras with (V, 3, 3) rotations have points at (V or 1, P, 3) offsets in their image."""
    x, y, z = np.moveaxis(offsets @ rotations, -1, 0)
    across = np.abs(x) * camera.fx <= _FRAMING * camera.width / 2 * z
    return np.asarray(across & (np.abs(y) * camera.fy <= _FRAMING * camera.height / 2 * z))


@dataclass(slots=True)
class _PastView:
    pose: Pose
    frames: int = 1


class ViewChooser:
    """It remembers where the camera has been, so that a look-alike or a hidden place holds a robot only once."""

    def __init__(self, graph: SceneGraph, grid: Grid) -> None:
        self.grid = grid
        self.last_pose: Pose | None = None
        self._camera = _USUAL_CAMERA
        # A room that is drawn round its objects says nothing of where the walls are.
        self._rooms = () if any(room.fitted for room in graph.regions) else graph.regions
        self._visits: dict[bytes, _PastView] = {}

    def remember(self, camera: Camera, pose: Pose) -> None:
        self.last_pose = pose
        self._camera = camera
        key = np.round(pose.matrix / _SAME_POSE).astype(np.int64).tobytes()
        visit = self._visits.setdefault(key, _PastView(pose, 0))
        visit.pose = pose
        visit.frames += 1
        if len(self._visits) > _MOST_PAST_VIEWS:
            del self._visits[next(iter(self._visits))]

    def _rooms_of(self, points: FloatArray) -> IntArray:
        """The nearest to each point."""
        gaps_m = [beyond_m(room, points).max(axis=-1) for room in self._rooms]
        return np.asarray(np.argmin(gaps_m, axis=0))

    @cached_property
    def _indoors(self) -> BoolArray:
        """(B, BLOCK)."""
        grid = self.grid
        dense = np.full(tuple(grid.shape), not self._rooms)
        for room in self._rooms:
            around = grid.within(*room.bounds())
            inside = beyond_m(room, grid.positions(around)).max(axis=-1) <= 0
            dense[tuple(around[inside].T)] = True
        return grid.blocked(dense)

    def _samples(self, belief: Belief, solid: BoolArray) -> tuple[IntArray, FloatArray]:
        """(P, 3) indices and their masses. Half are drawn by the root of the belief, to reach its lesser places."""
        counts = self._indoors | self.grid.blocked(solid)
        masses = (belief.everywhere() * np.where(counts, 1, np.float32(_OUTDOORS))).ravel()
        roots = np.sqrt(masses)
        chances = masses / masses.sum() + roots / roots.sum()
        ends = np.cumsum(chances, dtype=np.float64)
        drawn = np.searchsorted(ends, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * ends[-1])
        cells, repeats = np.unique(drawn, return_counts=True)
        return self.grid.indices(cells), repeats * masses[cells] / chances[cells]

    def _worths(
        self, eyes: FloatArray, indices: IntArray, wanted: BoolArray, solid: BoolArray
    ) -> FloatArray:
        in_voxels = np.ascontiguousarray((eyes - self.grid.origin) / VOXEL_M)
        return _view_worths(in_voxels, np.ascontiguousarray(indices, np.float64), wanted, solid)

    def _shown_before(self, indices: IntArray, solid: BoolArray) -> tuple[FloatArray, FloatArray]:
        """For each point, the worth of its best view so far, and the frames that have shown it."""
        visits = list(self._visits.values())
        if not visits:
            return np.zeros(len(indices)), np.zeros(len(indices))
        eyes = np.array([visit.pose.translation for visit in visits])
        rotations = np.array([visit.pose.rotation for visit in visits])
        framed = _framed(self._camera, rotations, self.grid.positions(indices) - eyes[:, None])
        worths = self._worths(eyes, indices, np.ascontiguousarray(framed), solid)
        return worths.max(axis=0), np.array([visit.frames for visit in visits]) @ (worths > 0)

    def _aimed(self, eye: FloatArray, points: FloatArray, gains: FloatArray) -> Pose:
        """At the middle of the most gain that one image holds."""
        offsets = points - eye
        directions = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-9)
        tried = np.argsort(-gains, kind="stable")[:_AIMS]
        poses = [looking_at(eye, points[row]) for row in tried]
        framed = _framed(self._camera, np.array([pose.rotation for pose in poses]), offsets[None])
        best = int(np.argmax(framed @ gains))
        held = gains * framed[best]
        centred = looking_at(eye, eye + held @ directions)
        if (
            _framed(self._camera, centred.rotation[None], offsets[None])[0] @ gains
            >= held.sum()
            > 0
        ):
            return centred
        return poses[best]

    def choose(
        self, belief: Belief, solid: BoolArray, eyes: FloatArray, walk_m: FloatArray
    ) -> Pose:
        """Among (N, 3) camera positions, each so many metres away."""
        indices, masses = self._samples(belief, solid)
        points = self.grid.positions(indices)
        worths = self._worths(eyes, indices, np.ones((len(eyes), len(points)), bool), solid)
        best, frames = self._shown_before(indices, solid)
        gains = np.maximum(worths - best, 0) + worths * _SECOND_LOOK ** (
            1 + np.minimum(frames, 200)
        )
        gains *= masses
        if len(self._rooms) > 1:
            gains[self._rooms_of(eyes)[:, None] != self._rooms_of(points)] *= _THROUGH_A_DOOR
        merits = gains.sum(axis=1) / (walk_m + _STOPPING_M)
        if not merits.any():
            # None of the places shows any of it, so go as near as they allow.
            likeliest = points[masses.argmax()]
            return looking_at(eyes[np.linalg.norm(eyes - likeliest, axis=1).argmin()], likeliest)
        chosen = int(merits.argmax())
        return self._aimed(eyes[chosen], points, gains[chosen])
