"""The published layouts of scene and frame metadata, with the fields that scenegauge adds to them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, natural_key
from scenegauge.formats.tables.number_text import pose_or_lost
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.scene.room import (
    Frame,
    PoseCheck,
    Recording,
    Room,
    RoomObject,
    RoomRegion,
    Sighting,
    StandIns,
)

# The clock of a bare `frame_id`.
PUBLISHED_FPS = {"scannet": 24.0, "scannetpp": 30.0, "arkitscenes": 10.0}
_Triple = tuple[float, float, float]


class _MetadataRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    pass


class BoxRecord(_MetadataRecord, frozen=True, kw_only=True):
    centroid: _Triple
    lengths: _Triple = msgspec.field(name="axesLengths")
    axes: list[float | list[float]] = msgspec.field(name="normalizedAxes")
    min: Any = None  # derived, so never read
    max: Any = None
    instance_id: int | None = None
    raw_label: str | None = None


class RegionRecord(_MetadataRecord, frozen=True, kw_only=True):
    name: str
    outline: list[tuple[float, float]]


class SceneHead(_MetadataRecord, frozen=True, kw_only=True):
    dataset: str | None = None
    place: str | None = None
    variant: bool = False
    split: str | None = None


class SceneRecord(SceneHead, frozen=True, kw_only=True):
    scene_name: str | int | None = None
    video_path: str | None = None
    geometry_path: str | None = None
    room_size: float | None = None
    room_size_source: str | None = None
    room_size_outline: list[list[tuple[float, float]]] = []
    room_center: tuple[float | None, float | None, float | None] | None = None
    regions: list[RegionRecord] = []
    object_counts: dict[str, int] | None = None
    object_bboxes: dict[str, list[BoxRecord]] | None = None
    object_bbox: dict[str, list[BoxRecord]] | None = None  # the official spelling


class Intrinsics(_MetadataRecord, frozen=True, kw_only=True):
    fx: float
    fy: float
    cx: float
    cy: float


class SightingRecord(_MetadataRecord, frozen=True, kw_only=True):
    instance_id: int
    bbox_2d: tuple[int | float, int | float, int | float, int | float]
    pixels: int | None = None
    seen_share: float | None = None


class FrameRecord(_MetadataRecord, frozen=True, kw_only=True):
    frame_id: int | str
    time_s: float | msgspec.UnsetType | None = msgspec.UNSET
    file_path_color: str | None = None
    file_path_depth: str | None = None
    file_path_mask: str | None = None
    camera_pose_camera_to_world: list[list[float | None] | float | None] | None
    camera_intrinsics: Intrinsics | None = None  # where they differ from the scene's
    bboxes_2d: list[SightingRecord] | None = None


class RecordingRecord(_MetadataRecord, frozen=True, kw_only=True):
    camera_intrinsics: Intrinsics
    img_width: int = 0
    img_height: int = 0
    frames_dropped: int = 0
    continuous: bool | None = None
    rendered: bool = False
    visibility: str | None = None
    pose_check: PoseCheck | None = None
    stand_ins: StandIns | None = None
    seen_share: dict[int, float] = {}
    frames: list[FrameRecord]


def dataset_name(stated: str | None, scene_id: str, path: Path) -> str:
    """The dataset in its usual spelling: as stated, else as the file or the scene is named."""
    squeezed = re.sub(r"[\s_-]", "", (stated or path.name).lower().replace("++", "pp"))
    known = [
        name
        for name in ("scannetpp", "arkitscenes", "scannet")
        if name == squeezed or (not stated and name in squeezed)
    ]
    if known:
        return known[0]
    return stated or ("scannet" if place_of(scene_id) != scene_id else "custom")


def place_of(scene_id: str) -> str:
    """Repeat scans of one ScanNet place differ in their last two digits."""
    if not re.fullmatch(r"scene\d{4}_\d{2}", scene_id):
        return scene_id
    return scene_id[:9]


def _flat(values: Sequence[Any]) -> FloatArray:
    return np.array(
        [v for row in values for v in (row if isinstance(row, list) else [row])], np.float64
    )


def box_from_record(record: BoxRecord, path: Path, place: str) -> OrientedBox:
    centre = np.array(record.centroid)
    lengths = np.array(record.lengths)
    axes = _flat(record.axes)
    if len(axes) != 9 or not np.all(np.abs(np.concatenate([centre, lengths, axes])) < 1e12):
        raise InputError(
            path, "a box needs a finite centroid, 3 axesLengths and 9 normalizedAxes", place
        )
    if lengths.min() <= 0:
        raise InputError(
            path,
            f"the box has an edge of length {lengths.min():g}; every edge must be above zero",
            place,
        )
    axes = axes.reshape(3, 3)
    if np.abs(axes @ axes.T - np.eye(3)).max() > 0.02:
        raise InputError(
            path, "the rows of normalizedAxes are not perpendicular unit vectors", place
        )
    return OrientedBox(centre, lengths, axes)


def _objects(
    record: SceneRecord, scene_id: str, path: Path, recording: Recording | None
) -> Iterator[RoomObject]:
    if record.object_bboxes is None:
        boxes = record.object_bbox
    else:
        boxes = record.object_bboxes
    if boxes is None:
        raise InputError(path, "has neither object_bboxes nor object_bbox", f"scene {scene_id}")
    stated = [box.instance_id for group in boxes.values() for box in group]
    sighted = [
        s.instance_id for frame in (recording.frames if recording else ()) for s in frame.sightings
    ]
    if sighted and None in stated:
        warn(
            f"{path}: scene {scene_id}: boxes without an instance_id cannot be joined to the frames' 2D boxes"
        )
    # Made-up ids stay clear of those in the frames, which would otherwise pass for sightings of these objects.
    spare_ids = count(max([-1, *sighted, *(i for i in stated if i is not None)]) + 1)
    taken = set()
    for category, group in boxes.items():
        seen = set()
        for number, box in enumerate(group, 1):
            place = f"scene {scene_id}, {category} {number}"
            shape = (box.centroid, box.lengths, str(box.axes))
            if shape in seen:
                warn(
                    f"{path}: scene {scene_id}: a {category} box is listed twice, and was read once"
                )
                continue
            if box.instance_id is None:
                instance_id = next(spare_ids)
            else:
                instance_id = box.instance_id
            if instance_id in taken:
                raise InputError(
                    path, f"instance_id {instance_id} belongs to another box too", place
                )
            seen.add(shape)
            taken.add(instance_id)
            yield RoomObject(
                instance_id, category, box_from_record(box, path, place), box.raw_label
            )


def locator(path: Path) -> Callable[[str | None, tuple[str, ...]], Path | None]:
    """Finds the files that a metadata file names: beside it, or in the root above `metadata/<split>/`."""

    def locate(stated: str | None, suffixes: tuple[str, ...]) -> Path | None:
        if (
            not stated
            or not stated.lower().endswith(suffixes)
            or "\0" in stated
            or len(stated) > 250
        ):
            return None
        relative = Path(stated.replace("\\", "/"))
        if relative.parts[1:2] == ("videos",):
            spellings = [relative, Path(*relative.parts[1:])]
        else:
            spellings = [relative]
        found = (root / spelling for root in path.parents[:3] for spelling in spellings)
        return next((file for file in found if file.is_file()), None)

    return locate


def room_from_record(
    scene_id: str, record: SceneRecord, path: Path, recording: Recording | None
) -> Room:
    objects = tuple(_objects(record, scene_id, path, recording))
    boxed = Counter(thing.category for thing in objects)
    counts = {**(record.object_counts or {})}
    counts |= {category: n for category, n in boxed.items() if category not in counts}
    for category, stated in counts.items():
        if stated < 0:
            raise InputError(path, f"the count of {category} is {stated}", f"scene {scene_id}")
        if stated != boxed[category]:
            warn(
                f"{path}: scene {scene_id}: {category} is counted {stated} times but has {boxed[category]} boxes"
            )
    area_m2 = None
    if record.room_size and 0 < record.room_size < math.inf:
        area_m2 = record.room_size
    centre = np.array(record.room_center or (None,) * 3, np.float64)
    return Room(
        id=scene_id,
        dataset=dataset_name(record.dataset, scene_id, path),
        place=record.place or place_of(scene_id),
        area_m2=area_m2,
        centre=centre if np.isfinite(centre).all() else None,
        objects=objects,
        counts=counts,
        recording=recording,
        geometry=locator(path)(record.geometry_path, (".ply",)),
        area_source=record.room_size_source,
        video_path=record.video_path,
        split=record.split,
        regions=tuple(
            RoomRegion(region.name, np.array(region.outline)) for region in record.regions
        ),
        is_variant=record.variant,
        area_outline=tuple(np.array(ring) for ring in record.room_size_outline if len(ring) > 2),
    )


def _time_s(entry: FrameRecord, dataset: str) -> float | None:
    """Published metadata states no times, but its frames are numbered at the dataset's rate."""
    if not isinstance(entry.time_s, msgspec.UnsetType):
        return entry.time_s
    fps = PUBLISHED_FPS.get(dataset)
    if fps and isinstance(entry.frame_id, int):
        return entry.frame_id / fps
    return None


