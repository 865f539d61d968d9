"""One variant of a filmed room."""

from collections.abc import Callable
from dataclasses import replace

from numpy.random import Generator

from scenegauge.geometry.cameras import Camera
from scenegauge.procedural.rooms.clutter import CLUTTER
from scenegauge.procedural.rooms.design import Design
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.procedural.rooms.variants.arrangement import RoomArrangement
from scenegauge.procedural.rooms.variants.changes import Changer
from scenegauge.procedural.rooms.variants.sight import Sight
from scenegauge.procedural.rooms.variants.walls import with_another_area
from scenegauge.scene.walkthrough import Walk

# Kinds in one variant.
_RESIZED = 4
_MOVED = 3
_RECOUNTED = 2  # in each of three turns
_LEAST_STILL_SHOWN = 0.7  # of the kinds that the walk showed, once a wall has shifted

PlanWalk = Callable[[Design], Walk | None]


def _kinds_shown(room: RoomArrangement, sight: Sight) -> set[str]:
    pieces = room.pieces
    missed = {piece.category for piece in pieces if not sight.shows(piece, pieces)}
    return set(room.counts) - missed - {CLUTTER}


def _still_serves(
    sight: Sight, before: RoomArrangement, after: RoomArrangement, shown: set[str]
) -> bool:
    """Whether a walk that showed these kinds will do for the room with a shifted wall."""
    stood = {piece.shape: piece.bounds for piece in before.pieces}
    moved = [each for each in after.pieces if abs(each.bounds - stood[each.shape]).max() > 1e-6]
    if not sight.is_within_the_walls or any(map(sight.is_in_the_way, moved)):
        return False
    return len(shown & _kinds_shown(after, sight)) >= _LEAST_STILL_SHOWN * len(shown)


def vary(
    design: Design,
    camera: Camera,
    walk: Walk,
    plan_walk: PlanWalk,
    rng: Generator,
    settings: RoomSettings,
    shifts_a_wall: bool,
) -> tuple[Design, Walk]:
    """A changed copy of a design, and its walk. That is a new one only where a shifted wall needs it."""
    room = RoomArrangement.of(design, rng)
    shown = _kinds_shown(room, Sight(room.plan, camera, walk))
    shifted = None
    if shifts_a_wall:
        shifted = with_another_area(room, settings)
    if shifted and _still_serves(Sight(shifted.plan, camera, walk), room, shifted, shown):
        room = shifted
    elif shifted and (other := plan_walk(shifted.design())):
        room = shifted
        # The length of a video would tell which room is the larger.
        walk = replace(other, fps=walk.fps)
    changer = Changer(room, Sight(room.plan, camera, walk), shown, settings.min_objects)
    # In turns, since all want the same kinds and the same free stretches of wall.
    changer.recount(_RECOUNTED)
    changer.resize(_RESIZED)
    changer.recount(_RECOUNTED)
    changer.move(_MOVED)
    changer.recount(_RECOUNTED)
    changer.add_or_remove_a_kind()
    return room.design(), walk
