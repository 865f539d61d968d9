"""Narrowing a mixture to what the rest of a sentence allows, and making it a mixture again."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.zones import (
    Zone,
    even_points,
    least_miss_m,
    world_from_box,
)

_LEAST_POINTS = 256
_MOST_POINTS = 1536
_POINTS_PER_PIECE = 96
_LEAST_SIGMA_M = 0.1
_SPLIT_SIGMA_M = 0.3  # a piece that is narrower stays whole
_MAX_SPLITS = 6
# Gaussians with the spread of neighbouring pieces would leave a dip between them.
_OVERLAP = 1.3
# Zones are drawn for small things, and the centre of a large one may lie well outside them.
_TAIL = 0.04
_TAIL_M = 0.6


@dataclass(frozen=True, slots=True)
class Condition:
    """The target is in one of the zones, or else is in none."""

    zones: tuple[Zone, ...]
    soft_m: float  # how far past their edge it may still be
    excludes: bool = False
    doubt: float = 0.0  # the weight that is left to a point that fails it

    def shares(self, points: FloatArray, weights: FloatArray) -> FloatArray:
        """Where no likely point meets it, those that come nearest are taken to."""
        miss_m = least_miss_m(self.zones, points)
        if not self.excludes:
            miss_m = np.maximum(miss_m - miss_m[weights >= 0.3 * weights.max()].min(), 0)
        fit = np.exp(-0.5 * np.minimum(miss_m / self.soft_m, 30) ** 2)
        if self.excludes:
            fit = 1 - fit
        return np.asarray(fit + max(self.doubt, 1e-9))


@dataclass(frozen=True, slots=True)
class Spot:
    """What a hypothesis says beyond one of the six relations to its anchors."""

    zone: Zone | None = None  # where the target is drawn from; None leaves that to the predictor
    conditions: tuple[Condition, ...] = ()
    height_m: float | None = None  # for "on the floor"
    heading: float = 0.0  # pieces are cut along these axes, so that they turn with the room
    is_coarse: bool = False  # one Gaussian will do


@cache
def _normal_points() -> FloatArray:
    return np.asarray(np.vectorize(NormalDist().inv_cdf)(even_points(_MOST_POINTS)))


def _drawn_from(mixture: Mixture, turn: FloatArray, count: int) -> FloatArray:
    variances, axes = np.linalg.eigh(mixture.covariances)
    roots = axes * np.sqrt(variances)[:, None] @ axes.transpose(0, 2, 1)
    turns = (np.arange(count) + 0.5) / count
    chosen = np.searchsorted(np.cumsum(mixture.weights)[:-1], turns)
    noise = np.einsum("nij,nj->ni", roots[chosen], _normal_points()[:count] @ turn.T)
    return np.asarray(mixture.means[chosen] + noise)


def _moments(
    points: FloatArray, weights: FloatArray, piece: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weight, mean and covariance of each piece."""
    belongs = (piece == np.arange(piece.max() + 1)[:, None]) * weights
    totals = belongs.sum(axis=1)
    means = belongs @ points / totals[:, None]
    offsets = points - means[piece]
    products = (offsets[:, :, None] * offsets[:, None, :]).reshape(-1, 9)
    return totals, means, (belongs @ products / totals[:, None]).reshape(-1, 3, 3)


def _fitted(points: FloatArray, weights: FloatArray, splits: int) -> Mixture:
    """Each piece is halved across its widest axis, again and again."""
    piece: IntArray = np.zeros(len(points), np.int64)
    was_cut = np.zeros((len(points), 3), bool)
    rows = np.arange(len(points))
    totals, means, covariances = _moments(points, weights, piece)
    for _ in range(splits):
        variances = np.diagonal(covariances, axis1=1, axis2=2)
        is_wide = (variances.max(axis=1) > _SPLIT_SIGMA_M**2)[piece]
        if not is_wide.any():
            break
        axis = variances.argmax(axis=1)[piece]
        was_cut[rows, axis] |= is_wide
        is_beyond = is_wide & (points[rows, axis] > means[piece, axis])
        piece = np.unique(2 * piece + is_beyond, return_inverse=True)[1]
        totals, means, covariances = _moments(points, weights, piece)
    stretch = np.ones_like(means)
    stretch[piece] = np.where(was_cut, _OVERLAP, 1.0)
    covariances = covariances * stretch[:, :, None] * stretch[:, None, :]
    return Mixture(totals / totals.sum(), means, covariances + _LEAST_SIGMA_M**2 * np.eye(3))


def narrowed(spot: Spot, placed: Mixture | None, pieces: float) -> Mixture:
    """`placed` is the predictor's answer, for a spot without a zone. It gets about `pieces` Gaussians at most."""
    turn = world_from_box(spot.heading)
    splits = 0 if spot.is_coarse else min(_MAX_SPLITS, int(math.log2(max(1.0, pieces))))
    count = min(_MOST_POINTS, max(_LEAST_POINTS, _POINTS_PER_PIECE * 2**splits))
    if spot.zone is not None:
        points = spot.zone.points(count)
    elif placed is not None:
        points = _drawn_from(placed, turn, count)
    else:
        raise ValueError("a spot needs a zone or a mixture")
    if spot.height_m is not None:
        points[:, 2] = spot.height_m
    weights = np.ones(len(points))
    for condition in spot.conditions:
        weights *= condition.shares(points, weights)
        weights /= weights.max()
    kept = weights > 1e-3
    origin = points[0]
    local = _fitted((points[kept] - origin) @ turn, weights[kept], splits)
    if splits:
        tail = Mixture.gaussian(local.mean, local.covariance + _TAIL_M**2 * np.eye(3))
        local = Mixture.blend([local, tail], [1 - _TAIL, _TAIL])
    return local.moved(turn, origin)
