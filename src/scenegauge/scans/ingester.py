"""`scenegauge ingest` for rooms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from scenegauge.core.jsonio import to_plain
from scenegauge.core.notices import warn
from scenegauge.core.producers import Ingester, Produced
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.formats.archives.paths import copy_out
from scenegauge.formats.rooms.room_metadata import recording_record, scene_record
from scenegauge.formats.tables.json_members import write_members
from scenegauge.scans.conventions import POSE_SETTINGS
from scenegauge.scans.layout import DEFAULT_SPLIT, PUBLISHED_NAMES, plain
from scenegauge.scans.reader import scan_readers
from scenegauge.scans.search import METADATA, RawRoom, refuse_ignored, search_rooms, stated_split
from scenegauge.scans.settings import ScanSettings, scan_settings
from scenegauge.scans.stored import StoredRoom
from scenegauge.scene.room import Frame, Room


def _copied(source: Path | None, target: Path) -> Path | None:
    if source is None:
        return None
    copy_out(source, target := target.with_suffix(source.suffix.lower()))
    return target


def _copy_room(room: Room, output: Path, settings: ScanSettings) -> Room:
    """A room from existing metadata keeps its frames, which questions refer to, and brings their files along."""
    from scenegauge.scans.convert import layout_for

    room = replace(room, split=stated_split(settings) or room.split)
    layout = layout_for(output, room.id, room.split, settings)

    def copy_frame(frame: Frame) -> Frame:
        stored = ("color", frame.color), ("depth", frame.depth), ("instance", frame.mask)
        color, depth, mask = (
            _copied(file, layout.frame(kind, frame.frame_id, ".png")) for kind, file in stored
        )
        return replace(frame, color=color, depth=depth, mask=mask)

    room = replace(room, geometry=_copied(room.geometry, layout.geometry))
    recording = room.recording
    if recording is None:
        return room
    missing = sum(frame.color is None for frame in recording.frames)
    if missing:
        warn(
            f"scene {room.id}: the images of {missing} of {len(recording.frames)} frames were not found"
        )
    video = _copied(recording.video if settings.video else None, layout.video)
    recording = replace(recording, frames=tuple(map(copy_frame, recording.frames)), video=video)
    if video is None:
        video_path = room.video_path
    else:
        video_path = str(Path(layout.video_path(room.dataset)).with_suffix(video.suffix))
    return replace(room, recording=recording, video_path=video_path)


def ingest_room(entry: RawRoom | StoredRoom, output: Path, settings: ScanSettings) -> Produced:
    """Write one room's files below `output`. The record holds its entries of the two metadata files."""
    from scenegauge.scans.convert import convert_scan

    check_scene_id(entry.id)
    if isinstance(entry, StoredRoom):
        room = _copy_room(entry.read(), output, settings)
    else:
        scan = scan_readers.get(entry.reader).read(entry.found, settings)
        if not entry.takes_pose_settings:
            settings = msgspec.structs.replace(settings, **dict.fromkeys(POSE_SETTINGS))
        room = convert_scan(entry.found, scan, output, settings)
    record = {
        "scene": scene_record(room, output),
        "frames": room.recording and recording_record(room.recording, output),
    }
    counts = {
        "objects": len(room.objects),
        "frames": len(room.recording.frames) if room.recording else 0,
    }
    if room.recording:
        counts["frames_dropped"] = room.recording.dropped_frames
    else:
        counts["frames_dropped"] = 0
    if room.recording and room.recording.rendered:
        counts["frames_rendered_from_geometry"] = counts["frames"]
    if room.recording and room.recording.stand_ins:
        counts["frames_with_stand_in_models"] = counts["frames"]
    check = room.recording and room.recording.pose_check
    if check:
        counts[f"scenes_with_poses_{check.verdict}"] = 1
    return Produced(room.id, to_plain(record), counts)


def _given(entry: RawRoom | StoredRoom) -> RawRoom | StoredRoom:
    return entry


def _write_metadata(
    produced: Iterable[Produced], scenes: Path, frames: Path, group: tuple[str, str] | None
) -> None:
    """With a `group` of dataset and split, only its scenes, with the dataset spelt as published."""

    def chosen() -> Iterable[Produced]:
        return (done for done in produced if group is None or _group(done) == group)

    spelling = {}
    if group:
        spelling = {"dataset": PUBLISHED_NAMES.get(group[0], group[0])}
    write_members(scenes, ((done.scene, done.record["scene"] | spelling) for done in chosen()))
    write_members(
        frames, ((done.scene, done.record["frames"]) for done in chosen() if done.record["frames"])
    )


def _group(done: Produced) -> tuple[str, str]:
    return done.record["scene"]["dataset"], done.record["scene"].get("split") or DEFAULT_SPLIT


class RoomIngester(Ingester[ScanSettings, RawRoom | StoredRoom]):
    name = "rooms"
    suite = "indoor"

    def settings(self, rules: Rules) -> ScanSettings:
        return scan_settings(rules)

    def formats(self) -> Sequence[str]:
        return [*scan_readers.names(), METADATA]

    def find(
        self, paths: Sequence[Path], format_name: str | None, settings: ScanSettings
    ) -> Sequence[SceneSource[RawRoom | StoredRoom]]:
        entries = search_rooms(paths, format_name, settings)
        refuse_ignored(entries, settings)
        return [
            SceneSource(e.id, partial(_given, e), e.files, e.place, e.more_files) for e in entries
        ]

    def ingest(
        self, source: SceneSource[RawRoom | StoredRoom], output: Path, settings: ScanSettings
    ) -> Produced:
        return ingest_room(source.load(), output.absolute(), settings)

    def finish(self, produced: Iterable[Produced], output: Path, settings: ScanSettings) -> None:
        _write_metadata(
            produced, output / "scene_metadata.json", output / "frame_metadata.json", None
        )
        for group in sorted(set(map(_group, produced))) if settings.layout == "published" else ():
            dataset, split = map(plain, group)
            scenes, frames = (
                output / "metadata" / split / f"{dataset}_{kind}_{split}.json"
                for kind in ("metadata", "frame_metadata")
            )
            _write_metadata(produced, scenes, frames, group)
