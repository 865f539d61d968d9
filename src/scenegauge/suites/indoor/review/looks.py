"""How the objects of a room look in its frames: best views, masks, colours and crops."""

from collections import defaultdict
from functools import lru_cache

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, Image, IntArray
from scenegauge.formats.media.images import read_color, read_unchanged
from scenegauge.scene.room import Frame, Room, RoomObject, Sighting
from scenegauge.suites.indoor.box_edges import box_edges_px

_MOST_VIEWS = 3
_CUT_OFF_MERIT = 0.5  # of a view whose edge cuts the object
_NEXT_FRAME_MERIT = 0.5  # of a view next to a chosen one, which shows little that is new
_LEAST_MERIT = 0.15  # of the best view's; one below it shows a few pixels
_FRAMES_IN_MEMORY = 48
_CROP_PX = 420
_LEAST_CROP = 0.5  # of the frame's shorter side, so that a small thing is seen in its place
_MARGIN = 1.35
_OUTLINE = (255, 213, 74)
_BOX = (90, 200, 255)


def _merit(frame: Frame, sighting: Sighting) -> float:
    left, top, right, bottom = sighting.bbox_2d
    width, height = frame.camera.size
    pixels = sighting.pixels or (right - left + 1) * (bottom - top + 1) / 2
    merit = float(np.sqrt(pixels / (width * height)) * (sighting.seen_share or 1.0))
    if min(left, top) <= 0 or right >= width - 1 or bottom >= height - 1:
        return merit * _CUT_OFF_MERIT
    return merit


def _best(merits: dict[int, float]) -> list[int]:
    least = _LEAST_MERIT * max(merits.values(), default=0.0)
    merits = {position: merit for position, merit in merits.items() if merit >= least}
    chosen: list[int] = []
    while merits and len(chosen) < _MOST_VIEWS:
        chosen.append(max(merits, key=merits.__getitem__))
        merits = {
            position: merit * (_NEXT_FRAME_MERIT if abs(position - chosen[-1]) == 1 else 1)
            for position, merit in merits.items()
            if position != chosen[-1]
        }
    return chosen


class ObjectLooks:
    """Frames go by their position. Images are given at the size of their camera."""

    def __init__(self, room: Room) -> None:
        self.frames = room.recording.frames if room.recording else ()
        self.at_hand = [
            position
            for position, frame in enumerate(self.frames)
            if frame.color and frame.color.is_file()
        ]
        self._sightings: dict[int, dict[int, Sighting]] = defaultdict(dict)
        for position in self.at_hand:
            for sighting in self.frames[position].sightings:
                self._sightings[sighting.instance_id][position] = sighting
        self.pixels = lru_cache(_FRAMES_IN_MEMORY)(self._pixels)
        self._labels = lru_cache(_FRAMES_IN_MEMORY)(self._read_labels)

    def _pixels(self, position: int) -> Image:
        frame = self.frames[position]
        assert frame.color is not None
        return np.asarray(cv2.resize(read_color(frame.color), frame.camera.size), np.uint8)

    def _read_labels(self, position: int) -> IntArray | None:
        frame = self.frames[position]
        if frame.mask is None or not frame.mask.is_file():
            return None
        labels = read_unchanged(frame.mask)
        return np.asarray(cv2.resize(labels, frame.camera.size, interpolation=cv2.INTER_NEAREST))

    def best_views(self, thing: RoomObject) -> list[int]:
        seen = self._sightings.get(thing.instance_id, {})
        return _best({position: _merit(self.frames[position], seen[position]) for position in seen})

    def mask(self, thing: RoomObject, position: int) -> BoolArray:
        """Its rectangle, where the frame has no mask."""
        labels = self._labels(position)
        if labels is not None and (own := labels == thing.instance_id + 1).any():
            return np.asarray(own)
        left, top, right, bottom = np.maximum(
            self._sightings[thing.instance_id][position].bbox_2d, 0
        )
        mask = np.zeros(self.frames[position].camera.size[::-1], bool)
        mask[top : bottom + 1, left : right + 1] = True
        return mask

    def color(self, thing: RoomObject) -> FloatArray | None:
        """The median in CIELAB over its best views; None if no frame shows it."""
        own = [self.pixels(view)[self.mask(thing, view)] for view in self.best_views(thing)]
        if not sum(map(len, own)):
            return None
        median = np.median(np.concatenate(own), axis=0).astype(np.float32) / 255
        return np.asarray(cv2.cvtColor(median[None, None], cv2.COLOR_RGB2Lab)[0, 0], float)

    def crop(self, thing: RoomObject, position: int) -> Image:
        """The object and what is round it, with its outline and the edges of its box."""
        pixels = self.pixels(position)
        size = np.array(pixels.shape[1::-1])
        corners = np.reshape(self._sightings[thing.instance_id][position].bbox_2d, (2, 2))
        side = max(_MARGIN * np.ptp(corners, axis=0).max(), _LEAST_CROP * size.min())
        extent = np.minimum(int(side), size)
        start = np.clip(corners.mean(axis=0) - extent / 2, 0, size - extent).astype(int)
        window = np.s_[start[1] : start[1] + extent[1], start[0] : start[0] + extent[0]]
        scale = _CROP_PX / extent.max()
        shown = tuple(np.maximum(1, np.round(extent * scale)).astype(int).tolist())
        crop = cv2.resize(pixels[window], shown, interpolation=cv2.INTER_CUBIC)
        edges = (box_edges_px(thing.box, self.frames[position]) - start + 0.5) * scale
        cv2.polylines(
            crop, list(edges.clip(-1e6, 1e6).astype(np.int32)), False, _BOX, 1, cv2.LINE_AA
        )
        mask = cv2.resize(self.mask(thing, position)[window].astype(np.float32), shown) > 0.5
        outline, _ = cv2.findContours(
            mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.drawContours(crop, outline, -1, _OUTLINE, 2, cv2.LINE_AA)
        return np.asarray(crop, np.uint8)
