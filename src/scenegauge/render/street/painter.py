"""Flat polygons painted in order with smooth edges: thin lines stay clean where a z-buffer would flicker."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

Rgb = tuple[int, int, int]
_SHIFT = 4  # bits of sub-pixel position
_MARGIN_PX = 8.0


class Rings:
    """Closed outlines of (K, 2) ground points or (K, 3) world points. With `holes`, an inner ring cuts an outer one."""

    def __init__(self, rings: Sequence[FloatArray], holes: bool = False) -> None:
        self.holes = holes
        if len(rings):
            points = np.concatenate(rings)
        else:
            points = np.zeros((0, 3))
        self.points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
        self.sizes = np.array([len(ring) for ring in rings], int)
        starts = np.cumsum(self.sizes) - self.sizes
        low, high = (
            side.reduceat(self.points, starts) if len(rings) else points
            for side in (np.minimum, np.maximum)
        )
        self.centres = (low + high) / 2
        self.radii = np.linalg.norm(high - low, axis=1) / 2

    def _in_view(self, camera: Camera, world_from_camera: Pose, reach_m: float) -> list[IntArray]:
        """The rings in sub-pixels, cut to the view. Those wholly beyond `reach_m` on the ground are left out."""
        planes = _view_planes(camera)
        offsets = self.centres - world_from_camera.translation
        near = np.hypot(offsets[:, 0], offsets[:, 1]) - self.radii < reach_m
        near &= (-self.radii < (offsets @ world_from_camera.rotation @ planes.T).T).all(axis=0)
        if not near.any():
            return []
        points = world_from_camera.inverse().apply(self.points.compress(near.repeat(self.sizes), 0))
        owner = np.flatnonzero(near).repeat(self.sizes[near])
        for plane in planes:
            side = points @ plane
            if (side >= 0).all():
                continue
            starts = np.flatnonzero(np.diff(owner, prepend=-1))
            following = np.arange(1, len(points) + 1)
            following[np.append(starts[1:], len(points)) - 1] = starts
            crosses = (side >= 0) != (side[following] >= 0)
            share = side / np.where(crosses, side - side[following], 1)
            keep = np.stack([side >= 0, crosses], axis=1)
            points = np.stack(
                [points, points + share[:, None] * (points[following] - points)], axis=1
            )[keep]
            owner = np.repeat(owner, keep.sum(axis=1))
        if not len(points):
            return []
        pixels = (np.nan_to_num(camera.project(points)) * (1 << _SHIFT)).astype(np.int32)
        bounds = np.flatnonzero(np.diff(owner, prepend=-1, append=-1)).tolist()
        return [pixels[start:end] for start, end in pairwise(bounds)]

    def paint(
        self,
        image: Image,
        camera: Camera,
        world_from_camera: Pose,
        color: Rgb,
        reach_m: float,
        smooth: bool = True,
    ) -> None:
        rings = self._in_view(camera, world_from_camera, reach_m)
        for group in [rings] if self.holes and rings else ([ring] for ring in rings):
            cv2.fillPoly(image, group, color, cv2.LINE_AA if smooth else cv2.LINE_8, _SHIFT)


@lru_cache(maxsize=8)
def _view_planes(camera: Camera) -> FloatArray:
    """Inward unit normals of the four sides of the view. Together they also cut off what is behind the camera."""
    left = (-_MARGIN_PX - camera.cx) / camera.fx
    right = (camera.width + _MARGIN_PX - camera.cx) / camera.fx
    top = (-_MARGIN_PX - camera.cy) / camera.fy
    bottom = (camera.height + _MARGIN_PX - camera.cy) / camera.fy
    planes = np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom]])
    return np.asarray(planes / np.linalg.norm(planes, axis=1, keepdims=True))
