"""Applying a corrections file to a room."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.geometry.boxes import upright_box
from scenegauge.questions.corrections import SceneCorrections
from scenegauge.scene.room import Frame, Recording, Room, RoomObject, Sighting


def _joined(parts: list[Sighting], instance_id: int, sizes: dict[int, int]) -> Sighting:
    boxes = np.array([part.bbox_2d for part in parts])
    (left, top) = boxes[:, :2].min(0).tolist()
    (right, bottom) = boxes[:, 2:].max(0).tolist()
    pixels = None
    if parts[0].pixels is not None:
        pixels = sum(part.pixels or 0 for part in parts)
    share = None
    if parts[0].seen_share is not None:
        share = sum(part.seen_share or 0 for part in parts) / sizes[instance_id]
    return Sighting(instance_id, (left, top, right, bottom), pixels, share)


def _merged_recording(recording: Recording, home: dict[int, int]) -> Recording:
    sizes = Counter(home.values())

    def merged(frame: Frame) -> Frame:
        parts: dict[int, list[Sighting]] = {}
        for sighting in frame.sightings:
            instance_id = home.get(sighting.instance_id, sighting.instance_id)
            parts.setdefault(instance_id, []).append(sighting)
        sightings = (
            _joined(each, key, sizes) if key in sizes else each[0] for key, each in parts.items()
        )
        return replace(frame, sightings=tuple(sightings))

    shares = dict(recording.seen_share)
    for first, size in sizes.items() if shares else ():
        shares[first] = (
            sum(recording.seen_share.get(part, 0) for part in home if home[part] == first) / size
        )
    return replace(recording, frames=tuple(map(merged, recording.frames)), seen_share=shares)


@dataclass(frozen=True, slots=True)
class Corrected:
    room: Room
    counted: frozenset[str]  # the categories whose count a person gave, under their final names
    merged_into: dict[int, int]  # part -> the instance id that stands for the whole


class _Labels:
    """The objects of a room, with every name that each has had."""

    def __init__(self, room: Room, path: Path) -> None:
        self._room = room
        self._path = path
        self.objects = {thing.instance_id: thing for thing in room.objects}
        self.names = {thing.instance_id: [thing.category] for thing in room.objects}

    def fault(self, cause: str) -> InputError:
        return InputError(self._path, cause, f"scene {self._room.id}")

    def _annotated(self, name: int | str) -> list[int]:
        return [
            thing.instance_id
            for thing in self._room.objects
            if str(name) in (str(thing.instance_id), thing.category)
        ]

    def named(self, name: int | str) -> list[int]:
        """As the room is annotated or, where it has no such name, as it was renamed."""
        found = self._annotated(name) or [key for key, names in self.names.items() if name in names]
        if not found:
            raise self.fault(f"no object has the id or category {name!r}")
        return found

    def now_named(self, name: str, kept: Sequence[RoomObject]) -> list[str]:
        """The category of each of `kept` that has ever had this name."""
        return [thing.category for thing in kept if name in self.names[thing.instance_id]]

    def rename(self, renames: Mapping[str, str]) -> None:
        # An object named by its id has the last word over its category. Names that a rename gave come after both.
        for old in sorted(renames, key=lambda old: (not self._annotated(old), old.isdigit())):
            for key in self.named(old):
                self.names[key].append(" ".join(renames[old].split()))
                self.objects[key] = replace(
                    self.objects[key], category=self.names[key][-1], raw_label=None
                )

    def merge(self, groups: Sequence[Sequence[int]]) -> dict[int, int]:
        home: dict[int, int] = {}
        for group in groups:
            if home.keys() & group or len(set(group)) < len(group):
                raise self.fault(f"an object of {group} is merged twice")
            box = upright_box(
                np.concatenate([self.objects[self.named(part)[0]].box.corners for part in group])
            )
            self.objects[group[0]] = replace(self.objects[group[0]], box=box)
            home |= dict.fromkeys(group, group[0])
        return home


def _counts_after(room: Room, kept: Sequence[RoomObject]) -> dict[str, int]:
    """A category keeps its stated count while it keeps its number of boxes."""
    before = Counter(thing.category for thing in room.objects)
    after = Counter(thing.category for thing in kept)
    counts = {}
    for name in (*room.counts, *after):
        if before[name] == after[name]:
            counts[name] = room.counts.get(name, 0)
        else:
            counts[name] = after[name]
    return counts


def _counts(
    room: Room, labels: _Labels, kept: Sequence[RoomObject], given: Mapping[str, int]
) -> tuple[dict[str, int], set[str]]:
    """Each category's count, and which of them were given. A count follows its objects to their new name."""
    counts = _counts_after(room, kept)
    boxed = Counter(thing.category for thing in room.objects)
    present = {thing.category for thing in kept}
    stated = {name: count for name, count in room.counts.items() if boxed[name] not in (0, count)}
    counted = set()
    for name, count in sorted(
        (stated | dict(given)).items(), key=lambda entry: entry[0] in present
    ):
        heirs = []
        if name not in present:
            heirs = labels.now_named(name, kept)
        if name in given:
            counted.add(_set_given_count(counts, name, count, heirs, labels))
        elif len(set(heirs)) == 1:
            counts[heirs[0]] += count - boxed[name]
    return {name: count for name, count in counts.items() if count > 0}, counted


def _set_given_count(
    counts: dict[str, int], name: str, count: int, heirs: Sequence[str], labels: _Labels
) -> str:
    """Returns the category that takes it. `heirs` are the new names of the objects of a category that is gone."""
    if len(set(heirs)) > 1:
        raise labels.fault(
            f"the objects counted as {name!r} now have several names; count each of those"
        )
    if heirs:
        counts[heirs[0]] += count - len(heirs)
        return heirs[0]
    if name not in counts:
        raise labels.fault(f"no object has the category {name!r}")
    counts[name] = count
    return name


def corrected(room: Room, changes: SceneCorrections, path: Path) -> Corrected:
    """Renames apply first, then merges and exclusions, and counts last."""
    labels = _Labels(room, path)
    for key in sorted(changes.reviewed):
        labels.named(key)
    labels.rename(changes.rename)
    home = labels.merge(changes.merge)
    gone = {part for part, first in home.items() if part != first}
    gone |= {key for name in changes.exclude for key in labels.named(name)}
    kept = tuple(thing for key, thing in labels.objects.items() if key not in gone)
    counts, counted = _counts(room, labels, kept, changes.counts)
    recording = (
        _merged_recording(room.recording, home) if room.recording and home else room.recording
    )
    return Corrected(
        replace(room, objects=kept, counts=counts, recording=recording), frozenset(counted), home
    )
