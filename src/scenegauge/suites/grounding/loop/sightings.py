"""What a trajectory's depth says before any replay: whether it fits the scene, and which targets it reaches."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.core.sampling import evenly
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.geometry.poses import Pose
from scenegauge.suites.grounding.loop.tsdf import MAX_DEPTH_M

REACH_M = 0.025  # how near a depth reading must come to the surface
_MAX_PROBES = 4000
_FIT_M = 0.25
_OUTSIDE_M = 1.0


def _readings(trajectory: Trajectory) -> FloatArray:
    """(N, 3) world points from a few frames."""
    camera = trajectory.camera
    parts = []
    pixels = np.array(list(product(*(evenly(range(side), 16) for side in camera.size))))
    for frame in evenly(range(len(trajectory)), 24):
        depth_m = trajectory.depth_m(frame)[pixels[:, 1], pixels[:, 0]]
        valid = (depth_m > 0) & (depth_m <= MAX_DEPTH_M)
        parts.append(
            trajectory.world_from_camera[frame].apply(
                camera.unproject(pixels[valid], depth_m[valid])
            )
        )
    return np.concatenate(parts)


def check_fit(
    trajectory: Trajectory, turn_deg: float, bounds: FloatArray, cloud: FloatArray | None
) -> None:
    """Refuse a trajectory that was recorded in another frame than the scene's, and name the turn that would fit."""
    eyes = np.array([pose.translation for pose in trajectory.world_from_camera])
    readings = _readings(trajectory)
    if not len(readings):
        raise InputError(
            trajectory.folder / "depth", f"has no reading between 0 and {MAX_DEPTH_M:g} m"
        )
    tree = None
    if cloud is not None:
        tree = KDTree(cloud[:: max(1, len(cloud) // 400_000)])

    def fault(extra_deg: float) -> str | None:
        turn = Pose.from_yaw(math.radians(extra_deg))
        at = turn.apply(eyes)
        seen = turn.apply(readings)
        outside = [
            np.any((p < bounds[0] - _OUTSIDE_M) | (p > bounds[1] + _OUTSIDE_M), axis=1).mean()
            for p in (at, seen)
        ]
        if min(outside) > 0.5 or outside[1] > 0.75:
            return f"the trajectory lies outside the scene's cloud ({outside[0]:.0%} of its poses)"
        if (
            tree is not None
            and np.median(tree.query(seen, distance_upper_bound=2 * _FIT_M)[0]) > _FIT_M
        ):
            return f"the trajectory's depth lies off the scene's cloud, by more than {_FIT_M} m (median)"
        return None

    cause = fault(0)
    if cause:
        fitting = next(
            ((turn_deg + extra) % 360 for extra in (270, 90, 180) if not fault(extra)), None
        )
        cure = "poses must be world from camera, in metres"
        if fitting is not None:
            cure = f"it fits with turn_deg={fitting:g}"
        raise InputError(trajectory.folder, f"with turn_deg={turn_deg:g}, {cause}; {cure}")


def first_sightings(trajectory: Trajectory, surfaces: Sequence[FloatArray]) -> list[int | None]:
    """For each surface, the first frame whose depth reaches it. Every frame is read, so a bad one is found now."""
    probes = [surface[:: max(1, len(surface) // _MAX_PROBES)] for surface in surfaces]
    first: list[int | None] = [None] * len(surfaces)
    camera = trajectory.camera
    for frame, pose in enumerate(trajectory.world_from_camera):
        depth_m = trajectory.depth_m(frame)
        trajectory.labels(frame)
        for number in (number for number, seen in enumerate(first) if seen is None):
            points = pose.inverse().apply(probes[number])
            pixels = camera.project(points)
            inside = camera.contains(pixels)
            columns, rows = np.floor(pixels[inside] + 0.5).astype(int).T
            read_m = depth_m[rows, columns]
            if np.any(
                (read_m > 0)
                & (read_m <= MAX_DEPTH_M)
                & (np.abs(read_m - points[inside, 2]) <= REACH_M)
            ):
                first[number] = frame
    return first
