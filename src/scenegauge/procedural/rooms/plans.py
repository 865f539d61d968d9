"""Floor plans: one rectangular or L-shaped room, or several rooms joined by doorways."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.style import Style

RoomKind = Literal["bedroom", "living room", "kitchen", "office", "bathroom"]
PlanKind = Literal["rectangle", "l-shaped", "multi-room"]
Rectangle = tuple[float, float, float, float]  # x0, y0, x1, y1
PARTITION_M = 0.1
DOORWAY_HEIGHT_M = 2.05
# With these, the median plan is as large as VSI-Bench's median room.
_AREA_M2 = {
    "bedroom": (9, 24),
    "living room": (13, 36),
    "kitchen": (8, 24),
    "office": (8, 40),
    "bathroom": (5, 12),
}


@dataclass(frozen=True, slots=True, eq=False)
class Wall:
    world_from_wall: Pose  # x runs along it from its start, y into the room
    length_m: float


@dataclass(frozen=True, slots=True, eq=False)
class Space:
    kind: RoomKind
    outline: FloatArray  # (N, 2), anticlockwise
    rectangles: tuple[Rectangle, ...]  # that tile it

    @property
    def area_m2(self) -> float:
        return sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in self.rectangles)

    @property
    def walls(self) -> list[Wall]:
        steps = np.roll(self.outline, -1, axis=0) - self.outline
        poses = (
            Pose.from_yaw(math.atan2(dy, dx), (*start, 0))
            for start, (dx, dy) in zip(self.outline, steps, strict=True)
        )
        return [
            Wall(pose, float(np.abs(step).sum())) for pose, step in zip(poses, steps, strict=True)
        ]

    def holds(self, bounds: FloatArray) -> bool:
        """Whether the footprint of (2, 3) bounds lies inside."""
        (left, bottom), (right, top) = bounds[:, :2].tolist()
        shared = (
            max(0, min(right, x1) - max(left, x0)) * max(0, min(top, y1) - max(bottom, y0))
            for x0, y0, x1, y1 in self.rectangles
        )
        return bool(sum(shared) >= (right - left) * (top - bottom) - 1e-6)


@dataclass(frozen=True, slots=True, eq=False)
class FloorPlan:
    spaces: tuple[Space, ...]
    doorways: tuple[Rectangle, ...]  # gaps through partitions
    size_m: tuple[float, float]
    height_m: float
    area_m2: float  # inside the outer walls


def _room(kind: RoomKind, x0: float, y0: float, x1: float, y1: float) -> Space:
    return Space(
        kind, np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float), ((x0, y0, x1, y1),)
    )


def _several(
    style: Style, kinds: Sequence[RoomKind], areas: Sequence[float], height_m: float
) -> FloorPlan:
    """The largest room takes the whole depth; the others share a strip beside it, each with a doorway into it."""
    (main, main_m2), *others = sorted(zip(kinds, areas, strict=True), key=lambda pair: -pair[1])
    strip_m2 = sum(area for _, area in others)
    depth = (
        math.sqrt((main_m2 + strip_m2) / 2)
        * style.between(0.9, 1.1)
        * (1.15 if len(others) > 1 else 0.95)
    )
    split = main_m2 / depth
    start = 0.0
    width = split + PARTITION_M + strip_m2 / depth
    spaces = [_room(main, 0, 0, split, depth)]
    doorways = []
    for index, (kind, area) in enumerate(others):
        if index == len(others) - 1:
            end = depth
        else:
            end = start + depth * max(0.36, min(0.64, area / strip_m2))
        spaces.append(_room(kind, split + PARTITION_M, start, width, end))
        opening = min(style.between(0.9, 1.3), (end - start) / 2)
        inset = style.between(0.12, 0.3) * (end - start - opening)
        if style.chance(0.5):
            at = start + inset
        else:
            at = end - inset - opening
        doorways.append((split, at, split + PARTITION_M, at + opening))
        start = end + PARTITION_M
    return FloorPlan(tuple(spaces), tuple(doorways), (width, depth), height_m, width * depth)


def draw_plan(
    style: Style, plan: PlanKind, kinds: Sequence[RoomKind], area_m2: tuple[float, float] | None
) -> FloorPlan:
    """`kinds` has one entry for each room. Without `area_m2`, each room takes a size that suits its kind."""
    height_m = style.between(2.3, 2.8)
    areas = [math.exp(style.between(*np.log(_AREA_M2[kind]))) for kind in kinds]
    if area_m2:
        areas = (np.array(areas) * style.between(*area_m2) / sum(areas)).tolist()
    if plan == "multi-room":
        return _several(
            style, kinds, areas if area_m2 else [min(area, 30) for area in areas], height_m
        )
    if plan == "l-shaped":
        cut_x = style.between(0.3, 0.48)
        cut_y = style.between(0.3, 0.45)
    else:
        cut_x, cut_y = (0, 0)
    whole_m2 = areas[0] / (1 - cut_x * cut_y)
    width = math.sqrt(whole_m2 * style.between(1, 1.6))
    depth = whole_m2 / width
    if plan == "rectangle":
        return FloorPlan(
            (_room(kinds[0], 0, 0, width, depth),), (), (width, depth), height_m, areas[0]
        )
    x, y = width * (1 - cut_x), depth * (1 - cut_y)
    outline = np.array([(0, 0), (width, 0), (width, y), (x, y), (x, depth), (0, depth)])
    rectangles = (0.0, 0.0, width, y), (0.0, y, x, depth)
    if style.chance(0.5):
        outline = (outline * (-1, 1) + (width, 0))[::-1]
        rectangles = (rectangles[0], (width - x, y, width, depth))
    return FloorPlan(
        (Space(kinds[0], outline, rectangles),), (), (width, depth), height_m, areas[0]
    )


def with_wall_shifted(plan: FloorPlan, axis: int, area_m2: float) -> FloorPlan:
    """The outer wall at the far end of an axis moves in or out, until the plan has that area."""
    end = plan.size_m[axis]
    across = 1 - axis
    touching = [
        each for space in plan.spaces for each in space.rectangles if each[2 + axis] > end - 1e-6
    ]
    length = max(each[2 + across] for each in touching) - min(each[across] for each in touching)
    new_end = end + (area_m2 - plan.area_m2) / length

    def moved(points: FloatArray) -> FloatArray:
        points = points.reshape(-1, 2).astype(float)
        points[points[:, axis] > end - 1e-6, axis] = new_end
        return points

    def rectangle(old: Rectangle) -> Rectangle:
        x0, y0, x1, y1 = moved(np.array(old)).ravel().tolist()
        return x0, y0, x1, y1

    spaces = tuple(
        replace(
            space, outline=moved(space.outline), rectangles=tuple(map(rectangle, space.rectangles))
        )
        for space in plan.spaces
    )
    _, _, width, depth = rectangle((0, 0, *plan.size_m))
    return replace(plan, spaces=spaces, size_m=(width, depth), area_m2=area_m2)


def _suits_its_kind(space: Space) -> bool:
    least_m2, most_m2 = _AREA_M2[space.kind]
    return 0.7 * least_m2 <= space.area_m2 <= 1.45 * most_m2


def is_believable(plan: FloorPlan, any_area: bool = False) -> bool:
    """No room is a corridor or, unless `any_area`, far from the size of its kind. Doorways are within their walls."""
    for space in plan.spaces:
        narrow, long = np.sort(np.ptp(space.outline, axis=0))
        narrowest = min(min(x1 - x0, y1 - y0) for x0, y0, x1, y1 in space.rectangles)
        if narrow < 1.9 or long > 2.6 * narrow or narrowest < 1.0:
            return False
        if not (any_area or _suits_its_kind(space)):
            return False
    return all(y1 < plan.size_m[1] - 0.15 for *_, y1 in plan.doorways)
