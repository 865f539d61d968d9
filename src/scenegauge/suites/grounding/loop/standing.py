"""Where a robot might stand, by its graph and by what it has seen, and how far it has to walk there."""

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.geometry.grids import cells_to_nearest_zero
from scenegauge.geometry.paths import PathPlanner
from scenegauge.geometry.surfaces import thin_out
from scenegauge.geometry.walkable import CELL_M, WalkableFloor
from scenegauge.scene.graph import Region, SceneGraph
from scenegauge.scene.walkthrough import BODY_RADIUS_M
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED, kind_of
from scenegauge.suites.grounding.loop.grid import VOXEL_M, Grid
from scenegauge.suites.grounding.places.zones import beyond_m, bottom_m

EYE_HEIGHT_M = 1.3
_STEP_M = 0.2  # lower things are stepped over
_HEAD_M = 1.6  # higher things are walked under
_STOP_EVERY_M = 0.6
_EDGE_STOP_EVERY_M = 0.3
_MOST_STOPS = 1500
_SAME_STOREY_M = 1.0


def walk_planner(floor: WalkableFloor) -> PathPlanner:
    """One whose costs are plain metres."""
    return PathPlanner(floor, BODY_RADIUS_M, comfort_m=0)


def spaced_stops(planner: PathPlanner) -> IntArray:
    """Indices of positions all over the floor, and closer along its edge, from where things are reached."""
    edge = np.flatnonzero(planner.clearance_m < BODY_RADIUS_M + CELL_M)
    stops = thin_out(planner.positions, _STOP_EVERY_M, _MOST_STOPS)
    if not len(edge):
        return stops
    return np.union1d(
        stops, edge[thin_out(planner.positions[edge], _EDGE_STOP_EVERY_M, _MOST_STOPS)]
    )


def _floor_m(graph: SceneGraph, eye: FloatArray | None) -> float:
    """Of the room that the camera is in, or of the lowest. A room drawn round its objects may not reach its floor."""
    rooms = [region for region in graph.regions if not region.fitted]
    if eye is None or not rooms:
        return min(map(bottom_m, rooms or graph.regions))
    return bottom_m(min(rooms, key=lambda room: float(beyond_m(room, eye).max())))


def _obstacles(graph: SceneGraph, grid: Grid, solid: BoolArray, floor_m: float) -> np.ndarray:
    """Rows along y, `CELL_M` apart. The box of a wall may span its doorways, so walls count once they are seen."""
    heights_m = grid.origin[2] + np.arange(grid.shape[2]) * VOXEL_M - floor_m
    seen = solid[:, :, (heights_m > _STEP_M) & (heights_m < _HEAD_M)].any(axis=2)
    scale = round(VOXEL_M / CELL_M)
    blocked = np.kron(seen.T, np.ones((scale, scale), np.uint8)).astype(np.uint8, order="C")
    for thing in graph.objects:
        is_in_the_way = _STEP_M - thing.size[2] < bottom_m(thing) - floor_m < _HEAD_M
        if is_in_the_way and kind_of(thing.label)[1] not in (*NEVER_MENTIONED, "door"):
            outline = (thing.corners()[:4, :2] - grid.origin[:2] + CELL_M / 2) / CELL_M
            cv2.fillPoly(blocked, [np.round(outline).astype(np.int32)], (1,))
    blocked[[0, -1]] = blocked[:, [0, -1]] = 1
    return blocked


def _own_floor(
    graph: SceneGraph, grid: Grid, solid: BoolArray, eye: FloatArray | None
) -> WalkableFloor:
    """Space that has not been seen is taken to be free. Only the part that the robot is on is kept."""
    floor_m = _floor_m(graph, eye)
    blocked = _obstacles(graph, grid, solid, floor_m)
    clearance_m = cells_to_nearest_zero(1 - blocked) * np.float32(CELL_M)
    floor = WalkableFloor(grid.origin[:2] - CELL_M / 2, floor_m, blocked == 0, clearance_m)
    rows, columns = np.nonzero(clearance_m >= BODY_RADIUS_M)
    if eye is not None and len(rows):
        nearest = np.square(floor.positions(rows, columns) - eye[:2]).sum(axis=1).argmin()
        is_free = (clearance_m >= BODY_RADIUS_M).astype(np.uint8)
        parts = cv2.connectedComponents(is_free, connectivity=4)[1]
        clearance_m[parts != parts[rows[nearest], columns[nearest]]] = 0
    return floor


def _is_indoors(rooms: list[Region], eyes: FloatArray) -> BoolArray:
    gaps_m = [beyond_m(room, eyes)[:, :2].max(axis=1) for room in rooms]
    return np.asarray(np.min(gaps_m, axis=0) <= -BODY_RADIUS_M)


def standing_places(
    graph: SceneGraph, grid: Grid, solid: BoolArray, eye: FloatArray | None
) -> tuple[FloatArray, FloatArray]:
    """(N, 3) positions for a camera that is now at `eye`, at its height, and the metres to walk to each."""
    floor = _own_floor(graph, grid, solid, eye)
    planner = walk_planner(floor)
    top = grid.positions(grid.shape - 1)
    height_m = float(np.clip(floor.height_m + EYE_HEIGHT_M, grid.origin[2], top[2]))
    if eye is not None:
        height_m = eye[2]
    if not len(planner.positions):
        middle = np.append((grid.origin + top)[:2] / 2, height_m)
        return np.array([middle if eye is None else eye]), np.zeros(1)
    stops = spaced_stops(planner)
    eyes = np.insert(planner.positions[stops], 2, height_m, axis=1)
    rooms = [r for r in graph.regions if abs(bottom_m(r) - floor.height_m) < _SAME_STOREY_M]
    if (
        rooms
        and not any(room.fitted for room in rooms)
        and (indoors := _is_indoors(rooms, eyes)).any()
    ):
        stops = stops[indoors]
        eyes = eyes[indoors]
    if eye is None:
        return eyes, np.zeros(len(eyes))
    walk_m = planner.costs_from(planner.nearest(eye[:2]))[stops]
    return np.concatenate([[eye], eyes]), np.append(0, walk_m)
