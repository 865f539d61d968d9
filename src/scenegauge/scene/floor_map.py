"""A picture of a floor from above, tied to world coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import BoolArray, FloatArray, Image

PIXEL_M = 0.01


@dataclass(frozen=True, eq=False)
class FloorMap:
    """Columns run along +x and rows along +y, which is upside down from the file. A pixel is a centimetre."""

    pixels: Image  # (H, W, 3)
    offset_px: tuple[float, float]  # world x and y of pixel (0, 0), in pixels

    def to_pixels(self, xy_m: ArrayLike) -> FloatArray:
        """(..., 2) columns and rows of (..., 2) world positions."""
        return np.asarray(np.asarray(xy_m, float) / PIXEL_M - self.offset_px)

    def to_world(self, column_row: ArrayLike) -> FloatArray:
        """(..., 2) world positions of (..., 2) columns and rows."""
        return np.asarray(np.add(column_row, self.offset_px) * PIXEL_M)

    def holds(self, xy_m: ArrayLike) -> BoolArray:
        """Whether (..., 2) world positions lie on the map."""
        pixel = self.to_pixels(xy_m)
        return np.asarray(((pixel >= 0) & (pixel < self.pixels.shape[1::-1])).all(axis=-1))

    def shades(self, xy_m: ArrayLike) -> FloatArray:
        """The sum of the channels at (..., 2) world positions. Beyond the map it is that of the edge."""
        last = np.array(self.pixels.shape[1::-1]) - 1
        pixel = np.clip(self.to_pixels(xy_m), 0, last).astype(int)
        return np.asarray(self.pixels[pixel[..., 1], pixel[..., 0]].sum(axis=-1, dtype=np.float32))

    @cached_property
    def _least_change(self) -> float:
        return 0.5 * int(self.pixels[::4, ::4].max())

    def differs(self, xy_m: ArrayLike, shade: ArrayLike) -> BoolArray:
        """Where the map is clearly of another shade, whatever its colours mean."""
        return np.asarray(np.abs(np.subtract(self.shades(xy_m), shade)) > self._least_change)

    def crop(self, xy_m: ArrayLike, reach_m: float = 3.5) -> FloatArray:
        """(3, 2w, 2w) float32 with the person at row and column w = reach_m / 0.01.

        Values are divided by the map's maximum, and are zero beyond its edges.
        """
        if not 0 < reach_m <= 50:
            raise ValueError(f"reach_m must be above 0 and at most 50, not {reach_m}")
        reach = max(1, round(reach_m / PIXEL_M))
        left, top = (int(value) - reach for value in np.floor(self.to_pixels(xy_m) + 1e-6))
        part = self.pixels[
            max(top, 0) : max(top + 2 * reach, 0), max(left, 0) : max(left + 2 * reach, 0)
        ]
        crop = np.zeros((3, 2 * reach, 2 * reach), np.float32)
        if part.size:
            row = max(-top, 0)
            column = max(-left, 0)
            channels = part.transpose(2, 0, 1)
            crop[:, row : row + part.shape[0], column : column + part.shape[1]] = channels
        return crop / np.float32(max(int(self.pixels.max()), 1))
