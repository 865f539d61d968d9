"""Where the cameras of a sequence stand."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.procedural.objects.conditions import DISTANCES, is_moved
from scenegauge.render.raster import rasterise

_FOCAL_PER_SIDE = 710 / 512  # as in the published sample


def square_camera(side: int) -> Camera:
    return Camera(
        side, side, side * _FOCAL_PER_SIDE, side * _FOCAL_PER_SIDE, (side - 1) / 2, (side - 1) / 2
    )


@dataclass(frozen=True, slots=True)
class Viewpoint:
    yaw_rad: float
    pitch_rad: float
    roll_rad: float
    distance: float

    def pose(self, target: FloatArray, further: float = 1.0) -> Pose:
        rotation = camera_pose(target, self.yaw_rad, self.pitch_rad, self.roll_rad).rotation
        return Pose(rotation, target - rotation[:, 2] * self.distance * further)


@dataclass(frozen=True, slots=True, eq=False)
class Framing:
    """Two viewpoints on the sphere that holds the objects, the second a clear change from the first."""

    target: FloatArray
    radius: float
    first: Viewpoint
    second: Viewpoint

    @staticmethod
    def drawn(rest: FloatArray, faces: IntArray, is_pile: bool, rng: Generator) -> "Framing":
        target = (rest.min(axis=0) + rest.max(axis=0)) / 2
        radius = float(np.linalg.norm(rest - target, axis=1).max())
        is_flat = np.ptp(rest[:, 2]) < 0.5 * np.ptp(rest[:, :2], axis=0).max()
        yaw = rng.uniform(0, 2 * np.pi)
        pitch = -rng.uniform(0.25, 0.55) - (0.35 if is_pile or is_flat else 0)
        trial = Viewpoint(yaw, pitch, 0, 4 * radius)
        cover = rasterise(rest, faces, square_camera(96), trial.pose(target)).hit.mean()
        wanted_cover = 0.33 if is_pile else 0.2
        # No nearer than where the objects still fit.
        distance = max(trial.distance * float(np.sqrt(cover / wanted_cover)), 2.9 * radius)
        turn = rng.choice([-1, 1]) * rng.uniform(0.35, 0.65)
        tilt = rng.uniform(-0.2, 0.1)
        second = Viewpoint(yaw + turn, pitch + tilt, rng.uniform(-0.15, 0.15), distance)
        return Framing(target, radius, Viewpoint(yaw, pitch, 0, distance), second)

    def pose(self, kind: str, scenario: int) -> Pose:
        """`world_from_camera` in one of a set's scenarios."""
        if kind == "scale":
            return self.first.pose(self.target, DISTANCES[scenario])
        if is_moved(scenario):
            return self.second.pose(self.target)
        return self.first.pose(self.target)
