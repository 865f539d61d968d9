"""Furnishing a room: groups go along the walls or in the open, clear of each other, leaving a way to each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.catalogue import GROUPS
from scenegauge.procedural.rooms.groups import Group
from scenegauge.procedural.rooms.pieces import Piece, moved_bounds, overlaps
from scenegauge.procedural.rooms.plans import FloorPlan, Space, Wall
from scenegauge.procedural.rooms.style import Style

_CELL_M = 0.05
_BODY = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))  # a passage of 0.65 m
_TRIES = 24


def _access_of(group: Group) -> FloatArray:
    """The space that must stay free for a person to use the group, in the group's own frame."""
    bounds = group.bounds
    if group.free_standing:
        return np.asarray(bounds + np.outer((-1, 1), (1, 1, 0)) * group.access_m)
    access = np.array(
        [(bounds[0, 0], bounds[1, 1], bounds[0, 2]), bounds[1] + (0, group.access_m, 0)]
    )
    if group.pieces[0].category == "window":  # what stands under a window may come up to its sill
        access[0, 2] = group.pieces[0].bounds[0, 2]
    return access


def _reach_of(access: FloatArray) -> FloatArray:
    return np.asarray(access + np.outer((-1, 1), (0.15, 0.15, 0)))


@dataclass(frozen=True, slots=True, eq=False)
class Placement:
    """Where a group went."""

    name: str  # in `GROUPS`; empty for one that was put there by other means
    group: Group
    world_from_group: Pose


