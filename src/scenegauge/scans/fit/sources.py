"""The evidence that a scan has, each piece made only when it is wanted."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.scans.conventions import MILLIMETRES, Conventions
from scenegauge.scans.fit.backdrop import Backdrop, backdrop_of, backdrop_of_boxes
from scenegauge.scans.fit.colors import ColorsOfGeometry, OutlinesOfGeometry
from scenegauge.scans.fit.depth import DepthBetweenFrames, DepthOnBoxes, DepthOnGeometry
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.fit.matches import MatchesBetweenFrames
from scenegauge.scans.fit.views import small_colors, small_depths
from scenegauge.scans.reader import Capture, Scan


class EvidenceAtHand:
    """`indices` are the frames that may be looked at, and `image_px` the size to read them at."""

    def __init__(
        self,
        scan: Scan,
        capture: Capture,
        given: Conventions,
        indices: Sequence[int],
        image_px: int,
    ) -> None:
        self._scan = scan
        self._capture = capture
        self._unit_m = given.unit_m
        self._indices = indices
        self._image_px = image_px
        self.depths_m = small_depths(capture, indices)
        # The strongest for their cost come first.
        self.pieces: list[tuple[Aspect, Callable[[], FitEvidence | None]]] = [
            (DepthOnGeometry.tells, cache(self._depth_on_geometry)),
            (DepthBetweenFrames.tells, cache(self._depth_between_frames)),
            (ColorsOfGeometry.tells, cache(self._colors_of_geometry)),
            (OutlinesOfGeometry.tells, cache(self._outlines_of_geometry)),
            (MatchesBetweenFrames.tells, cache(self._matches_between_frames)),
            (DepthOnBoxes.tells, cache(self._depth_on_boxes)),
        ]

    @cached_property
    def _usual_stored_depth_m(self) -> float:
        some = np.concatenate([depth[depth > 0][::16] for depth in self.depths_m.values()])
        return float(np.median(some))

    def usual_depth_m(self, reading: Conventions) -> float:
        return self._usual_stored_depth_m * MILLIMETRES / reading.depth_scale

    @cached_property
    def _backdrop(self) -> Backdrop | None:
        mesh = self._scan.mesh
        if mesh is None or not len(mesh.vertices):
            return None
        backdrop = backdrop_of(mesh, self._unit_m)
        return backdrop if len(backdrop.faces) else None

    @cached_property
    def _colors(self) -> dict[int, FloatArray]:
        return small_colors(self._capture, self._indices, self._image_px)

    def _depth_on_geometry(self) -> FitEvidence | None:
        if self.depths_m and self._backdrop:
            return DepthOnGeometry(self._capture, self.depths_m, self._backdrop)
        return None

    def _depth_between_frames(self) -> FitEvidence | None:
        if self.depths_m:
            return DepthBetweenFrames(self._capture, self.depths_m)
        return None

    def _colors_of_geometry(self) -> FitEvidence | None:
        if self._backdrop and self._backdrop.has_colors and self._colors:
            return ColorsOfGeometry(self._capture, self._colors, self._backdrop)
        return None

    def _outlines_of_geometry(self) -> FitEvidence | None:
        if self._backdrop and self._colors:
            return OutlinesOfGeometry(self._capture, self._colors, self._backdrop)
        return None

    def _matches_between_frames(self) -> FitEvidence | None:
        return MatchesBetweenFrames(self._capture, self._indices, self._image_px)

    def _depth_on_boxes(self) -> FitEvidence | None:
        if self.depths_m and self._scan.objects and self._backdrop is None:
            boxes = backdrop_of_boxes(self._scan.objects, self._unit_m)
            return DepthOnBoxes(self._capture, self.depths_m, boxes)
        return None
