"""Matches between neighbouring frames as evidence, which needs neither depth nor geometry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.sampling import evenly
from scenegauge.formats.media.frame_images import resize_color
from scenegauge.scans.captures import camera_after, pose_of, stored_size_for
from scenegauge.scans.conventions import Conventions
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.reader import Capture

_PAIRS = 7
_LEAST_PAIRS = 3
_LEAST_MATCHES = 12
_LONGEST_PX = 320
_APART_RAD = math.radians(6)
_MOST_FRAMES_APART = 40
_ON_ITS_LINE_RAD = math.radians(1.0)


@dataclass(frozen=True, slots=True, eq=False)
class _MatchedPair:
    indices: tuple[int, int]
    points: FloatArray  # (2, N, 2), as shares of the stored image's width and height


@dataclass(frozen=True, slots=True, eq=False)
class _Features:
    pixels: FloatArray
    descriptors: NDArray[Any]


def _partner(capture: Capture, index: int) -> int | None:
    """The first later frame that has turned enough. That angle is the same under every reading."""
    first = capture.shots[index].world_from_camera
    partner = None
    for later in range(index + 1, min(index + _MOST_FRAMES_APART, len(capture.shots))):
        pose = capture.shots[later].world_from_camera
        if first and pose:
            partner = later
            if np.trace(first.rotation.T @ pose.rotation) < 1 + 2 * math.cos(_APART_RAD):
                break
    return partner


def _frame_pairs(capture: Capture, indices: Sequence[int]) -> list[tuple[int, int]]:
    partners = ((index, _partner(capture, index)) for index in indices)
    return [(index, partner) for index, partner in partners if partner is not None]


def _features(image: Image) -> _Features:
    grey = cv2.createCLAHE(3, (4, 4)).apply(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    finder = cv2.ORB.create(400, 1.3, 3, edgeThreshold=15, fastThreshold=10)
    corners, descriptors = finder.detectAndCompute(grey, None)
    return _Features(np.array([corner.pt for corner in corners]), descriptors)


def _matched(first: _Features, second: _Features) -> FloatArray | None:
    """(2, N, 2) pixels that some motion of the camera explains."""
    if min(len(first.pixels), len(second.pixels)) < _LEAST_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first.descriptors, second.descriptors, 2)
    clear = [best for best, other in nearest if best.distance < 0.75 * other.distance]
    if len(clear) < _LEAST_MATCHES:
        return None
    here = first.pixels[[match.queryIdx for match in clear]]
    there = second.pixels[[match.trainIdx for match in clear]]
    motion, explained = cv2.findFundamentalMat(here, there, cv2.FM_RANSAC, 2, 0.99, 200)
    if motion is None or explained.sum() < _LEAST_MATCHES:
        return None
    return np.array([here, there])[:, explained.ravel() > 0]


def _rays(capture: Capture, index: int, points: FloatArray, reading: Conventions) -> FloatArray:
    """Unit vectors in the camera's frame."""
    for _ in range(reading.image_quarters):
        points = np.column_stack([1 - points[:, 1], points[:, 0]])
    camera = camera_after(capture, capture.shots[index].camera, reading.image_quarters)
    rays = camera.unproject(points * camera.size - 0.5, np.ones(len(points)))
    return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))


def _share_that_meet(first: FloatArray, second: FloatArray, baseline: FloatArray) -> float:
    """Of pairs of rays in the world, those that are parallel or meet in front of both cameras."""
    are_parallel = np.linalg.norm(first - second, axis=1) < _ON_ITS_LINE_RAD
    normal = np.cross(baseline, first)
    in_plane = np.abs((normal * second).sum(axis=1)) < _ON_ITS_LINE_RAD * np.linalg.norm(
        normal, axis=1
    )
    between = np.cross(first, second)
    in_front = ((normal * between).sum(axis=1) > 0) & (
        (np.cross(baseline, second) * between).sum(axis=1) > 0
    )
    return float((are_parallel | (in_plane & in_front)).mean())


class MatchesBetweenFrames(FitEvidence):
    """The share of matched points whose rays meet, on average over pairs of frames."""

    name = "matches_between_frames"
    claim = "the rays of matched points meet"
    tells = Aspect.POSES | Aspect.COLORS
    poor = good = 0.6
    sure = 0.88
    lead = 0.2

    def __init__(self, capture: Capture, indices: Sequence[int], image_px: int) -> None:
        """More pairs of frames are read only if too few of the first ones match."""
        pairs = _frame_pairs(capture, indices)
        self._capture = capture
        self._pairs: list[_MatchedPair] = []
        first = evenly(pairs, _PAIRS)
        self._match(first, image_px)
        if len(self._pairs) < _PAIRS / 2:
            self._match([pair for pair in pairs if pair not in first], image_px)
        self.frames = len({index for pair in self._pairs for index in pair.indices})

    def _match(self, pairs: Sequence[tuple[int, int]], image_px: int) -> None:
        indices = sorted({index for pair in pairs for index in pair})
        if not indices:
            return
        size = stored_size_for(self._capture, indices[0], image_px)
        small = stored_size_for(self._capture, indices[0], _LONGEST_PX)
        features = {
            index: _features(resize_color(image, small))
            for index, image in zip(indices, self._capture.colors(indices, size), strict=True)
            if image is not None
        }
        for first, second in pairs:
            if first in features and second in features:
                pixels = _matched(features[first], features[second])
                if pixels is not None:
                    self._pairs.append(_MatchedPair((first, second), (pixels + 0.5) / small))

    def fit(self, reading: Conventions) -> float | None:
        shares = []
        for pair in self._pairs:
            first, second = (pose_of(self._capture, index, reading) for index in pair.indices)
            if first is None or second is None:
                continue
            here, there = (
                _rays(self._capture, index, points, reading)
                for index, points in zip(pair.indices, pair.points, strict=True)
            )
            baseline = second.translation - first.translation
            shares.append(
                _share_that_meet(here @ first.rotation.T, there @ second.rotation.T, baseline)
            )
        if len(shares) < max(_LEAST_PAIRS, len(self._pairs) / 2):
            return None
        return float(np.mean(shares))
