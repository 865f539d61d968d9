"""The other ways in which a recording's files could be meant, and the search for one that fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import get_args

import numpy as np

from scenegauge.formats.rooms.quaternion_order import QuaternionOrder
from scenegauge.scans.conventions import CONVENTION_SETTINGS, Conventions, PoseOrigin
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.settings import CameraAxes, PoseDirection, Turn, Units, UpAxis

INDOOR_DEPTH_M = 0.3, 8.0
# Millimetres, then the scales of other datasets and sensors.
_DEPTH_SCALES = 1000.0, 100.0, 256.0, 512.0, 4000.0, 5000.0, 6553.5, 10000.0
_TURNS: tuple[Turn, ...] = get_args(Turn)
_OFFSETS = *range(1, 11), 12, 15, 20, 25, 30
# Of readings that fit alike, the one with fewer changes is the likelier.
_COST_OF_A_CHANGE = 0.01
_ROUNDS = 4
_STRETCHES = np.geomspace(1 / 4, 4, 29).tolist()


def is_indoors(depth_m: float) -> bool:
    return INDOOR_DEPTH_M[0] <= depth_m <= INDOOR_DEPTH_M[1]


def changed_settings(given: Conventions, other: Conventions) -> list[str]:
    return [name for name in CONVENTION_SETTINGS if getattr(given, name) != getattr(other, name)]


def as_settings(given: Conventions, other: Conventions) -> str:
    """What a user must set to get from one reading to the other."""
    names = changed_settings(given, other)
    # Unless it is stated, depth turns with the images.
    if "image_turn" in names and other.depth_quarters != other.image_quarters:
        names = list(dict.fromkeys([*names, "depth_turn"]))
    return " and ".join(f"{name}={getattr(other, name)}".removesuffix(".0") for name in names)


def filled_in(reading: Conventions, origin: PoseOrigin) -> Conventions:
    """With the files' own values for what nobody stated, so that equal readings compare equal."""
    return replace(
        reading,
        quaternions=reading.quaternions or origin.quaternions,
        poses=reading.poses or origin.direction,
        image_turn=reading.image_turn or 0,
    )


def of_poses(reading: Conventions) -> Iterator[Conventions]:
    """A matrix may have been made from a quaternion in the wrong order, too."""
    orders = dict.fromkeys([reading.quaternions, *get_args(QuaternionOrder)])
    for order, direction, axes in product(orders, get_args(PoseDirection), get_args(CameraAxes)):
        yield replace(reading, quaternions=order, poses=direction, camera_axes=axes)


@dataclass(frozen=True, slots=True)
class Alternatives:
    """Changes to some aspects of a reading that leave the others as they are."""

    aspects: Aspect
    settled: Aspect
    depth_m: Callable[[Conventions], float] | None  # the usual depth under a reading
    has_units: bool  # false for a dataset, whose geometry is in metres

    def _turns(self, reading: Conventions) -> Iterator[Conventions]:
        for turn in _TURNS if self.aspects & (Aspect.COLORS | Aspect.DEPTH) else ():
            if Aspect.COLORS in self.settled:
                yield replace(reading, depth_turn=turn)
            elif Aspect.DEPTH in self.settled:
                yield replace(reading, image_turn=turn, depth_turn=_TURNS[reading.depth_quarters])
            else:
                yield replace(reading, image_turn=turn)

    def _offsets(self, reading: Conventions) -> Iterator[Conventions]:
        if not self.aspects & (Aspect.COLORS | Aspect.DEPTH):
            return
        for step in (sign * size for size in _OFFSETS for sign in (1, -1)):
            if Aspect.COLORS in self.settled:
                yield replace(reading, depth_offset=reading.depth_offset + step)
                continue
            moved = replace(reading, frame_offset=reading.frame_offset + step)
            if Aspect.DEPTH in self.settled:
                moved = replace(moved, depth_offset=reading.depth_offset + step)
            yield moved

    def _scales(self, reading: Conventions) -> Iterator[Conventions]:
        """Frames agree at any common scale, so only those whose depth is a room's are tried."""
        if Aspect.DEPTH not in self.aspects or self.depth_m is None:
            return
        others = [replace(reading, depth_scale=scale) for scale in _DEPTH_SCALES]
        if self.has_units:
            others = [replace(reading, units=units) for units in get_args(Units)] + others
        yield from (other for other in others if is_indoors(self.depth_m(other)))

    def _worlds(self, reading: Conventions) -> Iterator[Conventions]:
        if Aspect.WORLD not in self.aspects:
            return
        for turn in _TURNS:
            yield replace(reading, poses_turn=turn)
            yield from (replace(reading, poses_up=up, poses_turn=turn) for up in get_args(UpAxis))
        yield from (replace(reading, poses_units=units) for units in get_args(Units))

    def near(self, reading: Conventions) -> Iterator[Conventions]:
        """One kind of change at a time."""
        if Aspect.POSES in self.aspects:
            yield from of_poses(reading)
        for kind in (self._turns, self._offsets, self._scales, self._worlds):
            yield from kind(reading)

    def far(self, reading: Conventions) -> Iterator[Conventions]:
        """Pairs of changes, of which neither fits any better alone."""
        if Aspect.POSES not in self.aspects:
            return
        for other in of_poses(reading):
            yield from self._turns(other)
            yield from (replace(other, frame_offset=other.frame_offset + step) for step in (1, -1))
            if other.quaternions != reading.quaternions:
                continue
            yield from self._scales(other)
            if Aspect.WORLD in self.aspects:
                yield from (replace(other, poses_up=up) for up in ("y", "-y", "z"))


def best_reading(
    evidence: FitEvidence, start: Conventions, others: Alternatives
) -> tuple[Conventions, float]:
    """The reading that fits best, and its fit."""

    @cache
    def fit(reading: Conventions) -> float:
        return evidence.fit(reading) or 0.0

    def merit(reading: Conventions) -> float:
        return fit(reading) - _COST_OF_A_CHANGE * len(changed_settings(start, reading))

    best = max([start, *others.near(start)], key=merit)
    if fit(best) < evidence.sure:
        best = max([best, *others.far(start)], key=merit)
    for _ in range(_ROUNDS):
        if best == start:
            break
        better = max([best, *others.near(best)], key=merit)
        if better == best:
            break
        best = better
    return best, fit(best)


def better_stretch(evidence: FitEvidence, reading: Conventions, fit: float | None) -> float | None:
    """A factor for the depth that no usual unit explains, as poses from photographs alone have."""
    if Aspect.DEPTH not in evidence.tells:
        return None
    others = (replace(reading, depth_scale=reading.depth_scale / each) for each in _STRETCHES)
    fits = [evidence.fit(other) or 0 for other in others]
    if not evidence.is_far_better(max(fits), fit):
        return None
    return float(_STRETCHES[np.argmax(fits)])
