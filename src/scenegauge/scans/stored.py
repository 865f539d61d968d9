"""Rooms in existing metadata files: ours, the official ones, and those of the published pipeline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text_head
from scenegauge.core.jsonio import decode
from scenegauge.core.notices import warn
from scenegauge.formats.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, plain_name
from scenegauge.formats.rooms.room_metadata import (
    RecordingRecord,
    SceneHead,
    SceneRecord,
    dataset_name,
    locate_video,
    locator,
    place_of,
    recording_from_record,
    room_from_record,
)
from scenegauge.formats.tables.json_members import JsonMember, read_members
from scenegauge.scene.room import Room

Kind = Literal["scenes", "frames"]


class _NamedByScene(msgspec.Struct):
    geometry_path: str | None = None
    video_path: str | None = None


class _NamedByFrame(msgspec.Struct):
    file_path_color: str | None = None
    file_path_depth: str | None = None
    file_path_mask: str | None = None


class _NamedByFrames(msgspec.Struct):
    frames: list[_NamedByFrame] = []


@dataclass(frozen=True, slots=True)
class StoredRoom:
    id: str
    place: str
    scene: JsonMember
    frames: JsonMember | None = None
    is_variant: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        if self.frames is None:
            return (self.scene.path,)
        return (self.scene.path, self.frames.path)

    def more_files(self) -> list[Path]:
        """The mesh, video and images that the metadata names."""
        try:
            scene = decode(self.scene.read(), _NamedByScene, self.scene.path)
            frames = []
            if self.frames:
                frames = decode(self.frames.read(), _NamedByFrames, self.frames.path).frames
        except InputError:
            return []  # reading the scene reports it
        locate = locator(self.scene.path)
        found = [locate(scene.geometry_path, (".ply",)), locate(scene.video_path, VIDEO_SUFFIXES)]
        locate = locator(self.files[-1])
        found += (
            locate(name, IMAGE_SUFFIXES)
            for frame in frames
            for name in msgspec.structs.astuple(frame)
        )
        return [path for path in found if path is not None]

    def read(self) -> Room:
        path = self.scene.path
        recording = None
        record = decode(self.scene.read(), SceneRecord, f"{path}: scene {self.id}")
        if self.frames is not None:
            frames = decode(
                self.frames.read(), RecordingRecord, f"{self.frames.path}: scene {self.id}"
            )
            dataset = dataset_name(record.dataset, self.id, path)
            video = locate_video(record, path)
            recording = recording_from_record(self.id, frames, self.frames.path, dataset, video)
        return room_from_record(
            self.id, record, path, recording if recording and recording.frames else None
        )


def metadata_kind(path: Path) -> Kind | None:
    """Told from the first keys. An empty or damaged file is told by its name, so that reading it says what is wrong."""
    if not (path.is_file() and plain_name(path).endswith((".json", ".zip"))):
        return None
    try:
        head = read_text_head(path, 1 << 16).lstrip("\ufeff \t\r\n")
    except InputError:
        head = ""
    if head.startswith("{") and re.search(r'"(object_counts|object_bbox(es)?)"\s*:\s*\{', head):
        return "scenes"
    if head.startswith("{") and re.search(
        r'"camera_pose_camera_to_world"|"camera_intrinsics"', head
    ):
        return "frames"
    named = re.search(
        r"(frame_meta)|scene_metadata\.|_metadata_(train|val|test)\.|_meta_info_", path.name.lower()
    )
    if named:
        return "frames" if named[1] else "scenes"
    return None


def _rooms_in(path: Path) -> Iterator[StoredRoom]:
    for scene_id, value, member in read_members(path):
        try:
            head = decode(value, SceneHead, path)
        except InputError:
            head = SceneHead()  # the fault is this scene's alone: reading it reports it
        yield StoredRoom(scene_id, head.place or place_of(scene_id), member, None, head.variant)


def stored_rooms(scene_files: Sequence[Path], frame_files: Sequence[Path]) -> list[StoredRoom]:
    """Index the files once, and join frames to scenes by name."""
    rooms = [room for path in scene_files for room in _rooms_in(path)]
    known = {room.id for room in rooms}
    frames = dict[str, JsonMember]()
    for path in frame_files:
        members = {scene_id: member for scene_id, _, member in read_members(path)}
        if members and not scene_files:
            raise InputError(path, "is frame metadata; give the scene metadata file with it")
        unknown = sorted(members.keys() - known)
        if unknown:
            warn(
                f"{path}: {len(unknown)} scenes, such as {unknown[0]}, have frames but no scene metadata"
            )
        twice = sorted(members.keys() & frames.keys())
        if twice:
            raise InputError(path, f"scene {twice[0]} also has frames in {frames[twice[0]].path}")
        frames |= members
    if scene_files and not rooms:
        raise InputError(scene_files[0], "holds no scenes")
    return [replace(room, frames=frames.get(room.id)) for room in rooms]
