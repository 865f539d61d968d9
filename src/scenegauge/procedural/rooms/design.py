"""A whole furnished plan, drawn at random within the settings."""

from collections.abc import Iterable
from dataclasses import dataclass

from numpy.random import Generator

from scenegauge.core.errors import ScenegaugeError
from scenegauge.procedural.rooms.clutter import CLUTTER
from scenegauge.procedural.rooms.furnishing import add_more, furnish
from scenegauge.procedural.rooms.own_assets import OwnAssets, find_assets
from scenegauge.procedural.rooms.pieces import Piece
from scenegauge.procedural.rooms.placing import Furnisher
from scenegauge.procedural.rooms.plans import FloorPlan, draw_plan
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.procedural.rooms.style import Style

MAX_ATTEMPTS = 20
_MOST_OBJECTS_PER_M2 = 5


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    plan: FloorPlan
    styles: tuple[Style, ...]  # for each space
    pieces: tuple[tuple[Piece, ...], ...]  # for each space, in the world frame
    furnishers: tuple[Furnisher, ...]  # for each space, as they were left
    look_seed: int  # of the walls' finishes, the textures and the light


def count_objects(pieces: Iterable[Piece]) -> int:
    """As the setting `min_objects` counts them."""
    return sum(piece.category != CLUTTER for piece in pieces)


def _furnished(
    plan: FloorPlan, rng: Generator, settings: RoomSettings, assets: OwnAssets
) -> Design | str:
    """The design, or what stood in its way."""
    if settings.min_objects > _MOST_OBJECTS_PER_M2 * plan.area_m2:
        return f"{plan.area_m2:.1f} m2 could hold only a few of the {settings.min_objects} objects asked for"
    styles = tuple(Style(rng, assets) for _ in plan.spaces)
    for style in styles:
        style.mess *= settings.clutter
    furnishers = [
        Furnisher(plan, space, style) for space, style in zip(plan.spaces, styles, strict=True)
    ]
    for space, furnisher in zip(plan.spaces, furnishers, strict=True):
        missing = furnish(furnisher, space is plan.spaces[0], settings.clutter)
        if missing:
            return f"a {space.kind} of {space.area_m2:.1f} m2 had no place for its {missing}"
    while (count := sum(count_objects(each.pieces) for each in furnishers)) < settings.min_objects:
        if not any(add_more(furnisher) for furnisher in furnishers):
            return f"{plan.area_m2:.1f} m2 held only {count} of the {settings.min_objects} objects asked for"
    pieces = tuple(tuple(furnisher.pieces) for furnisher in furnishers)
    return Design(plan, styles, pieces, tuple(furnishers), int(rng.integers(1 << 62)))


def draw_design(rng: Generator, settings: RoomSettings) -> Design:
    style = Style(rng)
    assets = find_assets(settings.meshes_folder, settings.textures_folder)
    outcome = "no plan was drawn"
    for attempt in range(MAX_ATTEMPTS):
        # Sizes are redrawn more often than kinds, so that kinds that are hard to fit stay common.
        if attempt % 5 == 0:
            plan_kind = style.pick(settings.plans)
            kinds = (style.shuffled(settings.kinds) * 3)[
                : style.pick([2, 2, 3]) if plan_kind == "multi-room" else 1
            ]
        design = _furnished(
            draw_plan(style, plan_kind, kinds, settings.area_m2), rng, settings, assets
        )
        if isinstance(design, Design):
            return design
        outcome = design
    raise ScenegaugeError(
        f"the furniture does not fit the floor: in the last of {MAX_ATTEMPTS} attempts, {outcome}. "
        "Raise area_m2, or lower min_objects"
    )
