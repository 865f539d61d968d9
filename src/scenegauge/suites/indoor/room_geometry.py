"""What a room's mesh or cloud says of its floor and its walls."""

from functools import cached_property

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.notices import warn
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.walkable import WalkableFloor, past_size_limit
from scenegauge.geometry.walls import WallPlan, as_tall_as_a_wall
from scenegauge.scans.vocabulary import head_word
from scenegauge.scene.room import Room, RoomObject

_MOST_STEPS = 50
_SETTLED_M = 0.005
_INSET_M = 0.1  # a box may poke through the wall that its object stands against


def nearest_point(box: OrientedBox, point: FloatArray) -> FloatArray:
    local = np.clip(box.to_local(point), -box.lengths / 2, box.lengths / 2)
    return np.asarray(box.centre + local @ box.axes)


def nearest_points(first: OrientedBox, second: OrientedBox) -> tuple[FloatArray, FloatArray]:
    """Going to and fro between two convex bodies ends at their nearest points."""
    start = first.centre
    for _ in range(_MOST_STEPS):
        end = nearest_point(second, start)
        earlier = start
        start = nearest_point(first, end)
        if np.abs(start - earlier).max() < _SETTLED_M:
            break
    return start, end


def _inset(box: OrientedBox, point: FloatArray) -> FloatArray:
    """The nearest point that is well within the box; for a thin box, in its middle."""
    core = OrientedBox(box.centre, np.maximum(box.lengths - 2 * _INSET_M, 0), box.axes)
    return nearest_point(core, point)


def _is_wall(category: str) -> bool:
    return head_word(category) == "wall"


class RoomGeometry:
    """The file is read once, and only if a task needs it. A room without one has no floor and no walls."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._walled_off: dict[tuple[int, int], bool] = {}

    @cached_property
    def _scan(self) -> tuple[WalkableFloor | None, FloatArray, IntArray]:
        from scenegauge.scans.floors import scan_floor
        from scenegauge.scans.rooms import load_geometry

        mesh = load_geometry(self._room)
        if mesh is None:
            return None, np.zeros((0, 3)), np.zeros(0, int)
        floor, points, instance_ids = scan_floor(mesh)
        if cause := past_size_limit(points):
            warn(f"{self._room.id}: {cause}, so it gets no routes, and its walls are not checked")
        return floor, points, instance_ids

    @property
    def floor(self) -> WalkableFloor | None:
        return self._scan[0]

    @property
    def surface(self) -> FloatArray:
        """(N, 3) points a few centimetres apart."""
        return self._scan[1]

    @cached_property
    def walls(self) -> WallPlan | None:
        floor, points, instance_ids = self._scan
        if floor is None:
            return None
        things = self._room.objects
        walls = [thing.instance_id for thing in things if _is_wall(thing.category)]
        if walls:
            return WallPlan(floor, points[np.isin(instance_ids, walls)])
        # Some datasets label only the furniture.
        is_labelled = np.isin(instance_ids, [thing.instance_id for thing in things])
        return WallPlan(floor, as_tall_as_a_wall(floor, points[~is_labelled]))

    def has_wall_between(self, first: RoomObject, second: RoomObject) -> bool:
        """Whether their distance is measured through a wall."""
        if self.walls is None:
            return False
        first, second = sorted((first, second), key=lambda thing: thing.instance_id)
        pair = first.instance_id, second.instance_id
        if pair not in self._walled_off:
            start, end = nearest_points(first.box, second.box)
            self._walled_off[pair] = self.walls.separates(
                _inset(first.box, start), _inset(second.box, end)
            )
        return self._walled_off[pair]

    def has_wall_before(self, thing: RoomObject, camera: FloatArray) -> bool:
        """The same, from a (3,) position."""
        if self.walls is None:
            return False
        return self.walls.separates(camera, _inset(thing.box, camera))
