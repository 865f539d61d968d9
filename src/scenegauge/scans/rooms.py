"""The one way in for suites: any room input, whether ingested, generated or raw, as rooms."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import msgspec
from filelock import FileLock

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import convert, read_json, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.formats.archives.paths import is_archived
from scenegauge.formats.rooms.room_metadata import (
    RecordingRecord,
    SceneRecord,
    recording_from_record,
    room_from_record,
)
from scenegauge.scans.geometry_file import read_geometry
from scenegauge.scans.ingester import ingest_room
from scenegauge.scans.search import EXPECTED, RawRoom, refuse_ignored, search_rooms
from scenegauge.scans.settings import ScanSettings, scan_settings
from scenegauge.scans.stored import StoredRoom
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import Room

__all__ = ["ScanSettings", "find_rooms", "load_geometry", "scan_settings"]


def _alone(entry: RawRoom | StoredRoom, folder: Path) -> AbstractContextManager[object]:
    """The workers of a room's variants all need it at once, and wait for the one that ingests it."""
    if not entry.is_variant:
        return nullcontext()
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock")


def _load(entry: RawRoom | StoredRoom, scratch: Path, settings: ScanSettings) -> Room:
    check_scene_id(entry.id)
    if isinstance(entry, StoredRoom) and not is_archived(entry.files[0]):
        return entry.read()
    # Through the same records as `ingest` writes, so that a raw scan and its ingested copy give the same room.
    path = scratch / "cache" / digest_of(entry.id, str(entry.files[0]), settings) / "room.json"
    if not path.exists():
        with _alone(entry, path.parent):
            if not path.exists():
                write_json(path, ingest_room(entry, path.parent, settings).record, indent=0)
    record = read_json(path)
    recording = None
    scene = convert(record["scene"], SceneRecord, path)
    if record["frames"]:
        frames = convert(record["frames"], RecordingRecord, path)
        recording = recording_from_record(entry.id, frames, path, scene.dataset or "", None)
    return room_from_record(entry.id, scene, path, recording)


def find_rooms(
    paths: Sequence[Path], scratch: Path, settings: ScanSettings
) -> list[SceneSource[Room]]:
    """The rooms under `paths`, in the order of their ids; an error if a path holds none.

    A raw scan, or a room in an archive, is ingested below `scratch` the first time that it is loaded. No video is made.
    """
    settings = msgspec.structs.replace(settings, video=False)
    entries = search_rooms(paths, None, settings)
    if not entries:
        raise InputError(paths[0] if paths else ".", f"holds no room scan; expected {EXPECTED}")
    # Callers choose the frames of raw scans for any mix of rooms.
    refuse_ignored(
        entries, msgspec.structs.replace(settings, frames=ScanSettings().frames, render="missing")
    )
    scratch = scratch.absolute()
    return [
        SceneSource(
            e.id, partial(_load, e, scratch, settings), e.files, e.place, e.more_files, e.is_variant
        )
        for e in entries
    ]


def load_geometry(room: Room) -> LabelledMesh | None:
    """The room's labelled mesh or cloud; None if its metadata came without one."""
    if room.geometry is None:
        return None
    return read_geometry(
        room.geometry, {thing.instance_id: thing.category for thing in room.objects}
    )
