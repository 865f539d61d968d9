"""Which way left, right, front and behind are: from the speaker, or else from every likely side."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import convert, to_plain
from scenegauge.geometry.poses import Pose
from scenegauge.scene.graph import MAX_COORDINATE_M, GraphObject, Region, UprightBox
from scenegauge.suites.grounding.given_arrays import checked_pose
from scenegauge.suites.grounding.language.labels import kind_of
from scenegauge.suites.grounding.places.zones import gaps_m, world_from_box

Angles = list[tuple[float, float]]  # weights that sum to 1, with directions in radians
Coordinate = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]

_TURNS = {"front": 0.0, "behind": math.pi, "left": -math.pi / 2, "right": math.pi / 2}
_VIEWERS_SHARE = 0.55  # of "left" meaning the viewer's left, and not the thing's own
_AGAINST_WALL_M = 0.35
_BACKED = 20.0  # how much likelier a thing faces away from a wall that it stands against
_ODD_FACE = 0.12  # for a sofa that faces along its length
_FACES_LENGTHWISE = ("bed", "toilet")


class Speaker(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """Where someone stands, as (x, y) or (x, y, z), and which way they face, anticlockwise from +x."""

    position: Annotated[tuple[Coordinate, ...], msgspec.Meta(min_length=2, max_length=3)]
    heading: Coordinate | None = None  # without it, "my left" is not understood


def _speaker_at(pose: Pose) -> dict[str, object]:
    """A frame with z up looks along x, as a robot's base does; any other is a camera's."""
    x_axis, y_axis, z_axis = pose.rotation.T
    forward = z_axis - y_axis  # also for a camera that looks straight down
    if z_axis[2] > 0.9:
        forward = x_axis
    elif z_axis[2] > -0.9:
        forward = z_axis
    return {"position": pose.translation, "heading": math.atan2(forward[1], forward[0])}


def as_speaker(given: Any) -> Speaker | None:
    """From a `Speaker`, a mapping of its fields, a pose or its 4 x 4 matrix."""
    if given is None:
        return None
    if not isinstance(given, Speaker | Mapping):
        if not isinstance(given, Pose) and np.asarray(given, object).ndim != 2:
            raise ScenegaugeError(
                "speaker: give Speaker(position=(x, y), heading=radians), or a 4 x 4 pose"
            )
        given = _speaker_at(checked_pose("speaker", given))
    return convert(to_plain(given), Speaker, "speaker")


def _normalised(angles: Angles) -> Angles:
    """With equal directions joined, and without those that are very unlikely."""
    joined: dict[float, tuple[float, float]] = {}
    for weight, angle in angles:
        key = round(math.cos(angle), 3) + 4 * round(math.sin(angle), 3)
        joined[key] = (joined.get(key, (0.0, angle))[0] + weight, angle)
    least = 0.02 * sum(weight for weight, _ in angles)
    kept = [pair for pair in joined.values() if pair[0] >= least]
    total = sum(weight for weight, _ in kept)
    return [(weight / total, angle) for weight, angle in kept]


def _clear_m(box: UprightBox, quarter: int, room: Region) -> float:
    """From one face of a box to the wall before it."""
    angle = box.heading + quarter * math.pi / 2 - room.heading
    start = (np.subtract(box.center, room.center) @ world_from_box(room.heading))[:2]
    along = (math.cos(angle), math.sin(angle))
    reach_m = min(
        (math.copysign(room.size[axis] / 2, along[axis]) - start[axis]) / along[axis]
        for axis in range(2)
        if abs(along[axis]) > 1e-6
    )
    return float(reach_m - box.size[quarter % 2] / 2)


def facings(thing: GraphObject, room: Region) -> Angles:
    """A graph does not say which way a thing faces: most likely away from a wall, into free floor."""
    clear_m = [_clear_m(thing, quarter, room) for quarter in range(4)]
    angles = []
    for quarter in range(4):
        depth_m = thing.size[quarter % 2]
        width_m = thing.size[1 - quarter % 2]
        if kind_of(thing.label)[1] in _FACES_LENGTHWISE:
            depth_m, width_m = width_m, depth_m
        weight = min(1.0, max(0.01, (clear_m[quarter] - _AGAINST_WALL_M) / 0.6))
        behind_m = max(0.0, clear_m[(quarter + 2) % 4] - _AGAINST_WALL_M)
        weight *= 1 + _BACKED * math.exp(-behind_m / _AGAINST_WALL_M)
        if depth_m > 1.15 * width_m:
            weight *= _ODD_FACE
        angles.append((weight, thing.heading + quarter * math.pi / 2))
    return _normalised(angles)


def toward(box: UprightBox, point: Sequence[float]) -> float:
    return math.atan2(point[1] - box.center[1], point[0] - box.center[0])


def seen_from(box: UprightBox, speaker: Speaker) -> Angles:
    """The side of a box that the speaker sees. One who is in it or on it looks along their heading."""
    x, y = speaker.position[:2]
    is_within = gaps_m(box, np.array([x, y, 0.0]), is_flat=True) == 0
    if is_within and speaker.heading is not None:
        return [(1.0, speaker.heading + math.pi)]
    return [(1.0, toward(box, speaker.position))]


def entrances(room: Region, doors: Sequence[GraphObject]) -> Angles:
    """A room is seen from its doors, or else from any side."""
    angles = [toward(room, door.center) for door in doors]
    if not angles:
        angles = [room.heading + quarter * math.pi / 2 for quarter in range(4)]
    return _normalised([(1.0, angle) for angle in angles[:12]])


def directions(word: str, fronts: Angles, is_viewed: bool) -> Angles:
    """Where `word` points for a thing with these fronts. Unless `is_viewed`, left may be its own."""
    turn = _TURNS[word]
    readings = [(1.0, turn)]
    if word in ("left", "right") and not is_viewed:
        readings = [(_VIEWERS_SHARE, turn), (1 - _VIEWERS_SHARE, -turn)]
    return _normalised(
        [(weight * share, front + turn) for weight, front in fronts for share, turn in readings]
    )


def own_direction(word: str, heading: float) -> Angles:
    """For "to my left"."""
    return [(1.0, heading - _TURNS[word])]
