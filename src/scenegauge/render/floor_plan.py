"""A room from above, for reports: footprints, names, paths and points."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.walkable import CELL_M, Floor

Rgb = tuple[int, int, int]
MUTED: Rgb = (150, 156, 165)
ACCENT: Rgb = (214, 84, 40)
_FONT, _TEXT_SCALE, _MARGIN_PX = cv2.FONT_HERSHEY_SIMPLEX, 0.42, 24


@dataclass(frozen=True, slots=True)
class PlanBox:
    box: OrientedBox
    label: str = ""
    color: Rgb = MUTED


@dataclass(frozen=True, slots=True)
class PlanPath:
    """Drawn from a dot to an arrowhead; a single position is a dot."""

    xy: FloatArray  # (N, 2)
    color: Rgb = ACCENT


class _Sheet:
    def __init__(self, points_xy: FloatArray, longest_px: int) -> None:
        self.low, size_m = points_xy.min(axis=0), np.maximum(np.ptp(points_xy, axis=0), 1.0)
        self.px_per_m = (longest_px - 2 * _MARGIN_PX) / float(size_m.max())
        width, height = np.round(size_m * self.px_per_m).astype(int) + 2 * _MARGIN_PX
        self.image: Image = np.full((height, width, 3), 255, np.uint8)
        self._labels: list[tuple[int, int, int, int]] = []

    def pixels(self, xy: FloatArray) -> IntArray:
        """y points up the page, so that left and right are as in the room."""
        offsets = (xy - self.low) * self.px_per_m + _MARGIN_PX
        return np.asarray(np.round(offsets * (1, -1) + (0, len(self.image))), np.int32)

    def floor(self, floor: Floor) -> None:
        x, y = self.pixels(floor.origin_xy)
        cell_px, size = CELL_M * self.px_per_m, self.image.shape[1::-1]
        grid = floor.inside.astype(np.uint8) + (floor.clearance_m > 0)
        kinds = cv2.warpAffine(grid, np.array([[cell_px, 0, x], [0, -cell_px, y]]), size, flags=cv2.INTER_NEAREST)
        self.image[:] = np.array([(255, 255, 255), (205, 208, 214), (243, 241, 235)], np.uint8)[kinds.astype(int)]

    def label(self, text: str, xy: FloatArray, color: Rgb) -> None:
        (width, height), _ = cv2.getTextSize(text, _FONT, _TEXT_SCALE, 1)
        x, y = self.pixels(xy).tolist()
        x = max(2, min(x - width // 2, self.image.shape[1] - width - 2))
        for shift in (0, 1, -1, 2, -2, 3, -3):  # the nearest line that no other name is on
            top = y - height // 2 + shift * (height + 4)
            if not any(x < r and left < x + width and top < b and t < top + height for left, t, r, b in self._labels):
                break
        self._labels.append((x, top - 2, x + width, top + height + 2))
        cv2.rectangle(self.image, (x - 1, top - 1), (x + width + 1, top + height + 3), (255, 255, 255), -1)
        cv2.putText(self.image, text, (x, top + height), _FONT, _TEXT_SCALE, [0.6 * c for c in color], 1, cv2.LINE_AA)


def draw_floor_plan(
    boxes: Sequence[PlanBox], paths: Sequence[PlanPath] = (), floor: Floor | None = None, longest_px: int = 640
) -> Image:
    """The plan, with a bar one metre long. Later boxes are drawn over earlier ones."""
    extent = [*(each.box.corners[:, :2] for each in boxes), *(path.xy for path in paths)]
    extent += [floor.positions(*np.nonzero(floor.inside))] if floor else []
    sheet = _Sheet(np.concatenate(extent or [np.zeros((1, 2))]), longest_px)
    if floor:
        sheet.floor(floor)
    for each in boxes:
        outline, tinted = sheet.pixels(shapely.get_coordinates(each.box.footprint)), sheet.image.copy()
        cv2.fillPoly(tinted, [outline], each.color)
        cv2.addWeighted(tinted, 0.25, sheet.image, 0.75, 0, dst=sheet.image)
        cv2.polylines(sheet.image, [outline], True, each.color, 1, cv2.LINE_AA)
    for each in (each for each in boxes if each.label):
        sheet.label(each.label, each.box.centre[:2], each.color)
    for path in paths:
        points = sheet.pixels(path.xy)
        cv2.polylines(sheet.image, [points], False, path.color, 2, cv2.LINE_AA)
        cv2.circle(sheet.image, points[0].tolist(), 5, path.color, -1, cv2.LINE_AA)
        if len(points) > 1 and (length_px := float(np.linalg.norm(points[-1] - points[-2]))):
            cv2.arrowedLine(
                sheet.image,
                points[-2].tolist(),
                points[-1].tolist(),
                path.color,
                2,
                cv2.LINE_AA,
                0,
                min(1.0, 12 / length_px),
            )
    bottom, right = len(sheet.image) - 8, _MARGIN_PX + round(sheet.px_per_m)
    cv2.line(sheet.image, (_MARGIN_PX, bottom), (right, bottom), (60, 60, 60), 2)
    cv2.putText(sheet.image, "1 m", (right + 6, bottom + 4), _FONT, _TEXT_SCALE, (60, 60, 60), 1, cv2.LINE_AA)
    return sheet.image
