"""Scenes of nuScenes tables, and of Lyft Level 5, which shares their layout."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.driving.jumps import JUMPS, JUMPS_MESSAGE, jumped_steps
from scenegauge.formats.driving.nuscenes_index import (
    AnnotationRow,
    NamedRow,
    PlacedRow,
    SampleDataRow,
    SampleRow,
    TableIndex,
    table_path,
)
from scenegauge.formats.driving.scenario_repairs import MAX_COORDINATE_M, MAX_SIZE_M, check_extent
from scenegauge.scene.street_graph import View
from scenegauge.scene.street_photos import AnnotatedBox, KeyFrame, Photo, StreetRecording
from scenegauge.scene.traffic import STEP_S, Scenario, Tracks

EGO_SIZE_M = (4.084, 1.730, 1.562)
_VIEWS: dict[str, View] = {
    "CAM_FRONT": "front",
    "CAM_FRONT_LEFT": "leftf",
    "CAM_BACK_LEFT": "leftb",
    "CAM_BACK": "back",
    "CAM_BACK_RIGHT": "rightb",
    "CAM_FRONT_RIGHT": "rightf",
}
# Category -> type in a scene graph, and kind of track.
CATEGORIES: dict[str, tuple[str, str | None]] = {
    "human.pedestrian.adult": ("Pedestrian", "PEDESTRIAN"),
    "human.pedestrian.child": ("Pedestrian", "PEDESTRIAN"),
    "human.pedestrian.wheelchair": ("Wheelchair", "PEDESTRIAN"),
    "human.pedestrian.stroller": ("Stroller", "PEDESTRIAN"),
    "human.pedestrian.police_officer": ("Police_officer", "PEDESTRIAN"),
    "human.pedestrian.construction_worker": ("Construction_worker", "PEDESTRIAN"),
    "animal": ("Animal", None),
    "movable_object.barrier": ("Barrier", "TRAFFIC_BARRIER"),
    "movable_object.trafficcone": ("Cone", "TRAFFIC_CONE"),
    "vehicle.car": ("Car", "VEHICLE"),
    "vehicle.motorcycle": ("Motorcycle", "CYCLIST"),
    "vehicle.bicycle": ("Bike", "CYCLIST"),
    "vehicle.bus.bendy": ("Bus", "VEHICLE"),
    "vehicle.bus.rigid": ("Bus", "VEHICLE"),
    "vehicle.truck": ("Truck", "VEHICLE"),
    "vehicle.construction": ("Construction_vehicle", "VEHICLE"),
    "vehicle.emergency.ambulance": ("Ambulance", "VEHICLE"),
    "vehicle.emergency.police": ("Policecar", "VEHICLE"),
    "vehicle.trailer": ("Trailer", "VEHICLE"),
    "car": ("Car", "VEHICLE"),
    "pedestrian": ("Pedestrian", "PEDESTRIAN"),
    "bus": ("Bus", "VEHICLE"),
    "truck": ("Truck", "VEHICLE"),
    "motorcycle": ("Motorcycle", "CYCLIST"),
    "bicycle": ("Bike", "CYCLIST"),
    "emergency_vehicle": ("Vehicle", "VEHICLE"),
    "other_vehicle": ("Vehicle", "VEHICLE"),
}
_CLUTTER = ("personal_mobility", "pushable_pullable", "debris", "bicycle_rack")


def holds_tables(folder: Path) -> bool:
    return table_path(folder, "scene") is not None and table_path(folder, "sample") is not None


def scene_names(folder: Path) -> tuple[list[str], tuple[Path, ...]]:
    """The scenes of a folder of tables in their order, and the files that they are read from."""
    index = TableIndex(folder)
    for message in index.rows("warning", str):
        warn(f"{folder}: {message}")
    return [scene.name for scene in index.rows("scene", NamedRow)], index.files


def _matrix(row: PlacedRow) -> FloatArray | None:
    """The 4x4 pose of a row; None if its numbers are not one."""
    norm = math.hypot(*row.rotation)
    if not 1e-6 < norm < math.inf or not all(
        abs(value) < MAX_COORDINATE_M for value in row.translation
    ):
        return None
    w, x, y, z = (value / norm for value in row.rotation)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y), row.translation[0]],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x), row.translation[1]],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y), row.translation[2]],
            [0, 0, 0, 1],
        ]
    )


def _box(row: AnnotationRow) -> AnnotatedBox | None:
    pose = _matrix(row)
    (width, length, height) = row.size
    if row.category is None or pose is None or not all(0 < side < MAX_SIZE_M for side in row.size):
        return None
    visibility = None
    if str(row.visibility_token) in ("1", "2", "3", "4"):
        visibility = int(str(row.visibility_token))
    points = None
    if row.num_lidar_pts >= 0:
        points = row.num_lidar_pts
    return AnnotatedBox(
        row.instance_token, row.category, pose, (length, width, height), visibility, points
    )


def _photo(shot: SampleDataRow, pose: PlacedRow | None, folder: Path) -> Photo | None:
    if (
        pose is None
        or shot.calibration is None
        or not (0 < shot.width <= 16384 and 0 < shot.height <= 16384)
    ):
        return None
    world_from_ego = _matrix(pose)
    ego_from_camera = _matrix(shot.calibration)
    intrinsics = np.array(shot.calibration.camera_intrinsic)
    if world_from_ego is None or ego_from_camera is None or intrinsics.shape != (3, 3):
        return None
    if not np.isfinite(intrinsics).all() or min(intrinsics[0, 0], intrinsics[1, 1]) <= 0:
        return None
    return Photo(
        _photo_path(shot, folder),
        shot.width,
        shot.height,
        intrinsics,
        world_from_ego,
        ego_from_camera,
    )


def _photo_path(shot: SampleDataRow, folder: Path) -> Path:
    path = folder.parent / shot.filename
    if not path.is_file() and (folder / shot.filename).is_file():
        return folder / shot.filename
    return path


def photo_files(folder: Path, number: int) -> list[Path]:
    """The photographs of scene `number`."""
    shots = TableIndex(folder).rows("sample_data", SampleDataRow, number)
    return [
        _photo_path(shot, folder)
        for shot in shots
        if shot.calibration and shot.calibration.channel in _VIEWS
    ]


def _ego_pose(frame: KeyFrame) -> FloatArray:
    return (frame.photos.get("front") or next(iter(frame.photos.values()))).world_from_ego


def _without_jumps(frames: Sequence[KeyFrame]) -> tuple[tuple[KeyFrame, ...], int]:
    """Leave out the boxes that jump, and the photographs of an ego that does; and count those steps."""
    # Each road user's key frames and positions. The ego has no id.
    seen: dict[str | None, dict[int, FloatArray]] = defaultdict(dict)
    kinds: dict[str | None, str | None] = {}
    for number, frame in enumerate(frames):
        if frame.photos:
            seen[None][number] = _ego_pose(frame)[:2, 3]
        for box in frame.boxes:
            seen[box.id][number] = box.world_from_box[:2, 3]
            kinds[box.id] = CATEGORIES.get(box.category, ("", None))[1]
    times_s = np.array([frame.time_s for frame in frames])
    jumps = set[tuple[str | None, int]]()
    for name, positions in seen.items():
        numbers = np.array(list(positions))
        xy_m = np.array(list(positions.values()))
        jumped = jumped_steps(times_s[numbers], xy_m, kinds.get(name), is_ego=name is None)
        jumps.update((name, number) for number in numbers[jumped].tolist())
    kept = tuple(
        replace(
            frame,
            boxes=tuple(box for box in frame.boxes if (box.id, number) not in jumps),
            photos={} if (None, number) in jumps else frame.photos,
        )
        for number, frame in enumerate(frames)
    )
    return kept, len(jumps)


def read_recording(folder: Path, number: int) -> StreetRecording:
    """Scene `number` of the tables. Its samples are found by their scene and time, so broken links do no harm."""
    index = TableIndex(folder)
    name = index.rows("scene", NamedRow)[number].name
    samples = sorted(index.rows("sample", SampleRow, number), key=lambda sample: sample.timestamp)
    if not samples:
        raise InputError(folder, "has no samples", f"scene {name}")
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    boxes: defaultdict[str, list[AnnotatedBox]] = defaultdict(list)
    for row in index.rows("sample_annotation", AnnotationRow, number):
        box = _box(row)
        if box is None:
            left_out[
                "boxes_with_a_dangling_token" if row.category is None else "boxes_with_bad_numbers"
            ].append(row.token)
            continue
        boxes[row.sample_token].append(box)
        if box.category not in CATEGORIES and not box.category.endswith(_CLUTTER):
            left_out["boxes_of_unknown_category"].append(box.category)
    poses = {pose.token: pose for pose in index.rows("ego_pose", PlacedRow, number)}
    photos: defaultdict[str, dict[View, Photo]] = defaultdict(dict)
    for shot in index.rows("sample_data", SampleDataRow, number):
        if shot.calibration is None or shot.calibration.channel not in _VIEWS:
            continue
        photo = _photo(shot, poses.get(shot.ego_pose_token), folder)
        if photo is None:
            left_out["images_without_a_pose_or_calibration"].append(shot.token)
        else:
            photos[shot.sample_token][_VIEWS[shot.calibration.channel]] = photo
    for reason, names in left_out.items():
        warn(
            f"{folder}: scene {name}: left out {len(names)} {reason.replace('_', ' ')}, first {names[0]!r}"
        )
    key_frames = tuple(
        KeyFrame(
            (sample.timestamp - samples[0].timestamp) / 1e6,
            tuple(boxes[sample.token]),
            photos[sample.token],
        )
        for sample in samples
    )
    notes = {key: len(names) for key, names in left_out.items()}
    key_frames, jumps = _without_jumps(key_frames)
    if jumps:
        warn(f"{folder}: scene {name}: {JUMPS_MESSAGE}")
        notes[JUMPS] = jumps
    return StreetRecording(name, number, key_frames, notes)


def _fill_between(
    tracks: Tracks,
    row: int,
    seen: dict[int, tuple[FloatArray, tuple[float, ...]]],
    keys_s: FloatArray,
) -> None:
    """Interpolate one track between the neighbouring key frames in which it was seen."""
    times_s = np.arange(tracks.valid.shape[1]) * STEP_S
    poses, sizes = (np.array(values) for values in zip(*seen.values(), strict=True))
    headings = np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))
    columns = np.column_stack([poses[:, :3, 3], headings, sizes]).T
    values = np.stack(
        [np.interp(times_s, keys_s[list(seen)], column) for column in columns], axis=1
    )
    tracks.xy_m[row] = values[:, :2]
    tracks.z_m[row] = values[:, 2]
    tracks.heading_rad[row] = values[:, 3]
    tracks.size_m[row] = values[:, 4:]
    tracks.valid[row] = (
        np.interp(times_s, keys_s, np.isin(np.arange(len(keys_s)), list(seen))) > 1 - 1e-6
    )
    valid = np.flatnonzero(tracks.valid[row])
    if len(valid) > 1:
        tracks.velocity_mps[row, valid] = np.gradient(values[valid, :2], times_s[valid], axis=0)


def as_scenario(recording: StreetRecording) -> Scenario:
    """The recording's boxes as tracks at 10 Hz, with each key frame on its nearest step. Tables hold no map."""
    keys_s = np.round(np.array([frame.time_s for frame in recording.key_frames]) / STEP_S) * STEP_S
    seen: dict[str, dict[int, tuple[FloatArray, tuple[float, ...]]]] = defaultdict(dict)
    classes = {"ego": ("VEHICLE", "vehicle.car")}
    for number, frame in enumerate(recording.key_frames):
        if frame.photos:
            seen["ego"][number] = _ego_pose(frame), EGO_SIZE_M
        for box in frame.boxes:
            kind = CATEGORIES.get(box.category, ("", None))[1]
            if kind:
                classes[box.id] = kind, box.category
                seen[box.id][number] = box.world_from_box, box.size_m
    if "ego" not in seen:
        raise InputError(recording.name, "has no camera key frame to take the ego's pose from")
    steps = round(keys_s[-1] / STEP_S) + 1
    check_extent(len(classes), steps, recording.name)
    kinds, categories = zip(*classes.values(), strict=True)
    tracks = Tracks.empty(list(classes), list(kinds), list(categories), steps)
    for row, name in enumerate(classes):
        _fill_between(tracks, row, seen[name], keys_s)
    tracks.clear_invalid()
    return Scenario(
        recording.name,
        "nuscenes",
        np.arange(steps) * STEP_S,
        tracks,
        0,
        notes=recording.notes,
        key_steps=tuple(round(key_s / STEP_S) for key_s in keys_s),
    )
