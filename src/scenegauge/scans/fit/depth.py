"""Measured depth as evidence: against the geometry, the annotated boxes, or the depth of other frames."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.sampling import evenly
from scenegauge.scans.conventions import Conventions
from scenegauge.scans.fit.backdrop import Backdrop
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.fit.views import DEPTH_PX, DRAWN_FRAMES, PlacedImage, placed_depths
from scenegauge.scans.reader import Capture

_SAME_SURFACE = 0.04  # of the distance, so that shrinking a scene does not make it agree
_COARSE_M = 0.02
_NEAR_A_BOX_M = 0.15
_LEAST_DRAWN = 0.15
_LEAST_TESTED = 0.05
_POINT_STEP_PX = 12


class _AgainstDrawing(FitEvidence):
    def __init__(
        self, capture: Capture, depths_m: Mapping[int, FloatArray], backdrop: Backdrop
    ) -> None:
        self._capture = capture
        self._backdrop = backdrop
        self._depths_m = {i: depths_m[i][1::3, 1::3] for i in evenly(list(depths_m), DRAWN_FRAMES)}
        self._measured = sum(np.count_nonzero(depth_m) for depth_m in self._depths_m.values())
        self.frames = len(self._depths_m)

    def _measured_and_drawn_m(self, reading: Conventions) -> FloatArray:
        """(2, N), of the pixels that have both."""
        pairs = [np.zeros((2, 0))]
        for view in placed_depths(self._capture, self._depths_m, reading):
            drawn_m = self._backdrop.draw(view.camera, view.world_from_camera, reading).depth_m
            both = (view.image > 0) & (drawn_m > 0)
            pairs.append(np.array([view.image[both], drawn_m[both]]))
        return np.concatenate(pairs, axis=1)


class DepthOnGeometry(_AgainstDrawing):
    """The share of pixels whose measured depth is that of the geometry."""

    name = "depth_on_geometry"
    claim = "measured depth lies on the geometry"
    tells = Aspect.POSES | Aspect.DEPTH | Aspect.WORLD
    poor = good = 0.6
    sure = 0.8
    lead = 0.2

    def fit(self, reading: Conventions) -> float | None:
        measured_m, drawn_m = self._measured_and_drawn_m(reading)
        if len(drawn_m) <= _LEAST_DRAWN * self._measured:
            return None
        return float(
            (np.abs(measured_m - drawn_m) <= _SAME_SURFACE * measured_m + _COARSE_M).mean()
        )


class DepthOnBoxes(_AgainstDrawing):
    """Of the pixels that show a box with nothing before it, the share that measure its face."""

    name = "depth_on_boxes"
    claim = "measured depth lies on the annotated boxes"
    tells = Aspect.WORLD
    good = 0.55
    sure = 0.55
    lead = 0.3
    poor = 0.2  # one sees through the boxes of tables and chairs

    def fit(self, reading: Conventions) -> float | None:
        measured_m, drawn_m = self._measured_and_drawn_m(reading)
        beyond_m = measured_m - drawn_m
        beyond_m = beyond_m[beyond_m > -_NEAR_A_BOX_M]
        if len(beyond_m) <= _LEAST_TESTED * self._measured:
            return None
        return float((beyond_m < _NEAR_A_BOX_M).mean())


def _some_points(view: PlacedImage) -> FloatArray:
    grid = np.s_[_POINT_STEP_PX // 2 : DEPTH_PX : _POINT_STEP_PX]
    rows, columns = np.mgrid[grid, grid].reshape(2, -1)
    depth_m = view.image[rows, columns]
    points = view.camera.unproject(np.column_stack([columns, rows]), depth_m)
    return view.world_from_camera.apply(points[depth_m > 0])


def _nearer_by(views: Sequence[PlacedImage], clouds: Sequence[FloatArray]) -> Iterator[FloatArray]:
    """For each view, by what share of its measured depth the other views' points lie before it."""
    owners = np.repeat(np.arange(len(views)), [len(cloud) for cloud in clouds])
    points_world = np.concatenate(clouds).T.copy()
    for number, view in enumerate(views):
        projection = view.camera.matrix @ view.world_from_camera.inverse().matrix[:3]
        x, y, z = projection[:, :3] @ points_world + projection[:, 3:]
        last = (DEPTH_PX - 1) * z
        inside = (x > 0) & (x < last) & (y > 0) & (y < last) & (owners != number)
        rows, columns = (np.array([y[inside], x[inside]]) / z[inside] + 0.5).astype(int)
        measured_m = view.image[rows, columns]
        yield 1 - z[inside][measured_m > 0] / measured_m[measured_m > 0]


class DepthBetweenFrames(FitEvidence):
    """Of the points that other frames could see, the share that they measured too."""

    name = "depth_between_frames"
    claim = "the frames measure the same surfaces"
    tells = Aspect.POSES | Aspect.DEPTH
    poor = good = 0.7
    sure = 0.82
    lead = 0.15

    def __init__(self, capture: Capture, depths_m: Mapping[int, FloatArray]) -> None:
        self._capture = capture
        self._depths_m = depths_m
        self.frames = len(depths_m)

    def fit(self, reading: Conventions) -> float | None:
        views = placed_depths(self._capture, self._depths_m, reading)
        if len(views) < max(2, self.frames / 2):
            return None
        clouds = [_some_points(view) for view in views]
        nearer_by = np.concatenate(list(_nearer_by(views, clouds)))
        # A point behind a surface says nothing; one before it is where the frame saw empty space.
        tested = nearer_by[nearer_by >= -_SAME_SURFACE]
        if len(tested) <= _LEAST_TESTED * sum(map(len, clouds)):
            return None
        return float((tested <= _SAME_SURFACE).mean())
