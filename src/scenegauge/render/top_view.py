"""A sheet on which the ground is drawn from above, in metres: x runs to the right and y up the page."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.render.label_rows import LabelRows
from scenegauge.render.palette import INK, WHITE, Rgb

MARGIN_PX = 24
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_TEXT_SCALE = 0.42
_LINE_PX = 14
_SUBPIXEL_BITS = 4
_FRINGE_PX = 6  # more than a smoothed edge reaches
_FAR_PX = 1e6  # a model's guess may be anywhere, but OpenCV takes 32-bit positions


class TopView:
    """Sized so that all of (N, 2) `points_xy` are on it. Points to draw may have a z, which is ignored."""

    def __init__(self, points_xy: FloatArray, longest_px: int, paper: Rgb = WHITE) -> None:
        low = points_xy.min(axis=0)
        high = points_xy.max(axis=0)
        size_m = np.maximum(high - low, 1.0)
        self.px_per_m = (longest_px - 2 * MARGIN_PX) / float(size_m.max())
        self.low = (low + high - size_m) / 2 - MARGIN_PX / self.px_per_m
        width, height = np.round(size_m * self.px_per_m).astype(int) + 2 * MARGIN_PX
        self.pixels: Image = np.tile(np.full((width, 3), paper, np.uint8), (height, 1, 1))
        self._labels = LabelRows()

    def at(self, points: ArrayLike) -> FloatArray:
        """(..., 2) pixel positions."""
        scaled = (np.asarray(points)[..., :2] - self.low) * self.px_per_m
        scaled[..., 1] = len(self.pixels) - 1 - scaled[..., 1]
        return np.asarray(np.minimum(np.maximum(scaled, -_FAR_PX), _FAR_PX))

    def ground(self) -> FloatArray:
        """(H, W, 2): where each pixel is."""
        rows, columns = np.indices(self.pixels.shape[:2])
        return np.asarray(
            np.stack([columns, len(self.pixels) - 1 - rows], axis=-1) / self.px_per_m + self.low
        )

    def _whole(self, point: ArrayLike) -> list[int]:
        return [round(value) for value in self.at(point).tolist()]

    def _fixed(self, points: ArrayLike) -> list[np.ndarray]:
        return [(self.at(points) * (1 << _SUBPIXEL_BITS)).round().astype(np.int32)]

    def line(self, points: ArrayLike, color: Rgb, width_px: int = 1, closed: bool = False) -> None:
        cv2.polylines(
            self.pixels, self._fixed(points), closed, color, width_px, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def arrow(self, start: ArrayLike, end: ArrayLike, color: Rgb, width_px: int = 2) -> None:
        length_px = float(np.linalg.norm(self.at(end) - self.at(start)))
        if length_px:
            head = min(1.0, 6 * width_px / length_px)
            cv2.arrowedLine(
                self.pixels,
                self._whole(start),
                self._whole(end),
                color,
                width_px,
                cv2.LINE_AA,
                0,
                head,
            )

    def fill(self, points: ArrayLike, color: Rgb, opacity: float = 1.0) -> None:
        self.fill_rings([points], color, opacity)

    def fill_rings(self, rings: Iterable[ArrayLike], color: Rgb, opacity: float = 1.0) -> None:
        """A ring that lies inside another is a hole."""
        fixed = [self._fixed(ring)[0] for ring in rings]
        if not any(map(len, fixed)):
            return
        # Only the part of the sheet that it touches is blended.
        x, y, width, height = cv2.boundingRect(np.concatenate(fixed) >> _SUBPIXEL_BITS)
        left = max(0, x - _FRINGE_PX)
        top = max(0, y - _FRINGE_PX)
        right = max(0, x + width + _FRINGE_PX)
        bottom = max(0, y + height + _FRINGE_PX)
        part = self.pixels[top:bottom, left:right]
        if part.size:
            corner = np.array([left, top], np.int32) << _SUBPIXEL_BITS
            moved = [ring - corner for ring in fixed]
            filled = cv2.fillPoly(part.copy(), moved, color, cv2.LINE_AA, _SUBPIXEL_BITS)
            part[:] = cv2.addWeighted(filled, opacity, part, 1 - opacity, 0)

    def circle(self, centre: ArrayLike, radius_m: float, color: Rgb) -> None:
        cv2.circle(
            self.pixels, self._whole(centre), round(radius_m * self.px_per_m), color, 1, cv2.LINE_AA
        )

    def dot(self, point: ArrayLike, color: Rgb) -> None:
        cv2.circle(self.pixels, self._whole(point), 5, color, cv2.FILLED, cv2.LINE_AA)

    def cross(self, point: ArrayLike, color: Rgb, upright: bool = False) -> None:
        if upright:
            shape = cv2.MARKER_CROSS
        else:
            shape = cv2.MARKER_TILTED_CROSS
        cv2.drawMarker(self.pixels, self._whole(point), WHITE, shape, 13, 4, cv2.LINE_AA)
        cv2.drawMarker(self.pixels, self._whole(point), color, shape, 11, 2, cv2.LINE_AA)

    def has_room_for(self, text: str, point: ArrayLike) -> bool:
        """Whether `write` could put it right on the point."""
        half_px = cv2.getTextSize(text, _FONT, _TEXT_SCALE, 1)[0][0] / 2 + 2
        x, y = self.at(point)
        return self._labels.is_clear(x - half_px, x + half_px, y, _LINE_PX)

    def write(self, text: str, point: ArrayLike, color: Rgb = INK, lift_px: int = 0) -> None:
        """Centred on a point, or on the nearest line that is clear of earlier text."""
        text = text.encode("ascii", "replace").decode()[:40]
        (rows, columns) = self.pixels.shape[:2]
        width = cv2.getTextSize(text, _FONT, _TEXT_SCALE, 1)[0][0]
        (x, wanted) = self.at(point) - (0, lift_px)
        left = float(max(2, min(x - width / 2, columns - width - 2)))
        lines = range(_LINE_PX // 2, rows - _LINE_PX // 2)
        y = self._labels.take(left, left + width, wanted, lines, _LINE_PX)
        plate = self.pixels[
            y - _LINE_PX // 2 : y + _LINE_PX // 2, round(left) - 1 : round(left) + width + 1
        ]
        plate += (255 - plate) // 4 * 3
        cv2.putText(
            self.pixels, text, (round(left), y + 4), _FONT, _TEXT_SCALE, color, 1, cv2.LINE_AA
        )

    def shade(self, density: FloatArray, color: Rgb) -> None:
        """Tint a new `pixels` by an (H, W) density. The square root keeps weaker modes visible."""
        strength = (0.85 * np.sqrt(density / max(float(density.max()), 1e-30))).astype(np.float32)
        tint = np.empty_like(self.pixels)
        cv2.rectangle(tint, (0, 0), tint.shape[1::-1], color, cv2.FILLED)
        self.pixels = np.asarray(
            cv2.blendLinear(self.pixels, tint, 1 - strength, strength), np.uint8
        )

    def scale_bar(self) -> None:
        """One metre, in the lower margin."""
        bottom = len(self.pixels) - 8
        right = MARGIN_PX + round(self.px_per_m)
        cv2.line(self.pixels, (MARGIN_PX, bottom), (right, bottom), INK, 2)
        cv2.putText(
            self.pixels, "1 m", (right + 6, bottom + 4), _FONT, _TEXT_SCALE, INK, 1, cv2.LINE_AA
        )