class Furnisher:
    """Fills one space."""

    def __init__(self, plan: FloorPlan, space: Space, style: Style) -> None:
        self.pieces: list[Piece] = []
        self.placements: list[Placement] = []
        self.plan = plan
        self.space = space
        self.style = style
        self._walls = space.walls
        self._kept_clear = [
            np.array([(x0 - 0.8, y0 - 0.1, 0), (x1 + 0.8, y1 + 0.1, 3)])
            for x0, y0, x1, y1 in plan.doorways
        ]
        self._must_reach = [zone for zone in self._kept_clear if self._meets(zone)]
        self._floor = np.zeros(
            (int(plan.size_m[1] / _CELL_M) + 3, int(plan.size_m[0] / _CELL_M) + 3), np.uint8
        )
        for x0, y0, x1, y1 in space.rectangles:
            self._floor[self._cells(np.array([(x0, y0), (x1, y1)]))] = 1

    def _meets(self, zone: FloatArray) -> bool:
        return overlaps(
            zone,
            [np.array([(x0, y0, 0), (x1, y1, 3)]) for x0, y0, x1, y1 in self.space.rectangles],
        )

    @staticmethod
    def _cells(bounds: FloatArray) -> tuple[slice, slice]:
        (x0, y0), (x1, y1) = np.maximum(
            np.round(bounds[:, :2] / _CELL_M).astype(int) + 1, 0
        ).tolist()
        return slice(y0, y1), slice(x0, x1)

    def _is_outer(self, wall: Wall) -> bool:
        behind = wall.world_from_wall.apply((wall.length_m / 2, -0.2, 0))
        return not any(
            space.holds(np.array([behind - 0.01, behind + 0.01])) for space in self.plan.spaces
        )

    def _collides(self, group: Group, pose: Pose, access: FloatArray) -> bool:
        standing = np.array([piece.bounds for piece in self.pieces])
        if overlaps(access, standing):
            return True
        kept_clear = np.array(self._kept_clear)
        moved = (moved_bounds(piece.bounds, pose) for piece in group.pieces)
        return any(overlaps(each, standing, 0.06) or overlaps(each, kept_clear) for each in moved)

    def _is_walkable(self, floor: Image, must_reach: list[FloatArray]) -> bool:
        """Whether the largest stretch of free floor is large enough, and touches every zone."""
        count, parts = cv2.connectedComponents(cv2.erode(floor, _BODY), connectivity=4)
        main = parts == 1 + np.bincount(parts.ravel(), minlength=2)[1:].argmax()
        if count < 2 or main.sum() * _CELL_M**2 < 0.16 * self.space.area_m2:
            return False
        return all(main[self._cells(zone)].any() for zone in must_reach)

    def _floor_under(self, pieces: Sequence[Piece]) -> Image:
        """The free floor, once these stand on it too."""
        floor = self._floor.copy()
        for piece in pieces:
            if piece.bounds[0, 2] < 1.0 and piece.bounds[1, 2] > 0.1:
                floor[self._cells(piece.bounds)] = 0
        return floor

    def take_over(self, pieces: Sequence[Piece], placement: Placement | None) -> None:
        """Add pieces that are known to fit, with the space that their group needs."""
        self.pieces += pieces
        self._floor = self._floor_under(pieces)
        if placement is None:
            return
        self.placements.append(placement)
        access = moved_bounds(_access_of(placement.group), placement.world_from_group)
        self._kept_clear.append(access)
        if not placement.group.hangs:
            self._must_reach.append(_reach_of(access))

    def try_at(self, group: Group, pose: Pose, name: str = "") -> bool:
        """Add a group at `world_from_group`, if it fits there."""
        body = moved_bounds(group.bounds, pose)
        access = moved_bounds(_access_of(group), pose)
        if body[1, 2] > self.plan.height_m - 0.05:
            return False
        if not (self.space.holds(body) and self.space.holds(access)):
            return False
        if self._collides(group, pose, access):
            return False
        pieces = [piece.moved(pose) for piece in group.pieces]
        must_reach = list(self._must_reach)
        if not group.hangs:
            must_reach.append(_reach_of(access))
        if not self._is_walkable(self._floor_under(pieces), must_reach):
            return False
        self.take_over(pieces, Placement(name, group, pose))
        return True

    def _spot(self, name: str, group: Group, attempt: int) -> Pose | None:
        style = self.style
        (low, high) = group.bounds
        if group.free_standing:
            x0, y0, x1, y1 = style.pick(self.space.rectangles)
            centre = (
                style.between(0.7 * x0 + 0.3 * x1, 0.3 * x0 + 0.7 * x1),
                style.between(0.7 * y0 + 0.3 * y1, 0.3 * y0 + 0.7 * y1),
            )
            world_from_middle = Pose.from_yaw(style.count(0, 1) * math.pi / 2, (*centre, 0))
            middle_from_group = Pose.from_yaw(0, (low + high) * (-0.5, -0.5, 0))
            return world_from_middle @ middle_from_group
        walls = [
            w
            for w in self._walls
            if w.length_m > high[0] - low[0] + 0.1
            and (name not in ("window", "door") or self._is_outer(w))
        ]
        sofa = None
        if name == "television":
            sofa = next((piece for piece in self.pieces if piece.category == "sofa"), None)
        if sofa:
            walls = [
                wall
                for wall in walls
                if wall.world_from_wall.rotation[:, 1] @ sofa.pose.rotation[:, 1] < -0.9
            ]
        if not walls:
            return None
        wall = style.pick(walls)
        first = 0.04 - low[0]
        last = wall.length_m - 0.04 - high[0]
        along = style.between(first, last)
        if sofa:
            along = (
                wall.world_from_wall.inverse().apply(sofa.pose.translation)[0]
                + style.between(-0.06, 0.06) * attempt
            )
        elif not group.hangs and name not in ("door", "bed", "lounge") and style.chance(0.35):
            along = style.pick([first, last])
        return wall.world_from_wall @ Pose.from_yaw(0, (min(max(along, first), last), 0.005, 0))

    def spots(self, name: str, group: Group) -> Iterator[Pose]:
        """Some poses at which the group might fit."""
        drawn = (self._spot(name, group, attempt) for attempt in range(_TRIES))
        return (pose for pose in drawn if pose is not None)

    def place(self, name: str, rebuilds: int = 1) -> bool:
        """Add a group, making it anew at another size up to `rebuilds` times."""
        for _ in range(rebuilds):
            group = GROUPS[name](self.style)
            if any(self.try_at(group, pose, name) for pose in self.spots(name, group)):
                return True
        return False

    def open_m2(self) -> float:
        """Floor that is more than 0.8 m from everything."""
        return (
            float((cv2.distanceTransform(self._floor, cv2.DIST_L2, 3) > 0.8 / _CELL_M).sum())
            * _CELL_M**2
        )