def _tracked_frames(
    scene_id: str, record: RecordingRecord, path: Path, dataset: str
) -> Iterator[Frame]:
    locate = locator(path)
    for entry in sorted(record.frames, key=lambda entry: natural_key(str(entry.frame_id))):
        place = f"scene {scene_id}, frame {entry.frame_id}"
        matrix = entry.camera_pose_camera_to_world
        if matrix is None:
            continue
        pose = pose_or_lost(_flat(matrix), path, place)
        if pose is None:
            continue
        lens = entry.camera_intrinsics or record.camera_intrinsics
        camera = Camera(
            record.img_width or 640, record.img_height or 480, lens.fx, lens.fy, lens.cx, lens.cy
        )
        if not camera.is_sound():
            raise InputError(
                path, "the image size and focal lengths must be finite and above zero", place
            )
        stated = entry.file_path_color, entry.file_path_depth, entry.file_path_mask
        color, depth, mask = (locate(name, IMAGE_SUFFIXES) for name in stated)
        sightings = tuple(_sighting(box, path, place) for box in entry.bboxes_2d or ())
        yield Frame(
            entry.frame_id, _time_s(entry, dataset), pose, camera, color, depth, mask, sightings
        )


def recording_from_record(
    scene_id: str, record: RecordingRecord, path: Path, dataset: str, video: Path | None
) -> Recording:
    """Frames in the order of their ids, without those whose pose is not finite."""
    frames = tuple(_tracked_frames(scene_id, record, path, dataset))
    frame_ids = {str(frame.frame_id) for frame in frames}
    if len(frame_ids) < len(frames):
        raise InputError(path, "two frames have the same frame_id", f"scene {scene_id}")
    lost = len(record.frames) - len(frames)
    if lost:
        warn(f"{path}: scene {scene_id}: {lost} frames have lost tracking and were left out")
    continuous = record.continuous
    if continuous is None:
        # Photographs keep the names that the camera gave them.
        continuous = not any(frame_id.startswith("DSC") for frame_id in frame_ids)
    dropped = record.frames_dropped + lost
    return Recording(
        frames,
        video,
        record.seen_share,
        dropped,
        continuous,
        record.visibility,
        record.rendered,
        record.pose_check,
        record.stand_ins,
    )


