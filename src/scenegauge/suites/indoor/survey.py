"""What can fairly be asked about a room: which objects are seen, named and alone of their kind."""

import copy
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenegauge.benchmark.records import Skip
from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.sampling import evenly
from scenegauge.geometry.distances import pairwise_box_distances, point_box_distances
from scenegauge.scans.vocabulary import canonical_name, is_group
from scenegauge.scene.room import Frame, Room, RoomObject, Sighting
from scenegauge.suites.indoor.absent_kinds import absent_kinds, is_fully_labelled
from scenegauge.suites.indoor.names import can_be_named, is_ambiguous
from scenegauge.suites.indoor.object_verdicts import NO_VERDICTS, ObjectVerdicts
from scenegauge.suites.indoor.plausibility import is_bent
from scenegauge.suites.indoor.room_geometry import RoomGeometry
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.views.view_set import ViewSet

_USUAL_AREA_PX = 640 * 480


def with_frames(room: Room, most: int | None) -> Room:
    """The room with at most that many frames, evenly spaced."""
    recording = room.recording
    if recording is None or most is None or most >= len(recording.frames):
        return room
    frames = tuple(evenly(recording.frames, most))
    # What these frames show together is no longer known; the best single one is a safe lower bound.
    shares = dict.fromkeys(recording.seen_share, 0.0)
    for sighting in (sighting for frame in frames for sighting in frame.sightings):
        if sighting.instance_id in shares:
            shares[sighting.instance_id] = max(
                shares[sighting.instance_id], sighting.seen_share or 0.0
            )
    return replace(
        room, recording=replace(recording, frames=frames, seen_share=shares) if frames else None
    )


def _pixels(sighting: Sighting, frame: Frame) -> float:
    """At 640 x 480. Where only a 2D box is known, the object is taken to fill half of it."""
    left, top, right, bottom = sighting.bbox_2d
    if sighting.pixels is None:
        pixels = (right - left + 1) * (bottom - top + 1) / 2
    else:
        pixels = sighting.pixels
    return pixels * _USUAL_AREA_PX / (frame.camera.width * frame.camera.height)


@dataclass(frozen=True, slots=True)
class Rivals:
    """The tasks of a build in which no question may give another away."""

    tasks: Collection[str]
    place: str
    seed: int
    scene_count: int


