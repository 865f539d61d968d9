"""Working an answer out again from a room's boxes and poses, one question at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenegauge.geometry.distances import box_distance, point_box_distances
from scenegauge.questions.records import Question
from scenegauge.questions.wording import spoken
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.scene.room import Frame, Room, RoomObject
from scenegauge.suites.indoor.routes import turns_between
from scenegauge.suites.indoor.tasks.camera_movement import WAYS, way_of
from scenegauge.suites.indoor.tasks.direction import SECTORS, bearings_deg
from scenegauge.suites.indoor.tasks.pair_position import AXES, WORDS

_ASKED_AS = {"coat rack": "coat hanger"}  # the official questions' word, and their metadata's


class NotRecomputable(Exception):
    """The scene lacks something that the question names."""


@dataclass(frozen=True)
class Recomputed:
    answer: str | float  # an option's text, or the rounded number
    measure: Any
    objects: Sequence[RoomObject] = ()  # that the question names, in the order of their roles
    option_objects: Sequence[RoomObject] = ()


class NamedInRoom:
    """A question's names and frames, looked up in a room."""

    def __init__(self, room: Room, item: Question, evidence: Mapping[str, Any]) -> None:
        self.room, self.item, self.evidence = room, item, evidence
        self.options = item.options or []
        if "categories" not in evidence:
            raise NotRecomputable("the objects that it names are not known")

    def category(self, name: str) -> str:
        known = list(dict.fromkeys([*self.room.counts, *(thing.category for thing in self.room.objects)]))
        found = [each for each in known if name in (each, spoken(each)) or each == _ASKED_AS.get(name)]
        found = found or [each for each in known if canonical_name(each) == canonical_name(name)]
        if not found:
            raise NotRecomputable(f"the scene has no {name}")
        return found[0]

    def instances(self, name: str) -> list[RoomObject]:
        category = self.category(name)
        found = [thing for thing in self.room.objects if thing.category == category]
        if not found:
            raise NotRecomputable(f"the scene has no box for the {name}")
        return found

    def by_id(self, key: str) -> list[RoomObject]:
        known = {thing.instance_id: thing for thing in self.room.objects}
        if not known.keys() >= set(self.evidence.get(key, [None])):
            raise NotRecomputable("the scene lacks an object that it names")
        return [known[instance] for instance in self.evidence[key]]

    @property
    def named(self) -> list[RoomObject]:
        if self.item.task.startswith(("camera_", "obj_obj_")):
            return self.by_id("objects")  # alone in its frame, perhaps not in the room
        return [self.instances(name)[0] for name in self.evidence["categories"]]

    @property
    def frames(self) -> list[Frame]:
        known = {frame.frame_id: frame for frame in self.room.recording.frames} if self.room.recording else {}
        if not known.keys() >= set(self.evidence.get("frames", [None])):
            raise NotRecomputable("the scene lacks a frame that it names")
        return [known[frame_id] for frame_id in self.evidence["frames"]]


def _count(asked: NamedInRoom) -> Recomputed:
    names = [asked.category(name) for name in asked.evidence["categories"]]
    count = sum(asked.room.counts.get(name, 0) for name in names)
    return Recomputed(count, count, [thing for thing in asked.room.objects if thing.category in names])


def _size(asked: NamedInRoom) -> Recomputed:
    size_cm = 100 * float(asked.named[0].box.lengths.max())
    return Recomputed(round(size_cm), size_cm, asked.named)


def _larger(asked: NamedInRoom) -> Recomputed:
    sizes_cm = [100 * float(asked.instances(name)[0].box.lengths.max()) for name in asked.options]
    return Recomputed(asked.options[int(np.argmax(sizes_cm))], sizes_cm, asked.named)


def _area(asked: NamedInRoom) -> Recomputed:
    if not asked.room.area_m2:
        raise NotRecomputable("the scene has no area")
    return Recomputed(round(asked.room.area_m2, 1), asked.room.area_m2)


def _distance(asked: NamedInRoom) -> Recomputed:
    first, second = asked.named
    distance_m = box_distance(first.box, second.box)
    return Recomputed(round(distance_m, 1), distance_m, asked.named)


