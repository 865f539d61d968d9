"""A piece at another size, with the things on it."""

import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.parts import Patch, Shape
from scenegauge.procedural.rooms.pieces import Piece, overlaps, placed, size_of
from scenegauge.procedural.rooms.variants.arrangement import PieceCluster

_RATIO = (1.58, 1.95)  # of the longest edges
_MOST_LEFT_OFF_M = 0.35  # a larger thing that loses its place stops the change

_WHOLE = (True, True, True)
_FACE = (True, False, True)
_FOOTPRINT = (True, True, False)
_WIDTH = (True, False, False)
_HEIGHT = (False, False, True)


@dataclass(frozen=True, slots=True)
class _Sizes:
    """A kind that is sold in sizes far apart."""

    longest_m: tuple[float, float]
    stretches: tuple[bool, bool, bool]  # across, in depth and in height


_SIZES = {
    "backpack": _Sizes((0.26, 0.75), _WHOLE),
    "basket": _Sizes((0.22, 0.8), _WHOLE),
    "bookshelf": _Sizes((0.8, 2.4), _HEIGHT),
    "bottle": _Sizes((0.14, 0.42), _WHOLE),
    "bowl": _Sizes((0.12, 0.45), _WHOLE),
    "bucket": _Sizes((0.18, 0.5), _WHOLE),
    "cardboard box": _Sizes((0.22, 1.0), _WHOLE),
    "clock": _Sizes((0.18, 0.75), _FACE),
    "coffee table": _Sizes((0.55, 1.7), _WIDTH),
    "computer tower": _Sizes((0.25, 0.7), _WHOLE),
    "crate": _Sizes((0.25, 0.8), _WHOLE),
    "desk": _Sizes((0.8, 2.4), _WIDTH),
    "dresser": _Sizes((0.6, 2.2), _WIDTH),
    "fan": _Sizes((0.45, 1.6), _WHOLE),
    "file cabinet": _Sizes((0.55, 1.6), _HEIGHT),
    "fireplace": _Sizes((0.9, 2.3), _WIDTH),
    "floor lamp": _Sizes((1.0, 2.1), _HEIGHT),
    "guitar": _Sizes((0.52, 1.2), _WHOLE),
    "heater": _Sizes((0.28, 0.9), _WHOLE),
    "mirror": _Sizes((0.35, 1.7), _FACE),
    "monitor": _Sizes((0.33, 1.0), _WHOLE),
    "paper bag": _Sizes((0.2, 0.65), _WHOLE),
    "picture": _Sizes((0.25, 1.7), _FACE),
    "plant": _Sizes((0.15, 2.0), _WHOLE),
    "printer": _Sizes((0.28, 0.75), _WHOLE),
    "radiator": _Sizes((0.5, 2.0), _WIDTH),
    "refrigerator": _Sizes((0.82, 2.1), _HEIGHT),
    "rug": _Sizes((0.6, 3.6), _FOOTPRINT),
    "shelf": _Sizes((0.4, 2.0), _WIDTH),
    "shoe rack": _Sizes((0.5, 1.5), _WIDTH),
    "sofa": _Sizes((1.25, 3.3), _WIDTH),
    "stool": _Sizes((0.3, 0.85), _HEIGHT),
    "suitcase": _Sizes((0.4, 1.1), _WHOLE),
    "table lamp": _Sizes((0.22, 0.85), _WHOLE),
    "towel": _Sizes((0.35, 1.3), _FACE),
    "trash bin": _Sizes((0.22, 0.95), _WHOLE),
    "tv": _Sizes((0.5, 1.9), _FACE),
    "tv stand": _Sizes((0.8, 2.6), _WIDTH),
    "vase": _Sizes((0.12, 0.65), _WHOLE),
    "whiteboard": _Sizes((0.6, 2.6), _FACE),
    "window": _Sizes((0.6, 2.8), _WIDTH),
}


