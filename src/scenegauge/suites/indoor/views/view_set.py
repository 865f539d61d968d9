"""A room's frames as separate views: where each may bear a mark, which of them overlap, and how each stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.files import read_bytes
from scenegauge.formats.media.images import image_size
from scenegauge.scene.room import Frame
from scenegauge.suites.indoor.views.depth_map import DepthMap

GRID_SIDE = 52
BORDER = 0.06  # of a side; a mark and its letter keep clear of it
_OVERLAP_STEP = 7  # overlap is counted on every so many points of the grid
_MOST_KEPT_MAPS = 64
_MOST_ROLL_DEG = 20
_MOST_PITCH_DEG = 60


@dataclass(frozen=True, slots=True)
class ViewGrid:
    """The same places in every view, row by row, so that a task can tell what a place alone says."""

    shares: FloatArray  # (points, 2) of the width and the height
    pixels: IntArray  # (views, points, 2)
    xyz_camera: FloatArray  # (views, points, 3); zero for no reading
    ranges_m: FloatArray  # (views, points) in a straight line from the camera
    can_bear_mark: BoolArray  # (views, points)


@dataclass(frozen=True, slots=True)
class Overlaps:
    """By the view whose points are counted, and then the view that sees them."""

    shares: FloatArray  # (views, views) of the first one's image
    shifts: FloatArray  # (views, views, 2) how far they move on average, in widths and heights


def _fits_its_camera(frame: Frame) -> bool:
    """Marks and masks are in the camera's pixels."""
    assert frame.color is not None
    return image_size(read_bytes(frame.color), frame.color) == frame.camera.size


class ViewSet:
    """Views are numbered as the survey's frames are. No file is read until a task needs it."""

    def __init__(self, frames: Sequence[Frame], min_overlap: float) -> None:
        self.frames = frames
        self._min_overlap = min_overlap
        self.depth = lru_cache(_MOST_KEPT_MAPS)(lambda view: DepthMap(frames[view]))

    @cached_property
    def lacking(self) -> str | None:
        """Why no question can be asked on them; None if one can."""
        if not all(frame.color and frame.color.is_file() for frame in self.frames):
            return "frames_have_no_images"
        if not all(frame.depth and frame.depth.is_file() for frame in self.frames):
            return "frames_have_no_depth"
        if not all(map(_fits_its_camera, self.frames)):
            return "image_size_differs_from_camera"
        return None

    def pixels_at(self, view: int, shares: FloatArray) -> IntArray:
        return np.asarray(shares * self.frames[view].camera.size).astype(int)

    def shares_at(self, view: int, pixels: IntArray) -> FloatArray:
        return np.asarray((pixels + 0.5) / self.frames[view].camera.size)

    @cached_property
    def grid(self) -> ViewGrid:
        steps = np.linspace(BORDER, 1 - BORDER, GRID_SIDE)
        shares = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        pixels = np.array([self.pixels_at(view, shares) for view in range(len(self.frames))])
        xyz_camera = np.zeros((*pixels.shape[:2], 3))
        can_bear_mark = np.zeros(pixels.shape[:2], bool)
        for view, own in enumerate(pixels):
            xyz_camera[view] = self.depth(view).xyz_camera(own)
            can_bear_mark[view] = self.depth(view).can_bear_mark(own)
        return ViewGrid(
            shares, pixels, xyz_camera, np.linalg.norm(xyz_camera, axis=-1), can_bear_mark
        )

    def xyz_world(self, points: IntArray | slice) -> FloatArray:
        """(views, points, 3) of some of the grid."""
        rows = zip(self.frames, self.grid.xyz_camera[:, points], strict=True)
        return np.array([frame.world_from_camera.apply(xyz) for frame, xyz in rows])

    @cached_property
    def overlaps(self) -> Overlaps:
        points = slice(None, None, _OVERLAP_STEP)
        xyz_world = self.xyz_world(points)
        has_reading = self.grid.xyz_camera[:, points, 2] > 0
        count = len(self.frames)
        found = Overlaps(np.zeros((count, count)), np.zeros((count, count, 2)))
        for view in range(count):
            pixels, is_seen = self.depth(view).sees(xyz_world)
            is_seen &= has_reading
            moves = (self.shares_at(view, pixels) - self.grid.shares[points]) * is_seen[..., None]
            found.shares[:, view] = is_seen.mean(axis=1)
            found.shifts[:, view] = moves.sum(axis=1) / np.maximum(is_seen.sum(axis=1), 1)[:, None]
        return found

    @cached_property
    def related(self) -> BoolArray:
        """(views, views): two views, each of which shows enough of the other."""
        shares = self.overlaps.shares
        is_other = ~np.eye(len(shares), dtype=bool)
        return np.asarray(is_other & (np.minimum(shares, shares.T) >= self._min_overlap))

    @cached_property
    def rotations(self) -> FloatArray:
        """(views, 3, 3) of `world_from_camera`."""
        return np.array([frame.world_from_camera.rotation for frame in self.frames])

    @cached_property
    def headings_deg(self) -> FloatArray:
        """The way that each camera faces on the floor plan, anticlockwise from x."""
        return np.asarray(np.degrees(np.arctan2(self.rotations[:, 1, 2], self.rotations[:, 0, 2])))

    @cached_property
    def pitches_deg(self) -> FloatArray:
        """Positive looks up."""
        return np.asarray(np.degrees(np.arcsin(np.clip(self.rotations[:, 2, 2], -1, 1))))

    @cached_property
    def is_upright(self) -> BoolArray:
        """Which cameras have a heading that their holder would agree with."""
        rolls_deg = np.degrees(np.arctan2(self.rotations[:, 2, 0], -self.rotations[:, 2, 1]))
        is_level = np.abs(rolls_deg) <= _MOST_ROLL_DEG
        return np.asarray(is_level & (np.abs(self.pitches_deg) <= _MOST_PITCH_DEG))

    def turns_deg(self, firsts: IntArray | int, seconds: IntArray | int) -> FloatArray:
        """On the floor plan, from -180 to 180; positive is to the left."""
        turns = self.headings_deg[seconds] - self.headings_deg[firsts]
        return np.asarray((turns + 180) % 360 - 180)