def _ranked(asked: NamedInRoom) -> Recomputed:
    (target,) = asked.named
    nearest = [min(asked.instances(name), key=lambda t: box_distance(target.box, t.box)) for name in asked.options]
    distances_m = [box_distance(target.box, thing.box) for thing in nearest]
    winner = (np.argmax if asked.item.task.endswith("farthest") else np.argmin)(distances_m)
    return Recomputed(asked.options[int(winner)], distances_m, asked.named, nearest)


def _direction(asked: NamedInRoom) -> Recomputed:
    sectors, (stand, face, locate) = SECTORS[asked.item.task], asked.named
    angle_deg = float(bearings_deg(stand.box.centre, face.box.centre, locate.box.centre, sectors.turn_deg))
    name = sectors.names[int(sectors.at(angle_deg))] or ("left" if angle_deg < 180 else "right")
    return Recomputed(name, angle_deg, asked.named)


def _from_camera(asked: NamedInRoom) -> Recomputed:
    is_choice = "option_objects" in asked.evidence
    things = asked.by_id("option_objects" if is_choice else "objects")
    distances_m = point_box_distances(asked.frames[0].world_from_camera.translation, [t.box for t in things]).tolist()
    if is_choice:
        return Recomputed(asked.options[int(np.argmin(distances_m))], distances_m, (), things)
    return Recomputed(round(distances_m[0], 1), distances_m[0], things)


def _pair_position(asked: NamedInRoom) -> Recomputed:
    axis, camera_from_world = AXES[asked.item.task], asked.frames[0].world_from_camera.inverse()
    first, second = (float(camera_from_world.apply(thing.box.centre)[axis]) for thing in asked.named)
    return Recomputed(WORDS[axis][first > second], first - second, asked.named)


def _movement(asked: NamedInRoom) -> Recomputed:
    start, end = (frame.world_from_camera for frame in asked.frames)
    if asked.item.task == "camera_displacement":
        distance_m = float(np.linalg.norm(end.translation - start.translation))
        return Recomputed(round(distance_m, 1), distance_m)
    move = start.inverse().apply(end.translation)
    return Recomputed(WAYS[int(way_of(move[0], move[2])[0])], move.tolist())


def _order(asked: NamedInRoom) -> Recomputed:
    if not asked.room.recording:
        raise NotRecomputable("the scene has no frames")
    names, first_seen = asked.options[0].split(", "), []
    for name in names:
        ids = {thing.instance_id for thing in asked.instances(name)}
        seen = [any(s.instance_id in ids for s in frame.sightings) for frame in asked.room.recording.frames]
        first_seen.append([*seen, True].index(True) + 1)
    return Recomputed(
        ", ".join(name for _, name in sorted(zip(first_seen, names, strict=True))), first_seen, asked.by_id("objects")
    )


def _route(asked: NamedInRoom) -> Recomputed:
    landmarks = asked.by_id("objects")
    return Recomputed(*turns_between([thing.box.centre for thing in landmarks]), landmarks)


_BY_TASK: dict[tuple[str, ...], Callable[[NamedInRoom], Recomputed]] = {
    ("object_counting",): _count,
    ("object_size_estimation",): _size,
    ("object_size_comparison",): _larger,
    ("room_size_estimation",): _area,
    ("object_abs_distance",): _distance,
    ("object_rel_distance",): _ranked,
    tuple(SECTORS): _direction,
    ("camera_obj_abs_dist", "camera_obj_rel_dist"): _from_camera,
    tuple(AXES): _pair_position,
    ("camera_displacement", "camera_movement_direction"): _movement,
    ("obj_appearance_order",): _order,
    ("route_planning",): _route,
}


def recompute(room: Room, item: Question, evidence: Mapping[str, Any]) -> Recomputed:
    for starts, work_out in _BY_TASK.items():
        if item.task.startswith(starts):
            return work_out(NamedInRoom(room, item, evidence))
    raise NotRecomputable("its task cannot be worked out from boxes and poses")
