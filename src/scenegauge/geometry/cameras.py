"""The pinhole camera: x right, y down, z forward; pixel centres are whole numbers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import BoolArray, FloatArray


@dataclass(frozen=True, slots=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @staticmethod
    def from_fov(width: int, height: int, horizontal_fov_rad: float) -> "Camera":
        focal_px = width / 2 / math.tan(horizontal_fov_rad / 2)
        return Camera(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)

    @staticmethod
    def from_matrix(width: int, height: int, matrix: ArrayLike) -> "Camera":
        """From a 3x3 or 4x4 intrinsic matrix."""
        k = np.asarray(matrix, np.float64)
        return Camera(width, height, float(k[0, 0]), float(k[1, 1]), float(k[0, 2]), float(k[1, 2]))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.width, self.height

    @property
    def matrix(self) -> FloatArray:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def is_sound(self) -> bool:
        """Whether the size and focal lengths are above zero and every value is of a size that a camera could have."""
        sized = 0 < self.width <= 65536 and 0 < self.height <= 65536
        return (
            sized
            and 1e-2 < self.fx < 1e7
            and 1e-2 < self.fy < 1e7
            and abs(self.cx) + abs(self.cy) < 1e7
        )

    def project(self, points_camera: ArrayLike) -> FloatArray:
        """(..., 2) pixel positions of (..., 3) points; NaN for points that are not in front of the camera."""
        points = np.asarray(points_camera, np.float64)
        depth = np.where(points[..., 2:] > 0, points[..., 2:], np.nan)
        pixels: FloatArray = points[..., :2] / depth * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels

    def unproject(self, pixels: ArrayLike, depth_m: ArrayLike) -> FloatArray:
        """(..., 3) camera-frame points of (..., 2) pixel positions at the given z."""
        slopes = (np.asarray(pixels, np.float64) - (self.cx, self.cy)) / (self.fx, self.fy)
        rays = np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1)
        return rays * np.asarray(depth_m, np.float64)[..., None]

    def contains(self, pixels: FloatArray) -> BoolArray:
        """Which (..., 2) positions fall on the image."""
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= -0.5) & (x < self.width - 0.5) & (y >= -0.5) & (y < self.height - 0.5)

    def resized(self, width: int, height: int) -> "Camera":
        """Scaled as the scan datasets do it: focal lengths and principal point by the same factors."""
        sx, sy = width / self.width, height / self.height
        return Camera(width, height, self.fx * sx, self.fy * sy, self.cx * sx, self.cy * sy)

    def supersampled(self, factor: int) -> "Camera":
        """The camera whose `factor` x `factor` blocks of pixels are exactly this one's pixels."""
        shift = (factor - 1) / 2
        fx, fy, cx, cy = (value * factor for value in (self.fx, self.fy, self.cx, self.cy))
        return Camera(self.width * factor, self.height * factor, fx, fy, cx + shift, cy + shift)

    def turned_clockwise(self) -> "Camera":
        """The camera of the image after a quarter turn. Its axes are (-y, x, z) of this one's."""
        return Camera(self.height, self.width, self.fy, self.fx, self.height - 1 - self.cy, self.cx)
