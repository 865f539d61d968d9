"""A room inside a benchmark: its frames under `media/`, and its boxes, poses and depth under `private/`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.atomic import copy_file
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.notices import collected_warnings
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.rooms.room_metadata import (
    RecordingRecord,
    SceneRecord,
    recording_from_record,
    recording_record,
    room_from_record,
    scene_record,
)
from scenegauge.scene.room import Frame, Room


class _Stored(msgspec.Struct):
    scene: SceneRecord
    frames: RecordingRecord | None = None


def _file(folder: Path, scene: str) -> Path:
    return folder / "private" / "rooms" / check_scene_id(scene) / "room.json"


def _annotated_file(folder: Path, scene: str) -> Path:
    return _file(folder, scene).with_name("annotated.json")


def video_name(room: Room) -> str:
    """Where the published benchmarks keep a scene's video, below the media folder."""
    return f"media/{room.dataset}/{room.id}.mp4"


def copy_frames(room: Room, folder: Path, wanted: set[int] | None = None) -> list[str]:
    """Copy the frames (or just those at `wanted`) into a benchmark, and return the names of all of them."""
    frames = room.recording.frames if room.recording else ()
    lacking = [
        frame.frame_id for frame in frames if frame.color is None or not frame.color.is_file()
    ]
    if len(lacking) == len(frames):
        return []
    if lacking:
        present = next(
            frame.color for frame in frames if frame.color and frame.frame_id not in lacking
        )
        raise InputError(
            present.parent,
            f"{len(lacking)} colour images are missing, the first of frame {lacking[0]}",
        )
    names = []
    for position, frame in enumerate(frames):
        assert frame.color is not None
        names.append(f"media/{room.id}/{position + 1:03d}{frame.color.suffix.lower()}")
        if wanted is None or position in wanted:
            copy_file(frame.color, folder / names[-1])
    return names


def store_room(
    room: Room, folder: Path, keep_depth: bool, masked: Collection[int | str] = ()
) -> None:
    """`masked` holds the ids of the frames whose masks an answer rests on. The others go with the depth."""
    path = _file(folder, room.id)
    frames = []
    for position, frame in enumerate(room.recording.frames if room.recording else ()):
        depth = None
        if keep_depth and frame.depth:
            depth = path.parent / f"depth/{position + 1:03d}.png"
        if depth and frame.depth:
            copy_file(frame.depth, depth)
        mask = None
        if frame.mask and (frame.frame_id in masked or (keep_depth and frame.mask.is_file())):
            mask = path.parent / f"instance/{position + 1:03d}.png"
            copy_file(frame.mask, mask)
        frames.append(replace(frame, color=None, depth=depth, mask=mask))
    _write(path, room, frames)


def store_annotated(room: Room, folder: Path) -> None:
    """A corrected room as it was before, so that its corrections can be reviewed and undone."""
    frames = room.recording.frames if room.recording else ()
    bare = [replace(frame, color=None, depth=None, mask=None) for frame in frames]
    _write(_annotated_file(folder, room.id), room, bare)


def _write(path: Path, room: Room, frames: Sequence[Frame]) -> None:
    recording = None
    if room.recording and frames:
        recording = replace(room.recording, frames=tuple(frames), video=None)
    record = scene_record(
        replace(room, recording=recording, geometry=None, video_path=None), path.parent
    )
    # Unrounded, since the grid distance that explains official answers turns on the last bits.
    exact = {thing.instance_id: thing.box for thing in room.objects}
    for boxes in (record.object_bboxes or {}).values():
        for position, stored in enumerate(boxes):
            box = exact[stored.instance_id or 0]
            values = {"centroid": box.centre, "lengths": box.lengths, "axes": box.axes.ravel()}
            boxes[position] = msgspec.structs.replace(
                stored, **{name: each.tolist() for name, each in values.items()}
            )
    write_json(
        path,
        _Stored(record, recording_record(recording, path.parent) if recording else None),
        indent=0,
    )


@lru_cache(maxsize=8)
def _read(path: Path, scene: str, _changed_ns: int) -> Room:
    stored = read_typed(path, _Stored)
    recording = None
    if stored.frames:
        recording = recording_from_record(scene, stored.frames, path, "", None)
    with collected_warnings():  # they were given when the benchmark was made
        return room_from_record(scene, stored.scene, path, recording)


def stored_room(benchmark: Benchmark, scene: str) -> Room | None:
    """None in a participant copy, and in an import that was given no scenes."""
    path = _file(benchmark.folder, scene)
    if not path.is_file():
        return None
    return _read(path, scene, file_version(path))


def stored_annotated(benchmark: Benchmark, scene: str) -> Room | None:
    """None for a room without corrections, and in a benchmark of an earlier release."""
    path = _annotated_file(benchmark.folder, scene)
    if not path.is_file():
        return None
    return _read(path, scene, file_version(path))


def with_stored_images(benchmark: Benchmark, room: Room) -> Room:
    """The room with those of its colour images and masks that the benchmark holds."""
    stored = stored_room(benchmark, room.id)
    if not (room.recording and stored and stored.recording):
        return room
    colors = {path.stem: path for path in (benchmark.folder / "media" / room.id).glob("*.*")}
    frames = (
        replace(frame, color=colors.get(f"{position + 1:03d}"), mask=kept.mask)
        for position, (frame, kept) in enumerate(
            zip(room.recording.frames, stored.recording.frames, strict=True)
        )
    )
    return replace(room, recording=replace(room.recording, frames=tuple(frames)))
