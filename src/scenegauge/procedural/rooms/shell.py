"""The floor, walls and ceiling of a plan, seen from inside."""

from collections.abc import Iterator

from scenegauge.procedural.rooms.parts import Finish, Shape
from scenegauge.procedural.rooms.plans import DOORWAY_HEIGHT_M, FloorPlan, Space, Wall
from scenegauge.procedural.rooms.style import WHITE, Style

_FLOOR_CELL_M = 0.09
_WALL_CELL_M = 0.15
_CEILING_CELL_M = 0.3


def _flooring(space: Space, style: Style) -> Finish:
    if space.kind == "bathroom" or (space.kind == "kitchen" and style.chance(0.65)):
        return Finish(style.tint((0.03, 0.22), (0.5, 0.8)), "tiles", style.between(1.0, 2.4))
    if space.kind != "kitchen" and style.chance(0.3):
        return Finish(style.tint((0.05, 0.22), (0.5, 0.72)), "fabric", 0.9)
    color = style.pick(
        [(0.8, 0.64, 0.44), (0.64, 0.47, 0.31), (0.5, 0.36, 0.26), (0.74, 0.68, 0.6)]
    )
    return Finish(color, "planks", style.between(1.0, 1.8))


def _wall_finish(space: Space, style: Style) -> Finish:
    if space.kind == "bathroom":
        return Finish(style.tint((0.15, 0.35), (0.75, 0.9)), "tiles", style.between(0.7, 1.3))
    return Finish(
        style.tint((0.04, 0.24), (0.8, 0.93)), style.pick(["plaster"] * 4 + ["stripes"]), 0.8
    )


def _wall(wall: Wall, plan: FloorPlan, finish: Finish) -> Shape:
    shape = Shape()
    wall_from_world = wall.world_from_wall.inverse()
    start = 0.0
    ends = (wall_from_world.apply([(x0, y0, 0), (x1, y1, 0)]) for x0, y0, x1, y1 in plan.doorways)
    gaps = sorted(
        sorted(e[:, 0])
        for e in ends
        if abs(e[:, 1]).min() < 1e-6 and 0 < e[:, 0].mean() < wall.length_m
    )
    with shape.at(wall.world_from_wall):
        for left, right in [*gaps, (wall.length_m, wall.length_m)]:
            shape.sheet(
                (left, 0, 0), (start - left, 0, 0), (0, 0, plan.height_m), finish, _WALL_CELL_M
            )
            # Skirting.
            shape.sheet((left, 0.004, 0), (start - left, 0, 0), (0, 0, 0.09), WHITE, _WALL_CELL_M)
            if right > left:
                above = 0, 0, plan.height_m - DOORWAY_HEIGHT_M
                shape.sheet(
                    (right, 0, DOORWAY_HEIGHT_M), (left - right, 0, 0), above, finish, _WALL_CELL_M
                )
                for side in ((left - 0.06, left + 0.01), (right - 0.01, right + 0.06)):
                    shape.box(side, (-0.05, 0.015), (0, DOORWAY_HEIGHT_M - 0.01), WHITE)
                shape.box(
                    (left - 0.06, right + 0.06),
                    (-0.05, 0.015),
                    (DOORWAY_HEIGHT_M - 0.01, DOORWAY_HEIGHT_M + 0.06),
                    WHITE,
                )
            start = right
    return shape


def shell_of(plan: FloorPlan, space: Space, style: Style) -> Iterator[tuple[str, Shape]]:
    floor = Shape()
    ceiling = Shape()
    flooring = _flooring(space, style)
    finish = _wall_finish(space, style)
    for x0, y0, x1, y1 in (*space.rectangles, *(plan.doorways if space is plan.spaces[0] else ())):
        floor.sheet((x0, y0, 0), (x1 - x0, 0, 0), (0, y1 - y0, 0), flooring, _FLOOR_CELL_M)
    for x0, y0, x1, y1 in space.rectangles:
        ceiling.sheet(
            (x0, y0, plan.height_m),
            (0, y1 - y0, 0),
            (x1 - x0, 0, 0),
            Finish((1, 1, 0.98)),
            _CEILING_CELL_M,
        )
    yield "floor", floor
    yield "ceiling", ceiling
    accent = style.count(0, 7)  # about half of the rooms have one wall in a deeper colour
    for index, wall in enumerate(space.walls):
        yield (
            "wall",
            _wall(
                wall,
                plan,
                Finish(style.tint((0.25, 0.45), (0.6, 0.8)), "plaster")
                if index == accent
                else finish,
            ),
        )