def other_scales(piece: Piece, rng: Generator) -> list[FloatArray]:
    """Factors along its own axes that give it a size of its kind, far from its own.

    The larger come first, since they more often find no room.
    """
    sizes = _SIZES.get(piece.category)
    if sizes is None:
        return []
    lengths = size_of(piece.shape)
    stretched = lengths[list(sizes.stretches)].max()
    fixed = lengths[~np.array(sizes.stretches)].max(initial=0)
    ratios = rng.uniform(*_RATIO), _RATIO[0]
    found = []
    for power in (1, -1):
        for ratio in ratios:
            longest_m = lengths.max() * ratio**power
            least_m, most_m = sizes.longest_m
            if max(least_m, fixed) <= longest_m <= most_m and longest_m / stretched < 2.2:
                found.append(np.where(sizes.stretches, longest_m / stretched, 1.0))
    return found


def _scaled_patch(patch: Patch, scale: FloatArray) -> Patch:
    normals = patch.normals / scale
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
    return replace(patch, vertices=patch.vertices * scale, normals=normals)


def scaled_shape(shape: Shape, scale: FloatArray) -> Shape:
    scaled = copy.copy(shape)
    scaled.patches = [_scaled_patch(patch, scale) for patch in shape.patches]
    if shape.top:
        (x0, x1), (y0, y1), z = shape.top
        across, deep, high = scale.tolist()
        scaled.top = (x0 * across, x1 * across), (y0 * deep, y1 * deep), z * high
    return scaled


def reshaped(piece: Piece, shape: Shape, pose: Pose) -> Piece:
    return placed(piece.category, shape, pose, piece.support)


def stands_on(load: Piece, base: Piece) -> bool:
    """Whether it rests on the base's top, and overhangs nowhere."""
    if base.shape.top is None:
        return False
    (x0, x1), (y0, y1), z = base.shape.top
    low, high = reshaped(load, load.shape, base.pose.inverse() @ load.pose).bounds
    is_within = np.all(low[:2] >= (x0 - 1e-6, y0 - 1e-6)) and np.all(high[:2] <= (x1, y1))
    return bool(is_within and abs(low[2] - z) < 2e-3)


def _in_its_place(piece: Piece, scale: FloatArray) -> Piece:
    """What hangs keeps its middle, and what stands keeps its back, or on furniture its middle."""
    shape = scaled_shape(piece.shape, scale)
    grown = size_of(shape) - size_of(piece.shape)
    shift = np.zeros(3)
    if piece.support is not None:
        shift[1] = -grown[1] / 2
    elif piece.bounds[0, 2] > 0.2:
        shift[2] = -grown[2] / 2
    return reshaped(piece, shape, piece.pose @ Pose.from_yaw(0, shift))


def _carried(load: Piece, old: Piece, new: Piece, scale: FloatArray) -> Pose:
    """The move that keeps a load at the same part of its base."""
    foot = load.bounds.mean(axis=0)
    foot[2] = load.bounds[0, 2]
    return Pose.from_yaw(0, new.pose.apply(old.pose.inverse().apply(foot) * scale) - foot)


def resized(
    cluster: PieceCluster, piece: Piece, scale: FloatArray
) -> tuple[PieceCluster, Piece] | None:
    """The cluster and the piece as they would be; None if they would not hold together."""
    new = _in_its_place(piece, scale)
    base = cluster.base_of(piece)
    if base is not None and not stands_on(new, base):
        return None
    apart = [piece, *cluster.loads_of(piece), *cluster.bases_of(piece)]
    standing = [each.bounds for each in cluster.pieces if each not in apart]
    if overlaps(new.bounds, standing):
        return None
    becomes = {each: each for each in cluster.pieces if each not in cluster.loads_of(piece)}
    becomes[piece] = new
    for load in (each for each in cluster.pieces if each.support is piece.shape):
        move = _carried(load, piece, new, scale)
        stack = {each: each.moved(move) for each in (load, *cluster.loads_of(load))}
        stack[load] = replace(stack[load], support=new.shape)
        is_free = not any(overlaps(each.bounds, standing) for each in stack.values())
        if is_free and stands_on(stack[load], new):
            becomes |= stack
            standing += [each.bounds for each in stack.values()]
        elif size_of(load.shape).max() > _MOST_LEFT_OFF_M:
            return None
    pieces = tuple(becomes[each] for each in cluster.pieces if each in becomes)
    return replace(cluster, pieces=pieces), new
