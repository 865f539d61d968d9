"""Colour images as evidence where there is geometry: against its colours, or else its outlines."""

from abc import abstractmethod
from collections.abc import Mapping

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import rng_for
from scenegauge.scans.conventions import Conventions
from scenegauge.scans.fit.backdrop import Backdrop, Drawing
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.fit.views import placed_colors
from scenegauge.scans.reader import Capture

_LEAST_DRAWN = 0.15
_PALETTE = rng_for(0, "outlines").uniform(0, 1, (997, 3)).astype(np.float32)
_BACKGROUND_M = 5.0
_DEPTH_WEIGHT = 3.0
_SLANT_WEIGHT = 0.7
# The gradients at which an edge counts half.
_PHOTOGRAPHED_EDGE = 0.35
_DRAWN_EDGE = 1.5


def _detail(image: FloatArray) -> FloatArray:
    """Without the slow changes that light makes, and that fit many a wrong pose."""
    image = np.ascontiguousarray(image, np.float32)
    return np.subtract(cv2.GaussianBlur(image, (0, 0), 0.7), cv2.GaussianBlur(image, (0, 0), 4))


def _edges(image: FloatArray, half_at: float) -> FloatArray:
    """The direction and strength of edges, whichever side is brighter."""
    image = np.ascontiguousarray(image, np.float32)
    across = np.asarray(cv2.Sobel(image, -1, 1, 0), np.float32)
    down = np.asarray(cv2.Sobel(image, -1, 0, 1), np.float32)
    xx, yy, xy = ((a * b).sum(axis=2) for a, b in ((across, across), (down, down), (across, down)))
    strength = xx + yy
    return _detail(np.dstack([xx - yy, 2 * xy, strength]) / (strength + half_at**2)[..., None])


def _correlation(first: FloatArray, second: FloatArray) -> float:
    energy = float(np.square(first).sum() * np.square(second).sum())
    if energy < 1e-9:
        return 0.0
    return float((first * second).sum() / energy**0.5)


class _LikeDrawing(FitEvidence):
    """The mean correlation of frames with drawings of the geometry."""

    tells = Aspect.POSES | Aspect.COLORS | Aspect.WORLD

    def __init__(
        self, capture: Capture, colors: Mapping[int, FloatArray], backdrop: Backdrop
    ) -> None:
        self._capture = capture
        self._colors = colors
        self._backdrop = backdrop
        self.frames = len(colors)

    @abstractmethod
    def _compared(self, color: FloatArray, drawing: Drawing) -> tuple[FloatArray, FloatArray]: ...

    def fit(self, reading: Conventions) -> float | None:
        correlations = []
        for view in placed_colors(self._capture, self._colors, reading):
            drawing = self._backdrop.draw(view.camera, view.world_from_camera, reading)
            if drawing.hit.mean() > _LEAST_DRAWN:
                seen, drawn = self._compared(view.image, drawing)
                correlations.append(_correlation(seen[drawing.hit], drawn[drawing.hit]))
        if 2 * len(correlations) <= self.frames:
            return None
        return float(np.mean(correlations))


class ColorsOfGeometry(_LikeDrawing):
    name = "colors_of_geometry"
    claim = "the frames show the geometry's colours"
    poor = good = 0.35
    sure = 0.55
    lead = 0.25

    def _compared(self, color: FloatArray, drawing: Drawing) -> tuple[FloatArray, FloatArray]:
        drawn = self._backdrop.face_colors[drawing.triangle]
        drawn[~drawing.hit] = drawn[drawing.hit].mean(axis=0)
        return _detail(color), _detail(drawn)


class OutlinesOfGeometry(_LikeDrawing):
    """For geometry that has no colours, or those of its classes."""

    name = "outlines_of_geometry"
    claim = "the frames' edges are the geometry's outlines"
    good = 0.2
    sure = 0.28
    lead = 0.15
    # Right poses can fit badly: patterns have edges too, and white on white has none.
    poor = -1.0

    def _compared(self, color: FloatArray, drawing: Drawing) -> tuple[FloatArray, FloatArray]:
        instances = self._backdrop.face_instances[drawing.triangle]
        painted = _PALETTE[instances % len(_PALETTE)] * drawing.hit[..., None]
        slants = (
            _SLANT_WEIGHT * self._backdrop.face_slants[drawing.triangle] * drawing.hit[..., None]
        )
        depth = _DEPTH_WEIGHT * np.log(np.where(drawing.hit, drawing.depth_m, _BACKGROUND_M))
        return _edges(color, _PHOTOGRAPHED_EDGE), _edges(
            np.dstack([painted, slants, depth]), _DRAWN_EDGE
        )
