"""Scene graphs of photographs: the annotated boxes that a camera plainly shows."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.driving.nuscenes import CATEGORIES, EGO_SIZE_M
from scenegauge.formats.media.images import read_color
from scenegauge.scene.street_graph import CameraImage, Node, StreetFrame, StreetGraph, View
from scenegauge.scene.street_photos import AnnotatedBox, KeyFrame, Photo, StreetRecording
from scenegauge.suites.driving.frames.nodes import node_at
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, MIN_PIXELS, FrameSettings

_UNIT_CORNERS = np.array([[*signs, 1.0] for signs in itertools.product((-0.5, 0.5), repeat=3)])
_MIN_LIDAR_POINTS = 5
_MIN_VISIBILITY = 3
_MAX_GAP_S = 1.5  # between annotations that give a speed


def _footprint(
    world_from_body: FloatArray, size_m: tuple[float, ...], ahead_m: float = 0.0
) -> FloatArray:
    heading = math.atan2(world_from_body[1, 0], world_from_body[0, 0])
    x, y = world_from_body[:2, 3] + ahead_m * np.array([math.cos(heading), math.sin(heading)])
    return np.array([x, y, heading, *size_m[:2]])


def _image_box(box: AnnotatedBox, photo: Photo, camera_from_world: FloatArray) -> FloatArray | None:
    """Left, top, right and bottom of a box that is in view, well annotated, near and large enough."""
    if (box.visibility or 4) < _MIN_VISIBILITY or (
        box.lidar_points is not None and box.lidar_points < _MIN_LIDAR_POINTS
    ):
        return None
    corners = (_UNIT_CORNERS * (*box.size_m, 1) @ (camera_from_world @ box.world_from_box).T)[:, :3]
    if (
        corners[:, 2].min() <= 0.1
        or math.dist(box.world_from_box[:2, 3], photo.world_from_ego[:2, 3]) > GRAPH_RANGE_M
    ):
        return None
    pixels = (corners @ photo.intrinsics.T)[:, :2] / corners[:, 2:]
    size = (photo.width, photo.height)
    if not (((pixels > 0) & (pixels < size)).all(axis=1) & (corners[:, 2] > 1)).any():
        return None
    whole = np.array([pixels.min(axis=0), pixels.max(axis=0)])
    clipped = np.clip(whole, 0, size)
    area = np.prod(clipped[1] - clipped[0])
    return clipped.ravel() if area >= max(MIN_PIXELS, np.prod(whole[1] - whole[0]) / 2) else None


def _painted(
    photo: Photo, far_to_near: Mapping[int, FloatArray], names: Mapping[int, int]
) -> IntArray:
    owners = np.full((photo.height, photo.width), -1, np.int32)
    for index, box in far_to_near.items():
        left, top, right, bottom = box.astype(int)
        owners[top:bottom, left:right] = names.get(index, -1)
    return owners


def _in_view(frame: KeyFrame, photo: Photo) -> tuple[dict[int, FloatArray], list[int]]:
    """The rectangles that pass, from far to near, and those of them that the graph lists."""
    camera_from_world = np.linalg.inv(photo.world_from_ego @ photo.ego_from_camera)
    distances = [
        math.dist(box.world_from_box[:2, 3], photo.world_from_ego[:2, 3]) for box in frame.boxes
    ]
    order = sorted(range(len(distances)), key=lambda index: -distances[index])
    boxes = {
        n: box
        for n in order
        if (box := _image_box(frame.boxes[n], photo, camera_from_world)) is not None
    }
    owners = _painted(photo, boxes, {index: index for index in boxes})
    areas = np.bincount(owners[owners >= 0], minlength=len(frame.boxes))
    return boxes, [
        n for n in boxes if areas[n] >= MIN_PIXELS and frame.boxes[n].category in CATEGORIES
    ]


def _speed_mps(
    recording: StreetRecording, number: int, places: list[dict[str, FloatArray]], name: str
) -> float | None:
    times_s = [frame.time_s for frame in recording.key_frames]
    near = [
        n for n in (number - 1, number, number + 1) if 0 <= n < len(places) and name in places[n]
    ]
    near = [n for n in near if abs(times_s[n] - times_s[number]) <= _MAX_GAP_S]
    if not near or times_s[near[-1]] == times_s[near[0]]:
        return None
    first, last = near[0], near[-1]
    moved_m = math.dist(places[first][name], places[last][name])
    return moved_m / (times_s[last] - times_s[first])


def read_photo(photo: Photo) -> Image:
    image = read_color(photo.path)
    if image.shape[:2] != (photo.height, photo.width):
        cause = f"is {image.shape[1]}x{image.shape[0]}, but its calibration is for {photo.width}x{photo.height}"
        raise InputError(photo.path, cause)
    return image


def ego_node(photo: Photo, speed_mps: float | None, settings: FrameSettings) -> Node:
    footprint = _footprint(photo.world_from_ego, EGO_SIZE_M, settings.ego_centre_ahead_m)
    return node_at(
        footprint,
        id="EGO",
        type="Car",
        class_name="vehicle.car",
        height=EGO_SIZE_M[2],
        speed=speed_mps,
    )


def _usable_photos(
    recording: StreetRecording, number: int, settings: FrameSettings, notes: Counter[str]
) -> dict[View, Photo]:
    photos = {}
    for view in settings.views:
        photo = recording.key_frames[number].photos.get(view)
        if photo is not None and photo.path.is_file():
            photos[view] = photo
            continue
        if photo:
            missing = f"{photo.path}: no such file"
        else:
            missing = f"{recording.name}: key frame {number} has no {view} image"
        warn(f"{missing}; that view is left out")
        notes["missing_images"] += 1
    return photos


def photographed_frames(
    recording: StreetRecording, settings: FrameSettings, notes: Counter[str]
) -> Iterator[StreetFrame]:
    places = [
        {box.id: box.world_from_box[:2, 3] for box in frame.boxes}
        | (
            {"EGO": photo.world_from_ego[:2, 3]}
            if (photo := frame.photos.get(settings.views[0]))
            else {}
        )
        for frame in recording.key_frames
    ]
    for number, frame in enumerate(recording.key_frames):
        photos = _usable_photos(recording, number, settings, notes)
        if not photos:
            continue
        seen = {view: _in_view(frame, photo) for view, photo in photos.items()}
        rows = {
            index: row
            for row, index in enumerate(sorted({n for _, listed in seen.values() for n in listed}))
        }
        objects = [
            node_at(
                _footprint(box.world_from_box, box.size_m),
                id=box.id,
                type=CATEGORIES[box.category][0],
                class_name=box.category,
                height=box.size_m[2],
                speed=_speed_mps(recording, number, places, box.id),
                visible=True,
                observing_camera=[view for view, (_, listed) in seen.items() if index in listed],
            )
            for index, box in enumerate(frame.boxes)
            if index in rows
        ]
        sights = {
            view: CameraImage(
                partial(read_photo, photos[view]),
                partial(_painted, photos[view], boxes, {index: rows[index] for index in listed}),
                {rows[index]: boxes[index] for index in sorted(listed)},
            )
            for view, (boxes, listed) in seen.items()
        }
        ego = ego_node(
            next(iter(photos.values())), _speed_mps(recording, number, places, "EGO"), settings
        )
        yield StreetFrame(
            number, "real", StreetGraph(ego=ego, objects=objects, world=recording.name), sights
        )
