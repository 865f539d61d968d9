"""The kinds of object that a generated room could well hold, and does not."""

from typing import cast, get_args

from scenegauge.core.seeding import rng_for
from scenegauge.procedural.rooms.plans import RoomKind
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.names import can_be_counted, can_be_named, could_be_taken_for

_ASKED_SHARE = 0.5


def is_fully_labelled(room: Room) -> bool:
    """A real scan has objects without labels, so nothing is known to be absent from it."""
    return room.dataset == "generated" and bool(room.objects and _room_kinds(room))


def _room_kinds(room: Room) -> list[RoomKind]:
    return [cast(RoomKind, each.name) for each in room.regions if each.name in get_args(RoomKind)]


def is_surely_absent(room: Room, name: str) -> bool:
    """In a fully labelled room: it can be counted, and nothing there could be called by that name."""
    present = {*room.counts, *(thing.category for thing in room.objects)}
    is_countable = can_be_named(name) and can_be_counted(name)
    return is_countable and not any(could_be_taken_for(name, each) for each in present)


def absent_kinds(room: Room) -> list[str]:
    """Some of those that another room of its kind has, and that nothing here could be called.

    That room is furnished for the purpose. So a rare kind is as rare among the zeros as among the other counts,
    and no name is asked about more often where it is absent than where it is present.
    """
    from scenegauge.procedural.rooms.design import draw_design
    from scenegauge.procedural.rooms.settings import RoomSettings

    rng = rng_for(0, "absent", room.id)
    elsewhere = set[str]()
    for kind in _room_kinds(room):
        design = draw_design(rng, RoomSettings(kinds=(kind,), plans=("rectangle",)))
        elsewhere.update(piece.category for piece in design.pieces[0])
    drawn = [name for name in sorted(elsewhere) if rng.random() < _ASKED_SHARE]
    return [name for name in drawn if is_surely_absent(room, name)]
