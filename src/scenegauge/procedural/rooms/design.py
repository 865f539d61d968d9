"""A whole furnished plan, drawn at random within the settings."""

from dataclasses import dataclass
from typing import Annotated, get_args

import msgspec
from numpy.random import Generator

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import Settings
from scenegauge.procedural.rooms.groups import Piece
from scenegauge.procedural.rooms.placing import Furnisher
from scenegauge.procedural.rooms.plans import FloorPlan, PlanKind, RoomKind, draw_plan
from scenegauge.procedural.rooms.style import Style

MAX_ATTEMPTS = 20
_MOST_OBJECTS_PER_M2 = 5
_Area = Annotated[float, msgspec.Meta(ge=1, le=400)]


class RoomSettings(Settings, frozen=True, kw_only=True):
    kinds: Annotated[tuple[RoomKind, ...], msgspec.Meta(min_length=1)] = get_args(RoomKind)
    plans: Annotated[tuple[PlanKind, ...], msgspec.Meta(min_length=1)] = (
        "rectangle",
        "rectangle",
        "l-shaped",
        "multi-room",
    )
    # Least and most, of a whole plan; default: what suits each room.
    area_m2: tuple[_Area, _Area] | None = None
    # Scales how much optional furniture there is.
    clutter: Annotated[float, msgspec.Meta(ge=0, le=5)] = 1.0
    min_objects: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 0
    # Frames that are aimed at the objects.
    key_views: Annotated[int, msgspec.Meta(ge=2, le=256)] = 32
    steps: Annotated[int, msgspec.Meta(ge=1, le=60)] = 4  # frames from one key view to the next
    # The width; images are 4:3.
    image_px: Annotated[int, msgspec.Meta(ge=64, le=4096, multiple_of=8)] = 640
    supersample: Annotated[int, msgspec.Meta(ge=1, le=4)] = 1
    video: bool = True

    def __post_init__(self) -> None:
        if self.area_m2 and self.area_m2[0] > self.area_m2[1]:
            raise ValueError("area_m2 is the least area, then the most")


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    plan: FloorPlan
    styles: tuple[Style, ...]  # for each space
    pieces: tuple[tuple[Piece, ...], ...]  # for each space, in the world frame


def _furnished(plan: FloorPlan, rng: Generator, settings: RoomSettings) -> Design | str:
    """The design, or what stood in its way."""
    if settings.min_objects > _MOST_OBJECTS_PER_M2 * plan.area_m2:
        return f"{plan.area_m2:.1f} m2 could hold only a few of the {settings.min_objects} objects asked for"
    styles = tuple(Style(rng) for _ in plan.spaces)
    furnishers = [
        Furnisher(plan, space, style) for space, style in zip(plan.spaces, styles, strict=True)
    ]
    for space, furnisher in zip(plan.spaces, furnishers, strict=True):
        missing = furnisher.furnish(space is plan.spaces[0], settings.clutter)
        if missing:
            return f"a {space.kind} of {space.area_m2:.1f} m2 had no place for its {missing}"
    while (count := sum(len(furnisher.pieces) for furnisher in furnishers)) < settings.min_objects:
        if not any(furnisher.add_more() for furnisher in furnishers):
            return f"{plan.area_m2:.1f} m2 held only {count} of the {settings.min_objects} objects asked for"
    return Design(plan, styles, tuple(tuple(furnisher.pieces) for furnisher in furnishers))


def draw_design(rng: Generator, settings: RoomSettings) -> Design:
    style = Style(rng)
    outcome = "no plan was drawn"
    for attempt in range(MAX_ATTEMPTS):
        # Sizes are redrawn more often than kinds, so that kinds that are hard to fit stay common.
        if attempt % 5 == 0:
            plan_kind = style.pick(settings.plans)
            kinds = (style.shuffled(settings.kinds) * 3)[
                : style.pick([2, 2, 3]) if plan_kind == "multi-room" else 1
            ]
        design = _furnished(draw_plan(style, plan_kind, kinds, settings.area_m2), rng, settings)
        if isinstance(design, Design):
            return design
        outcome = design
    raise ScenegaugeError(
        f"the furniture does not fit the floor: in the last of {MAX_ATTEMPTS} attempts, {outcome}. "
        "Raise area_m2, or lower min_objects"
    )
