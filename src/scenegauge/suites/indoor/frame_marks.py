"""Evidence drawn on a frame: an object's name and id, its 2D box, or the edges that give its size."""

from dataclasses import dataclass

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.render.label_rows import LabelRows
from scenegauge.render.palette import INK, WHITE, Rgb
from scenegauge.scene.room import Frame, Sighting
from scenegauge.suites.indoor.box_edges import box_edges, edge_px

LONGEST_EDGE: Rgb = (255, 214, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LEAST_SIDE_PX = 560
_LEAST_LABELLED_PX = 110  # of a shorter side in a picture of 800; its label would hide the object


@dataclass(frozen=True, slots=True)
class _Edge:
    axis: int
    ends: list[list[int]]  # of the part that is in the picture
    shown_px: float
    distance_m: float


def in_cm(length_m: float) -> str:
    return f"{round(100 * float(length_m))} cm"


class FrameSketch:
    """`pixels` may have another size than the frame's camera. Few are enlarged, so that text can be read."""

    def __init__(self, pixels: Image, frame: Frame) -> None:
        factor = max(1, _LEAST_SIDE_PX / max(pixels.shape))
        self.pixels = np.asarray(cv2.resize(pixels, None, fx=factor, fy=factor), np.uint8)
        self._frame = frame
        height, width = self.pixels.shape[:2]
        self._scale = np.array([width, height]) / frame.camera.size
        self._size = max(width, height) / 800
        self._labels = LabelRows()

    def _stroke_px(self, weight: float) -> int:
        return max(1, round(weight * self._size))

    def _write(self, text: str, at: tuple[int, int], paper: Rgb, ink: Rgb = WHITE) -> None:
        """On a plate whose lower left corner is near `at`, inside the picture and clear of earlier plates."""
        text = text.encode("ascii", "replace").decode()
        size = 0.85 * self._size
        stroke_px = self._stroke_px(2)
        pad_px = self._stroke_px(6)
        (width, height), _ = cv2.getTextSize(text, _FONT, size, stroke_px)
        width += 2 * pad_px
        height += 2 * pad_px
        left = max(0, min(at[0], self.pixels.shape[1] - width))
        rows = range(height, len(self.pixels))
        bottom = self._labels.take(left, left + width, at[1], rows, height + 1)
        cv2.rectangle(self.pixels, (left, bottom - height), (left + width, bottom), paper, -1)
        origin = left + pad_px, bottom - pad_px
        cv2.putText(self.pixels, text, origin, _FONT, size, ink, stroke_px, cv2.LINE_AA)

    def _corners(self, sighting: Sighting) -> list[list[int]]:
        corners = self._scale * np.reshape(sighting.bbox_2d, (2, 2))
        return [[int(x), int(y)] for x, y in corners]

    def name(self, sighting: Sighting, text: str, color: Rgb) -> None:
        (left, top), _ = self._corners(sighting)
        self._write(text, (left, top), color)

    def outline(self, sighting: Sighting, color: Rgb) -> None:
        low, high = self._corners(sighting)
        cv2.rectangle(self.pixels, low, high, color, self._stroke_px(4))

    def _edge_in_view(self, axis: int, ends_world: FloatArray) -> _Edge | None:
        ends = self._frame.world_from_camera.inverse().apply(ends_world)
        ends_px = edge_px(ends, self._frame)
        if ends_px is None:
            return None
        start, end = (self._scale * ends_px).round().astype(int).tolist()
        height, width = self.pixels.shape[:2]
        is_inside, start, end = cv2.clipLine((0, 0, width, height), start, end)
        if not is_inside:
            return None
        shown_px = float(np.hypot(*np.subtract(end, start)))
        return _Edge(axis, [list(start), list(end)], shown_px, float(np.linalg.norm(ends.mean(0))))

    def measure(self, box: OrientedBox, color: Rgb) -> None:
        """The box, with the length of each side on its plainest edge, and the longest side in yellow."""
        edges = list(filter(None, (self._edge_in_view(*each) for each in box_edges(box))))
        for edge in edges:
            start, end = edge.ends
            cv2.line(self.pixels, start, end, color, self._stroke_px(2.5), cv2.LINE_AA)
        longest = int(box.lengths.argmax())
        for axis in np.argsort(-box.lengths, kind="stable").tolist():
            along = [edge for edge in edges if edge.axis == axis]
            if not along:
                continue
            plainest = max(along, key=lambda edge: edge.shown_px / edge.distance_m)
            start, end = plainest.ends
            middle = (start[0] + end[0]) // 2, (start[1] + end[1]) // 2
            if axis == longest:
                cv2.line(self.pixels, start, end, LONGEST_EDGE, self._stroke_px(6), cv2.LINE_AA)
                self._write(in_cm(box.lengths[axis]), middle, LONGEST_EDGE, INK)
            elif plainest.shown_px > _LEAST_LABELLED_PX * self._size:
                self._write(in_cm(box.lengths[axis]), middle, WHITE, INK)
