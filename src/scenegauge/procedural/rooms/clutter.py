"""Odds and ends. No question names their label, so none may look like a kind that is asked about."""

from collections.abc import Callable

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.parts import Finish, Shape, about
from scenegauge.procedural.rooms.style import DARK, LINEN, STEEL, Style

CLUTTER = "object"


def _print(style: Style) -> Finish:
    return Finish((1, 1, 1), f"print#{style.count(0, 1)}", style.between(0.25, 0.6))


def packet(style: Style) -> Shape:
    shape = Shape()
    x = about(0, style.between(0.04, 0.18))
    shape.box(x, (0, style.between(0.03, 0.08)), (0, style.between(0.07, 0.27)), _print(style))
    return shape


def tin(style: Style) -> Shape:
    shape = Shape()
    radius = style.between(0.025, 0.06)
    height = style.between(0.05, 0.18)
    shape.turned((0, 0, 0), [(radius, 0), (radius, height)], _print(style))
    lid = [(radius + 0.002, height), (radius + 0.002, height + 0.015), (0, height + 0.015)]
    shape.turned((0, 0, 0), lid, style.pick([STEEL, DARK, style.bright()]))
    return shape.settled()


def books(style: Style) -> Shape:
    shape = Shape()
    z = 0.0
    for _ in range(style.count(1, 5)):
        x = about(0, style.between(0.13, 0.2))
        y = about(0, style.between(0.19, 0.26))
        top = z + style.between(0.015, 0.04)
        with shape.at(Pose.from_yaw(style.between(-0.25, 0.25))):
            shape.box(x, y, (z, top), style.pick([_print(style), style.bright(), LINEN, DARK]))
        z = top
    return shape.settled()


def papers(style: Style) -> Shape:
    shape = Shape()
    for sheet in range(style.count(1, 3)):
        with shape.at(Pose.from_yaw(style.between(-0.3, 0.3))):
            page = Finish((1, 1, 1), "page")
            shape.image_on_top((-0.1, 0.1), (-0.14, 0.14), 0.004 + 0.002 * sheet, page)
    shape.box((-0.07, 0.07), (-0.1, 0.1), (0, 0.003), LINEN)
    return shape.settled()


def clothes(style: Style) -> Shape:
    shape = Shape()
    for _ in range(style.count(1, 3)):
        x = about(style.between(-0.08, 0.08), style.between(0.25, 0.45))
        y = about(style.between(-0.05, 0.05), style.between(0.2, 0.32))
        cloth = Finish(style.cloth_color(), "creases", 0.5)
        shape.heap(x, y, 0, style.between(0.07, 0.22), cloth, style.rng)
    return shape.settled()


def notes(style: Style) -> Shape:
    """Pinned to a wall, too small and too plain to be taken for pictures."""
    shape = Shape()
    for number in range(style.count(2, 6)):
        x = about(style.between(-0.25, 0.25), style.between(0.08, 0.21))
        z = about(style.between(0.15, 0.5), style.between(0.09, 0.28))
        tint = style.pick([(1, 1, 1), (1, 1, 1), (1, 0.95, 0.6), (0.8, 0.9, 1)])
        shape.image(x, 0.001 * (number + 1), z, Finish(tint, "page"))
    return shape.settled()


Make = Callable[[Style], Shape]
# For tables and shelves, and for floors and soft furniture.
ON_TOPS: tuple[Make, ...] = packet, packet, tin, tin, books, papers
ON_WORKTOPS: tuple[Make, ...] = packet, tin
ON_SOFT: tuple[Make, ...] = clothes, clothes, books
