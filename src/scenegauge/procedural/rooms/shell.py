"""The floor, walls and ceiling of a plan, seen from inside."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scenegauge.procedural.rooms.parts import Finish, Shape, Span
from scenegauge.procedural.rooms.plans import DOORWAY_HEIGHT_M, FloorPlan, Space, Wall
from scenegauge.procedural.rooms.style import WHITE, Style

_FLOOR_CELL_M = 0.09
_WALL_CELL_M = 0.15
_CEILING_CELL_M = 0.3


@dataclass(frozen=True, slots=True)
class _Decor:
    """How the walls of a space are finished."""

    upper: Finish
    lower: Finish
    dado_m: float  # where the two meet
    trim: Finish
    has_cornice: bool


def _flooring(space: Space, style: Style) -> Finish:
    tiled = {"bathroom": 1.0, "kitchen": 0.65}.get(space.kind, 0.15)
    if style.chance(tiled):
        return Finish(style.neutral((0.45, 0.92)), "tiles", style.between(0.7, 2.0))
    if space.kind != "kitchen" and style.chance(0.45):
        color = style.pick([style.neutral((0.3, 0.8)), style.tint((0.05, 0.25), (0.3, 0.6))])
        return Finish(color, "carpet", 0.9)
    color = style.pick(
        [(0.8, 0.64, 0.44), (0.64, 0.47, 0.31), (0.45, 0.32, 0.22), (0.74, 0.68, 0.6)]
    )
    return Finish(color, "planks", style.between(0.6, 1.5))


def _decor(space: Space, style: Style) -> _Decor:
    color = style.neutral((0.78, 0.95))
    if style.chance(0.25):
        color = style.tint((0.04, 0.22), (0.6, 0.92))
    paper = style.pick(["plaster"] * 10 + ["stripes", "ornament"])
    upper = style.or_own("wall", Finish(color, paper, 0.8))
    tiles = Finish(style.neutral((0.7, 0.95)), "tiles", style.between(0.35, 1.1))
    lower = upper
    dado_m = 1.45
    if style.chance({"bathroom": 0.85, "kitchen": 0.4}.get(space.kind, 0)):
        lower = tiles
        upper = style.pick([upper, upper, tiles])
    elif style.chance(0.12):
        lower = style.carcass()
        dado_m = 0.9
    return _Decor(
        upper, lower, dado_m, style.pick([WHITE, WHITE, style.wood()]), style.chance(0.35)
    )


def _add_stretch(shape: Shape, start: float, end: float, height_m: float, decor: _Decor) -> None:
    """A wall between two doorways or corners."""

    def band(y: float, low: float, high: float, finish: Finish) -> None:
        shape.sheet((end, y, low), (start - end, 0, 0), (0, 0, high - low), finish, _WALL_CELL_M)

    band(0, 0, decor.dado_m, decor.lower)
    band(0, decor.dado_m, height_m, decor.upper)
    band(0.004, 0, 0.09, decor.trim)
    if decor.has_cornice:
        band(0.004, height_m - 0.07, height_m, decor.trim.shaded(0.92))


def doorways_in(wall: Wall, plan: FloorPlan) -> list[Span]:
    """Where each begins and ends along the wall."""
    wall_from_world = wall.world_from_wall.inverse()
    ends = (wall_from_world.apply([(x0, y0, 0), (x1, y1, 0)]) for x0, y0, x1, y1 in plan.doorways)
    return sorted(
        (float(e[:, 0].min()), float(e[:, 0].max()))
        for e in ends
        if abs(e[:, 1]).min() < 1e-6 and 0 < e[:, 0].mean() < wall.length_m
    )


def _wall(wall: Wall, plan: FloorPlan, decor: _Decor) -> Shape:
    shape = Shape()
    start = 0.0
    with shape.at(wall.world_from_wall):
        for left, right in [*doorways_in(wall, plan), (wall.length_m, wall.length_m)]:
            _add_stretch(shape, start, left, plan.height_m, decor)
            if right > left:
                above = 0, 0, plan.height_m - DOORWAY_HEIGHT_M
                shape.sheet(
                    (right, 0, DOORWAY_HEIGHT_M),
                    (left - right, 0, 0),
                    above,
                    decor.upper,
                    _WALL_CELL_M,
                )
                for side in ((left - 0.06, left + 0.01), (right - 0.01, right + 0.06)):
                    shape.box(side, (-0.05, 0.015), (0, DOORWAY_HEIGHT_M - 0.01), decor.trim)
                shape.box(
                    (left - 0.06, right + 0.06),
                    (-0.05, 0.015),
                    (DOORWAY_HEIGHT_M - 0.01, DOORWAY_HEIGHT_M + 0.06),
                    decor.trim,
                )
            start = right
    return shape


def shell_of(plan: FloorPlan, space: Space, style: Style) -> Iterator[tuple[str, Shape]]:
    floor = Shape()
    ceiling = Shape()
    flooring = style.or_own("floor", _flooring(space, style))
    decor = _decor(space, style)
    for x0, y0, x1, y1 in (*space.rectangles, *(plan.doorways if space is plan.spaces[0] else ())):
        floor.sheet((x0, y0, 0), (x1 - x0, 0, 0), (0, y1 - y0, 0), flooring, _FLOOR_CELL_M)
    for x0, y0, x1, y1 in space.rectangles:
        ceiling.sheet(
            (x0, y0, plan.height_m),
            (0, y1 - y0, 0),
            (x1 - x0, 0, 0),
            Finish((0.96, 0.95, 0.92), "plaster"),
            _CEILING_CELL_M,
        )
    yield "floor", floor
    yield "ceiling", ceiling
    accent = style.count(0, 15)  # about a quarter of the rooms have one wall in a deeper colour
    deeper = Finish(style.tint((0.2, 0.45), (0.45, 0.8)), "plaster")
    for index, wall in enumerate(space.walls):
        own = replace(decor, upper=deeper, lower=deeper) if index == accent else decor
        yield "wall", _wall(wall, plan, own)