class Survey:
    """A room under one set of settings. Objects are numbered by their position in `objects`, frames in `frames`."""

    def __init__(
        self,
        room: Room,
        settings: IndoorSettings,
        counted: Collection[str] = (),
        rivals: Rivals | None = None,
        verdicts: ObjectVerdicts = NO_VERDICTS,
    ) -> None:
        """`counted` names the categories whose count a person has checked."""
        self.room = room
        self.settings = settings
        self.counted = counted
        self.verdicts = verdicts
        self.rivals = rivals
        self.geometry = RoomGeometry(room)
        self.stand_ins = room.recording.stand_ins if room.recording else None
        self.objects: Sequence[RoomObject] = [
            thing for thing in room.objects if self._is_shown_and_named(thing.category)
        ]
        self.frames: Sequence[Frame] = room.recording.frames if room.recording else ()
        self.views = ViewSet(self.frames, settings.min_overlap)
        self.members: dict[str, list[int]] = {
            name: [] for name in room.counts if self._is_shown_and_named(name)
        }
        for number, thing in enumerate(self.objects):
            self.members.setdefault(thing.category, []).append(number)

    def _lacks_a_model(self, category: str) -> bool:
        return bool(self.stand_ins and canonical_name(category) in self.stand_ins.without_model)

    def _is_shown_and_named(self, category: str) -> bool:
        return can_be_named(category) and not self._lacks_a_model(category)

    @cached_property
    def number_of_instance(self) -> dict[int, int]:
        return {thing.instance_id: number for number, thing in enumerate(self.objects)}

    @cached_property
    def number_of_frame(self) -> dict[int | str, int]:
        return {frame.frame_id: number for number, frame in enumerate(self.frames)}

    @cached_property
    def centres(self) -> FloatArray:
        """(objects, 3)."""
        return np.array([thing.box.centre for thing in self.objects]).reshape(-1, 3)

    @cached_property
    def corners(self) -> FloatArray:
        """(objects, 8, 3)."""
        return np.array([thing.box.corners for thing in self.objects]).reshape(-1, 8, 3)

    @property
    def counts_may_be_zero(self) -> bool:
        return self.settings.min_count == 0 and is_fully_labelled(self.room)

    @cached_property
    def absent(self) -> list[str]:
        """The kinds that a question may count, though the room has none."""
        if not self.counts_may_be_zero:
            return []
        return absent_kinds(self.room)

    @cached_property
    def distances(self) -> FloatArray:
        """(objects, objects), between nearest points."""
        return pairwise_box_distances([thing.box for thing in self.objects])

    @cached_property
    def sightings(self) -> list[dict[int, Sighting]]:
        """For each frame, by object number."""
        number_of = self.number_of_instance
        return [
            {number_of[s.instance_id]: s for s in frame.sightings if s.instance_id in number_of}
            for frame in self.frames
        ]

    @cached_property
    def pixels(self) -> FloatArray:
        """(frames, objects)."""
        table = np.zeros((len(self.frames), len(self.objects)))
        for row, frame, sightings in zip(table, self.frames, self.sightings, strict=True):
            row[list(sightings)] = [_pixels(sighting, frame) for sighting in sightings.values()]
        return table

    @cached_property
    def most_pixels(self) -> list[float]:
        """For each object, in the frame that shows it largest."""
        most: list[float] = self.pixels.max(axis=0, initial=0).tolist()
        return most

    @cached_property
    def knows_visibility(self) -> bool:
        """False with no frames, or with frames that list no objects."""
        return any(frame.sightings for frame in self.frames)

    @cached_property
    def clear(self) -> BoolArray:
        """(frames, objects): large enough to be recognised."""
        return (self.pixels > 0) & (
            self.pixels >= self.settings.min_pixels * self.settings.check_visibility
        )

    @cached_property
    def visible(self) -> BoolArray:
        """Which objects the frames show clearly; all of them where that is not checked."""
        if not (self.knows_visibility and self.settings.check_visibility):
            return np.ones(len(self.objects), bool)
        known = self.room.recording.seen_share if self.room.recording else {}
        shares = np.array(
            [known.get(thing.instance_id, 0.0) if known else 1.0 for thing in self.objects]
        )
        return np.asarray(self.clear.any(axis=0) & (shares >= self.settings.min_seen_share))

    @cached_property
    def shows_enough(self) -> BoolArray:
        """(frames, objects): that frame alone shows as much of the surface as a question about it would need."""
        recording = self.room.recording
        if not (self.settings.check_visibility and recording and recording.seen_share):
            return np.ones(self.pixels.shape, bool)
        shares = np.zeros(self.pixels.shape)
        for row, sightings in zip(shares, self.sightings, strict=True):
            row[list(sightings)] = [sighting.seen_share or 0.0 for sighting in sightings.values()]
        least = min(self.settings.min_frame_share, self.settings.min_seen_share)
        return np.asarray(shares >= least)

    @cached_property
    def obstacles(self) -> dict[str, str | None]:
        """For each category, why a question may not name it; None if it may."""
        return {name: self._obstacle(name, members) for name, members in self.members.items()}

    def _obstacle(self, name: str, members: list[int]) -> str | None:
        if not members:
            return "no_box"
        if self.settings.check_names and is_ambiguous(name, self.members):
            return "ambiguous_name"
        if self.settings.check_annotations and self.room.counts.get(name) != len(members):
            return "count_differs_from_boxes"
        if not self.visible[members].all():
            return "not_clearly_visible"
        if not all(map(self._is_on_offer, members)):
            return "not_reviewed"
        return None

    def _is_on_offer(self, number: int) -> bool:
        is_reviewed = self.objects[number].instance_id in self.verdicts.reviewed
        return is_reviewed or not self.settings.confirmed_only

    def has_wrong_box(self, numbers: Iterable[int]) -> bool:
        return any(self.objects[each].instance_id in self.verdicts.wrong_box for each in numbers)

    @cached_property
    def categories(self) -> list[str]:
        """Those that a question may name."""
        return [name for name, obstacle in self.obstacles.items() if obstacle is None]

    @cached_property
    def bent(self) -> BoolArray:
        """Which objects fill so little of their box that distances to it would mislead."""
        return np.array(
            [self.settings.check_annotations and is_bent(thing) for thing in self.objects], bool
        )

    @cached_property
    def located(self) -> list[str]:
        """The categories that a question may also measure to."""
        return [name for name in self.categories if not self.bent[self.members[name]].any()]

    @cached_property
    def unique(self) -> list[int]:
        """The objects that "the <category>" picks out."""
        alone = [self.members[name][0] for name in self.located if self.room.counts.get(name) == 1]
        return [
            number
            for number in alone
            if not (self.settings.check_names and is_group(self.objects[number].raw_label))
        ]

    def left_out(self) -> Iterator[Skip]:
        """Counts of the categories that no question names."""
        reasons = Counter(
            f"category_{obstacle}" for obstacle in self.obstacles.values() if obstacle
        )
        reasons["category_not_an_object"] = sum(not can_be_named(name) for name in self.room.counts)
        reasons["category_without_a_model"] = sum(map(self._lacks_a_model, self.room.counts))
        reasons["category_bent_round_a_corner"] = len(self.categories) - len(self.located)
        return (Skip(reason, count=count) for reason, count in reasons.items())

    @cached_property
    def camera_positions(self) -> FloatArray:
        """(frames, 3)."""
        places = [frame.world_from_camera.translation for frame in self.frames]
        return np.array(places).reshape(-1, 3)

    @cached_property
    def camera_distances(self) -> FloatArray:
        """(frames, objects), to each object's nearest point."""
        return point_box_distances(self.camera_positions, [thing.box for thing in self.objects])

    @cached_property
    def usable(self) -> list[list[int]]:
        """For each frame, the objects that "the <category>" picks out in it."""
        return [self._usable_in(frame) for frame in range(len(self.frames))]

    def _usable_in(self, frame: int) -> list[int]:
        sightings = self.sightings[frame]
        settings = self.settings
        present = Counter(self.objects[number].category for number in sightings)
        usable = []
        for number, sighting in sorted(sightings.items()):
            thing = self.objects[number]
            is_named = not settings.check_names or not (
                is_ambiguous(thing.category, self.members) or is_group(thing.raw_label)
            )
            if sighting.seen_share is None or not settings.check_visibility:
                share = 1.0
            else:
                share = sighting.seen_share
            is_seen = (
                self.clear[frame, number]
                and self.visible[number]
                and share >= settings.min_frame_share
            )
            is_alone = present[thing.category] == 1 and not self._is_miscounted(thing.category)
            is_fit = self._is_on_offer(number) and not self.bent[number]
            if is_alone and is_named and is_seen and is_fit:
                usable.append(number)
        return usable

    def _is_miscounted(self, name: str) -> bool:
        """A person counted other than the boxes, so an object without one may be in any frame."""
        return name in self.counted and self.room.counts.get(name, 0) != len(self.members[name])

    def about(self, names: Collection[str], frames: Collection[int] = ()) -> "Survey":
        """The same survey, offering only these categories and, if any are given, these frames."""
        numbers = {number for name in names for number in self.members.get(name, ())}
        categories, located = (
            [name for name in each if name in names] for each in (self.categories, self.located)
        )
        unique = [number for number in self.unique if number in numbers]
        usable = [
            [number for number in each if number in numbers and (frame in frames or not frames)]
            for frame, each in enumerate(self.usable)
        ]
        absent = [name for name in self.absent if name in names]
        for shared in ("distances", "camera_distances"):  # worked out once, not in each copy
            getattr(self, shared)
        part = copy.copy(self)
        part.members = {name: members for name, members in self.members.items() if name in names}
        part.categories = categories
        part.absent = absent
        part.located = located
        part.unique = unique
        part.usable = usable
        part.rivals = None  # a question that was fair to choose stays so
        return part

    def differ_in_ratio(self, lesser_m: FloatArray, greater_m: FloatArray) -> BoolArray:
        """Whether a viewer could tell each pair of distances apart: a gap looks smaller from further off."""
        return np.asarray(greater_m >= self.settings.distance_ratio * lesser_m)

    @property
    def checks_walls(self) -> bool:
        return self.settings.check_walls and self.room.geometry is not None

    def best_frames(self, numbers: Sequence[int]) -> list[int]:
        """The frame that shows each object largest, each frame once."""
        if self.knows_visibility and numbers:
            return sorted(set(self._best_frame[list(numbers)].tolist()))
        return []

    @cached_property
    def _best_frame(self) -> IntArray:
        return np.asarray(self.pixels.argmax(axis=0))

    def name(self, number: int) -> str:
        return self.objects[number].category