def _sighting(record: SightingRecord, path: Path, place: str) -> Sighting:
    if not all(abs(side) < 1e9 for side in record.bbox_2d):
        raise InputError(path, "a bbox_2d is not finite", place)
    left, top, right, bottom = map(round, record.bbox_2d)
    return Sighting(
        record.instance_id, (left, top, right, bottom), record.pixels, record.seen_share
    )


def locate_video(record: SceneRecord, path: Path) -> Path | None:
    """Official files name private absolute paths, which mean nothing on another machine."""
    stated = record.video_path
    if not stated or stated.startswith("/"):
        return None
    return locator(path)(stated, VIDEO_SUFFIXES)


def _rounded(values: FloatArray) -> Any:
    return (np.round(values, 9) + 0.0).tolist()


def _relative(file: Path | None, root: Path) -> str | None:
    if file is None:
        return None
    return file.relative_to(root).as_posix()


def scene_record(room: Room, root: Path) -> SceneRecord:
    """The record of a room whose files lie below `root`."""
    boxes: dict[str, list[BoxRecord]] = {category: [] for category in room.counts}
    for thing in room.objects:
        low, high = (_rounded(corner.round(6)) for corner in thing.box.bounds)
        centre, lengths, axes = map(
            _rounded, (thing.box.centre, thing.box.lengths, thing.box.axes.ravel())
        )
        record = BoxRecord(
            centroid=centre,
            lengths=lengths,
            axes=axes,
            min=low,
            max=high,
            instance_id=thing.instance_id,
            raw_label=thing.raw_label,
        )
        boxes[thing.category].append(record)
    return SceneRecord(
        dataset=room.dataset,
        place=room.place,
        variant=room.is_variant,
        split=room.split,
        scene_name=room.id,
        video_path=room.video_path,
        geometry_path=_relative(room.geometry, root),
        room_size=room.area_m2 and round(room.area_m2, 9),
        room_size_source=room.area_source,
        room_size_outline=[_rounded(ring.round(3)) for ring in room.area_outline],
        room_center=None if room.centre is None else _rounded(room.centre),
        regions=[
            RegionRecord(name=region.name, outline=_rounded(region.outline_xy))
            for region in room.regions
        ],
        object_counts=dict(room.counts),
        object_bboxes=boxes,
    )


def recording_record(recording: Recording, root: Path) -> RecordingRecord:
    def lens(camera: Camera) -> Intrinsics:
        return Intrinsics(fx=camera.fx, fy=camera.fy, cx=camera.cx, cy=camera.cy)

    first = recording.frames[0].camera
    frames = [
        FrameRecord(
            frame_id=frame.frame_id,
            time_s=frame.time_s,
            file_path_color=_relative(frame.color, root),
            file_path_depth=_relative(frame.depth, root),
            file_path_mask=_relative(frame.mask, root),
            camera_pose_camera_to_world=_rounded(frame.world_from_camera.matrix),
            camera_intrinsics=None if frame.camera == first else lens(frame.camera),
            bboxes_2d=[
                SightingRecord(
                    instance_id=s.instance_id,
                    bbox_2d=s.bbox_2d,
                    pixels=s.pixels,
                    seen_share=s.seen_share,
                )
                for s in frame.sightings
            ],
        )
        for frame in recording.frames
    ]
    return RecordingRecord(
        camera_intrinsics=lens(first),
        img_width=first.width,
        img_height=first.height,
        frames_dropped=recording.dropped_frames,
        continuous=recording.continuous,
        rendered=recording.rendered,
        visibility=recording.visibility,
        pose_check=recording.pose_check,
        stand_ins=recording.stand_ins,
        seen_share=dict(recording.seen_share),
        frames=frames,
    )
