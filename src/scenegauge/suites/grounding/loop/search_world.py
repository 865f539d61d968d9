"""The scene in which a robot searches: what it would see from any pose, where it can walk, and when it has arrived."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.notices import warn
from scenegauge.formats.tables.npy import read_array, write_array
from scenegauge.formats.vla3d.episodes import SearchEpisode
from scenegauge.geometry.paths import PathPlanner
from scenegauge.geometry.poses import Pose, looking_at
from scenegauge.geometry.surfaces import thin_out
from scenegauge.geometry.walkable import WalkableFloor
from scenegauge.render.raster import Raster, rasterise
from scenegauge.render.surfels import drawable
from scenegauge.scans.floors import scan_floor
from scenegauge.scene.graph import SceneGraph, vector
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh
from scenegauge.scene.walkthrough import why_no_walk
from scenegauge.suites.grounding.loop.episodes import target_surface
from scenegauge.suites.grounding.loop.recording import prepared, vertex_classes, walk_camera
from scenegauge.suites.grounding.loop.records import SearchStart
from scenegauge.suites.grounding.loop.standing import EYE_HEIGHT_M, spaced_stops, walk_planner

CAMERA = walk_camera(160)
FOUND_WITHIN_M = 1.0  # over the floor
_FOUND_PX = 4
_LEAST_START_M = 3.0
_START_SHARE = 1 / 3  # of the limit, at most
_TRIED_EVERY_M = 0.15
_ARRAYS = ("vertices", "faces", "instances", "classes", "floor_origin", "clearance")


class SearchWorld:
    """`classes` has a label for each vertex of the mesh."""

    def __init__(self, mesh: LabelledMesh, classes: IntArray, floor: WalkableFloor) -> None:
        self.mesh = mesh
        self.classes = classes
        self.floor = floor

    @classmethod
    def of(cls, geometry: LabelledMesh, graph: SceneGraph) -> "SearchWorld | None":
        geometry = prepared(geometry, graph)
        floor, points, _ = scan_floor(geometry)
        if floor is None or not len(walk_planner(floor).positions):
            warn(f"{graph.id}: {why_no_walk(points)}, so it has no active search")
            return None
        drawn = drawable(geometry)
        # As it will be read back.
        vertices = drawn.vertices.astype(np.float32).astype(np.float64)
        mesh = LabelledMesh(vertices, drawn.faces.astype(np.int32), drawn.instance_ids)
        return cls(mesh, vertex_classes(drawn, graph), floor)

    def write(self, folder: Path) -> None:
        arrays: tuple[NDArray[np.generic], ...] = (
            self.mesh.vertices.astype(np.float32),
            self.mesh.faces,
            self.mesh.instance_ids.astype(np.int32),
            self.classes.astype(np.uint8),
            np.append(self.floor.origin_xy, self.floor.height_m),
            self.floor.clearance_m,
        )
        for name, array in zip(_ARRAYS, arrays, strict=True):
            write_array(folder / f"{name}.npy", array)

    @classmethod
    def read(cls, folder: Path) -> "SearchWorld":
        arrays = [read_array(folder / f"{name}.npy").copy() for name in _ARRAYS]
        vertices, faces, instances, classes, origin, clearance_m = arrays
        floor = WalkableFloor(origin[:2], float(origin[2]), clearance_m > 0, clearance_m)
        mesh = LabelledMesh(vertices.astype(np.float64), faces, instances)
        return cls(mesh, classes.astype(np.int32), floor)

    @cached_property
    def stops(self) -> IntArray:
        """The places, among a planner's positions, that a robot is offered."""
        return spaced_stops(walk_planner(self.floor))

    def eyes(self, positions_xy: FloatArray) -> FloatArray:
        return np.asarray(np.insert(positions_xy, 2, self.floor.height_m + EYE_HEIGHT_M, axis=-1))

    def raster(self, pose: Pose) -> Raster:
        return rasterise(self.mesh.vertices, self.mesh.faces, CAMERA, pose)

    def shows(self, raster: Raster, pose: Pose, goal_ids: Sequence[int]) -> bool:
        """Whether a view has the goal in it, within reach."""
        instances = raster.vertex_labels(self.mesh.instance_ids, NO_INSTANCE)
        rows, columns = np.nonzero(np.isin(instances, goal_ids))
        points = CAMERA.unproject(np.column_stack([columns, rows]), raster.depth_m[rows, columns])
        gaps_m = np.linalg.norm((points @ pose.rotation.T)[:, :2], axis=1)
        return bool(len(gaps_m) >= _FOUND_PX and gaps_m.min() <= FOUND_WITHIN_M)


class _Goal:
    def __init__(self, world: SearchWorld, planner: PathPlanner, ids: list[int]) -> None:
        self.world = world
        self.planner = planner
        self.ids = ids
        self.surface = np.concatenate([target_surface(world.mesh, key) for key in ids])

    def first_finding(self, walk_m: FloatArray) -> int | None:
        """Of the positions from which it is found, the one with the least walk."""
        if not len(self.surface):
            return None
        positions = self.planner.positions
        tree = KDTree(self.surface[:, :2])
        gaps_m = tree.query(positions, distance_upper_bound=FOUND_WITHIN_M)[0]
        near = np.flatnonzero(np.isfinite(gaps_m + walk_m))
        if not len(near):
            return None
        near = near[np.argsort(walk_m[near], kind="stable")]
        for stop in near[thin_out(positions[near], _TRIED_EVERY_M, len(near))].tolist():
            eye = self.world.eyes(positions[stop])
            nearest = self.surface[np.linalg.norm(self.surface - eye, axis=1).argmin()]
            pose = looking_at(eye, nearest)
            if self.world.shows(self.world.raster(pose), pose, self.ids):
                return int(stop)
        return None


def choose_start(
    world: SearchWorld,
    episode: SearchEpisode,
    holders: list[int],
    limit_m: float,
    rng: np.random.Generator,
) -> SearchStart | None:
    """A few metres away, where the floor allows. None if the target is found from no stop, or only past the limit.

    A target that is shut in one of `holders` is found with that.
    """
    planner = walk_planner(world.floor)
    goal = _Goal(world, planner, [episode.target_object_id, *holders])
    gaps_m = np.full(len(planner.positions), np.inf)
    gaps_m[world.stops] = np.linalg.norm(
        planner.positions[world.stops] - episode.target_xyz[:2], axis=1
    )
    beside = goal.first_finding(gaps_m)
    if beside is None:
        return None
    away_m = planner.costs_from(beside)[world.stops]
    farthest_m = away_m[away_m <= max(_START_SHARE * limit_m, away_m.min())].max()
    fitting = (min(_LEAST_START_M, farthest_m) <= away_m) & (away_m <= farthest_m)
    start = int(rng.choice(world.stops[fitting]))
    walk_m = planner.costs_from(start)
    end = goal.first_finding(walk_m)
    shortest_m = float(walk_m[beside])
    if end is not None:
        shortest_m = min(shortest_m, float(walk_m[end]))
    if shortest_m > limit_m:
        return None
    return SearchStart(
        position=vector(world.eyes(planner.positions[start]).round(4)),
        yaw_rad=round(rng.uniform(-math.pi, math.pi), 4),
        shortest_m=round(shortest_m, 4),
        goal_ids=goal.ids,
    )
