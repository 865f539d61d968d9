"""Turned rectangles on the ground, each an array of x, y, heading, length, width. Touching counts as contact."""

import math

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel

_SIGNS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2


def wrapped(angle_rad: FloatArray | float) -> FloatArray:
    """The same angle within [-pi, pi)."""
    return np.asarray((angle_rad + math.pi) % math.tau - math.pi)


def with_size(poses: FloatArray, length_m: float, width_m: float) -> FloatArray:
    """(..., 5) rectangles of one size, from rows that begin with x, y and heading."""
    rectangles = np.empty((*poses.shape[:-1], 5))
    rectangles[..., :3] = poses[..., :3]
    rectangles[..., 3:] = length_m, width_m
    return rectangles


def corners_of(rectangles: FloatArray) -> FloatArray:
    """(..., 4, 2) corners, counter-clockwise from the front left."""
    cos = np.cos(rectangles[..., 2:3])
    sin = np.sin(rectangles[..., 2:3])
    along = rectangles[..., 3:4] * _SIGNS[:, 0]
    across = rectangles[..., 4:5] * _SIGNS[:, 1]
    x, y = (
        rectangles[..., 0:1] + cos * along - sin * across,
        rectangles[..., 1:2] + sin * along + cos * across,
    )
    return np.stack([x, y], axis=-1)


def seen_from(pose: FloatArray, placed: FloatArray) -> FloatArray:
    """Points (..., 2), poses (..., 3) or rectangles (..., 5) in the frame of `pose`: x ahead, y left."""
    cos = math.cos(pose[2])
    sin = math.sin(pose[2])
    x, y = placed[..., 0] - pose[0], placed[..., 1] - pose[1]
    local = np.array(placed, float)
    local[..., 0] = cos * x + sin * y
    local[..., 1] = cos * y - sin * x
    if placed.shape[-1] > 2:
        local[..., 2] = wrapped(placed[..., 2] - pose[2])
    return local


def in_world(pose: FloatArray, ahead_m: FloatArray, left_m: FloatArray) -> FloatArray:
    """(K, 2) points that lie so far ahead of a pose and to its left. It undoes `seen_from`."""
    world = complex(pose[0], pose[1]) + (ahead_m + 1j * left_m) * np.exp(1j * pose[2])
    return np.column_stack([world.real, world.imag])


@kernel
def _axis(first: FloatArray, second: FloatArray, index: int) -> tuple[float, float, float]:
    """One of the four separating axes, and the distance along it at which the centres are just apart."""
    own, other = (first, second) if index < 2 else (second, first)
    angle = own[2] + (index % 2) * math.pi / 2
    turn = other[2] - angle
    reach = own[3 + index % 2] + abs(math.cos(turn)) * other[3] + abs(math.sin(turn)) * other[4]
    return math.cos(angle), math.sin(angle), reach / 2


@kernel
def separation(first: FloatArray, second: FloatArray) -> float:
    """The widest gap along an edge's normal: at most their distance when apart, minus their overlap's depth if not."""
    widest = -math.inf
    for index in range(4):
        x, y, reach = _axis(first, second, index)
        widest = max(widest, abs((second[0] - first[0]) * x + (second[1] - first[1]) * y) - reach)
    return widest


@kernel
def first_contact(
    first: FloatArray, second: FloatArray, dx: float, dy: float, limit: float
) -> float:
    """The least t in [0, limit] at which `first`, shifted by t (dx, dy), touches `second`; else infinity."""
    start, end = 0.0, limit
    for index in range(4):
        x, y, reach = _axis(first, second, index)
        offset, rate = (second[0] - first[0]) * x + (second[1] - first[1]) * y, dx * x + dy * y
        if abs(rate) > 1e-12:
            one, other = (offset - reach) / rate, (offset + reach) / rate
            start, end = max(start, min(one, other)), min(end, max(one, other))
        elif abs(offset) > reach:
            return math.inf
    return start if start <= end else math.inf


@kernel
def _separations(first: FloatArray, second: FloatArray, out: FloatArray) -> None:
    for row in range(len(out)):
        out[row] = separation(first[row], second[row])


def separations(first: FloatArray, second: FloatArray) -> FloatArray:
    """`separation` of two arrays of rectangles, broadcast against each other."""
    shape = np.broadcast_shapes(first.shape, second.shape)
    one, other = (
        np.array(np.broadcast_to(side, shape), float, order="C").reshape(-1, 5)
        for side in (first, second)
    )
    out = np.empty(len(one))
    _separations(one, other, out)
    return out.reshape(shape[:-1])


def touching(first: FloatArray, second: FloatArray) -> BoolArray:
    """Whether rectangles touch, for two arrays that are broadcast against each other. Far ones cost little."""
    apart_m = np.hypot(first[..., 0] - second[..., 0], first[..., 1] - second[..., 1])
    reach_m = (first[..., 3] + first[..., 4]) / 2 + (second[..., 3] + second[..., 4]) / 2
    found = np.asarray(apart_m <= reach_m)
    one, other = np.broadcast_arrays(first, second)
    found[found] = separations(one[found], other[found]) <= 0
    return found
