"""Scene graphs of photographs: the annotated boxes that a camera plainly shows."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.driving.nuscenes import CATEGORIES, EGO_SIZE_M
from scenegauge.formats.media.images import read_color
from scenegauge.geometry.rectangles import corners_of
from scenegauge.scene.street_graph import CameraImage, Node, StreetFrame, StreetGraph, View
from scenegauge.scene.street_photos import AnnotatedBox, KeyFrame, Photo, StreetRecording
from scenegauge.suites.driving.frames.nodes import node_at
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, MIN_PIXELS, FrameSettings

_UNIT_CORNERS = np.array([[*signs, 1.0] for signs in itertools.product((-0.5, 0.5), repeat=3)])
_MIN_LIDAR_POINTS = 5
_ALL_POINTS_WITHIN_M = 20.0
_MIN_VISIBILITY = 3
_NEAR_M = 0.1
_MAX_GAP_S = 1.5  # between annotations that give a speed


def _footprint(
    world_from_body: FloatArray, size_m: tuple[float, ...], ahead_m: float = 0.0
) -> FloatArray:
    heading = math.atan2(world_from_body[1, 0], world_from_body[0, 0])
    x, y = world_from_body[:2, 3] + ahead_m * np.array([math.cos(heading), math.sin(heading)])
    return np.array([x, y, heading, *size_m[:2]])


def _corners(box: AnnotatedBox, camera_from_world: FloatArray) -> FloatArray:
    """(8, 3) in the camera's frame."""
    camera_from_box = camera_from_world @ box.world_from_box
    return np.asarray(_UNIT_CORNERS * (*box.size_m, 1) @ camera_from_box.T)[:, :3]


def _projected(points: FloatArray, photo: Photo) -> FloatArray:
    return np.asarray((points @ photo.intrinsics.T)[:, :2] / points[:, 2:])


def _least_lidar_points(distance_m: float, settings: FrameSettings) -> float:
    """Returns thin out with the square of the distance: a car in plain view at 40 m gets two to four."""
    if settings.photo_boxes == "published" or distance_m <= _ALL_POINTS_WITHIN_M:
        return _MIN_LIDAR_POINTS
    return _MIN_LIDAR_POINTS * (_ALL_POINTS_WITHIN_M / distance_m) ** 2


def _is_well_annotated(box: AnnotatedBox, distance_m: float, settings: FrameSettings) -> bool:
    if distance_m > GRAPH_RANGE_M or (box.visibility or 4) < _MIN_VISIBILITY:
        return False
    return box.lidar_points is None or box.lidar_points >= _least_lidar_points(distance_m, settings)


def _rectangle(corners: FloatArray, photo: Photo) -> FloatArray | None:
    """Left, top, right and bottom of a box that is in view and large enough."""
    if corners[:, 2].min() <= _NEAR_M:
        return None
    pixels = _projected(corners, photo)
    size = (photo.width, photo.height)
    if not (((pixels > 0) & (pixels < size)).all(axis=1) & (corners[:, 2] > 1)).any():
        return None
    whole = np.array([pixels.min(axis=0), pixels.max(axis=0)])
    clipped = np.clip(whole, 0, size)
    area = np.prod(clipped[1] - clipped[0])
    return clipped.ravel() if area >= max(MIN_PIXELS, np.prod(whole[1] - whole[0]) / 2) else None


def _outline(corners: FloatArray, photo: Photo) -> IntArray | None:
    """The convex outline of the part of a box that is ahead of the camera."""
    is_ahead = corners[:, 2] > _NEAR_M
    if not is_ahead.any():
        return None
    cuts = [
        ahead + (behind - ahead) * (ahead[2] - _NEAR_M) / (ahead[2] - behind[2])
        for ahead, behind in itertools.product(corners[is_ahead], corners[~is_ahead])
    ]
    pixels = _projected(np.array([*corners[is_ahead], *cuts]), photo)
    if (pixels < 0).all(axis=0).any() or (pixels > (photo.width, photo.height)).all(axis=0).any():
        return None
    return np.asarray(cv2.convexHull(pixels.round().astype(np.int32)), np.int32)


@dataclass(frozen=True, slots=True)
class _BoxesInView:
    """By their indices in the key frame."""

    photo: Photo
    far_to_near: list[int]
    rectangles: dict[int, FloatArray]  # of those that could be marked
    outlines: dict[int, IntArray]  # of the others, which only hide

    def painted(self, names: Mapping[int, int]) -> IntArray:
        owners = np.full((self.photo.height, self.photo.width), -1, np.int32)
        for index in self.far_to_near:
            if index in self.rectangles:
                left, top, right, bottom = self.rectangles[index].astype(int)
                owners[top:bottom, left:right] = names.get(index, -1)
            elif index in self.outlines:
                cv2.fillConvexPoly(owners, self.outlines[index], (-1,))
        return owners


def _in_view(
    frame: KeyFrame, photo: Photo, settings: FrameSettings
) -> tuple[_BoxesInView, list[int]]:
    """With the boxes that the graph lists."""
    camera_from_world = np.linalg.inv(photo.world_from_ego @ photo.ego_from_camera)
    distances_m = [
        math.dist(box.world_from_box[:2, 3], photo.world_from_ego[:2, 3]) for box in frame.boxes
    ]
    order = sorted(range(len(distances_m)), key=lambda index: -distances_m[index])
    seen = _BoxesInView(photo, order, {}, {})
    for index in order:
        box = frame.boxes[index]
        corners = _corners(box, camera_from_world)
        rectangle = _rectangle(corners, photo)
        if rectangle is not None and _is_well_annotated(box, distances_m[index], settings):
            seen.rectangles[index] = rectangle
        elif settings.photo_boxes == "in_sight" and (ring := _outline(corners, photo)) is not None:
            seen.outlines[index] = ring
    owners = seen.painted({index: index for index in seen.rectangles})
    areas = np.bincount(owners[owners >= 0], minlength=len(frame.boxes))
    return seen, [
        n
        for n in seen.rectangles
        if areas[n] >= MIN_PIXELS and frame.boxes[n].category in CATEGORIES
    ]


def sight_lines(recording: StreetRecording, settings: FrameSettings) -> FloatArray:
    """(K, 2, 2) on the ground, from each camera to the centre and corners of each box that it could mark."""
    lines = []
    for frame in recording.key_frames:
        for photo in (frame.photos[view] for view in settings.views if view in frame.photos):
            world_from_camera = photo.world_from_ego @ photo.ego_from_camera
            camera_from_world = np.linalg.inv(world_from_camera)
            for box in frame.boxes:
                if _rectangle(_corners(box, camera_from_world), photo) is not None:
                    footprint = _footprint(box.world_from_box, box.size_m)
                    ends = (footprint[:2], *corners_of(footprint))
                    lines += [(world_from_camera[:2, 3], end) for end in ends]
    return np.array(lines).reshape(-1, 2, 2)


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
        seen = {view: _in_view(frame, photo, settings) for view, photo in photos.items()}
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
                partial(boxes.painted, {index: rows[index] for index in listed}),
                {rows[index]: boxes.rectangles[index] for index in sorted(listed)},
            )
            for view, (boxes, listed) in seen.items()
        }
        ego = ego_node(
            next(iter(photos.values())), _speed_mps(recording, number, places, "EGO"), settings
        )
        yield StreetFrame(
            number, "real", StreetGraph(ego=ego, objects=objects, world=recording.name), sights
        )
