"""Applying a corrections file to a room."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.geometry.boxes import upright_box
from scenegauge.questions.corrections import SceneCorrections
from scenegauge.scene.room import Frame, Recording, Room, RoomObject, Sighting


def _joined(parts: list[Sighting], instance_id: int, sizes: dict[int, int]) -> Sighting:
    boxes = np.array([part.bbox_2d for part in parts])
    (left, top), (right, bottom) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
    pixels = None if parts[0].pixels is None else sum(part.pixels or 0 for part in parts)
    share = None if parts[0].seen_share is None else sum(part.seen_share or 0 for part in parts) / sizes[instance_id]
    return Sighting(instance_id, (left, top, right, bottom), pixels, share)


def _merged_recording(recording: Recording, home: dict[int, int]) -> Recording:
    sizes = Counter(home.values())

    def merged(frame: Frame) -> Frame:
        parts: dict[int, list[Sighting]] = {}
        for sighting in frame.sightings:
            parts.setdefault(home.get(sighting.instance_id, sighting.instance_id), []).append(sighting)
        sightings = (_joined(each, key, sizes) if key in sizes else each[0] for key, each in parts.items())
        return replace(frame, sightings=tuple(sightings))

    shares = dict(recording.seen_share)
    for first, size in sizes.items() if shares else ():
        shares[first] = sum(recording.seen_share.get(part, 0) for part in home if home[part] == first) / size
    return replace(recording, frames=tuple(map(merged, recording.frames)), seen_share=shares)


def corrected(room: Room, changes: SceneCorrections, path: Path) -> Room:
    """Names refer to the room as annotated; `counts` are applied last, under the new names."""

    def named(name: int | str) -> list[RoomObject]:
        found = [thing for thing in room.objects if str(name) in (str(thing.instance_id), thing.category)]
        if not found:
            raise InputError(path, f"no object has the id or category {name!r}", f"scene {room.id}")
        return found

    objects = {thing.instance_id: thing for thing in room.objects}
    # Categories first, so that an object named by its id has the last word.
    for name in sorted(changes.rename, key=str.isdigit):
        for thing in named(name):
            objects[thing.instance_id] = replace(thing, category=" ".join(changes.rename[name].split()), raw_label=None)
    home: dict[int, int] = {}
    for group in changes.merge:
        if home.keys() & group or len(set(group)) < len(group):
            raise InputError(path, f"an object of {group} is merged twice", f"scene {room.id}")
        box = upright_box(np.concatenate([named(part)[0].box.corners for part in group]))
        objects[group[0]] = replace(objects[group[0]], box=box)
        home |= dict.fromkeys(group, group[0])
    gone = {part for part, first in home.items() if part != first}
    gone |= {thing.instance_id for name in changes.exclude for thing in named(name)}
    kept = tuple(thing for key, thing in objects.items() if key not in gone)
    before, after = Counter(thing.category for thing in room.objects), Counter(thing.category for thing in kept)
    counts = {
        name: room.counts.get(name, 0) if before[name] == after[name] else after[name]
        for name in (*room.counts, *after)
    }
    for name in changes.counts.keys() - counts.keys():
        raise InputError(path, f"no object has the category {name!r}", f"scene {room.id}")
    counts = {name: count for name, count in (counts | changes.counts).items() if count}
    recording = _merged_recording(room.recording, home) if room.recording and home else room.recording
    return replace(room, objects=kept, counts=counts, recording=recording)
