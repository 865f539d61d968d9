"""Whether paths run into other people's true paths, or into the map."""

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.scene.floor_map import FloorMap

_CHECKS_PER_STEP = 25


def meets_others(
    paths: FloatArray, others: FloatArray, valid: BoolArray, reach_m: float
) -> BoolArray:
    """(K,): which (K, T, 2) paths come nearer than `reach_m` to one of (P, T, 2) others at the same time.

    Between two steps both walk straight, so people who swap places collide.
    """
    low, high = paths.min(axis=(0, 1)) - reach_m, paths.max(axis=(0, 1)) + reach_m
    unseen = ~valid[..., None]
    is_apart = ((others < low) | unseen).all(axis=1) | ((others > high) | unseen).all(axis=1)
    is_near = ~is_apart.any(axis=1)
    valid = valid[is_near]
    apart = paths[:, None] - others[is_near]
    apart = apart[..., 0] + 1j * apart[..., 1]
    moved = np.diff(apart, axis=2, append=apart[..., -1:])
    moved[..., :-1] *= valid[:, 1:]
    share = -(apart * moved.conj()).real / np.maximum(np.square(np.abs(moved)), 1e-18)
    nearest_m = np.abs(apart + np.clip(share, 0, 1) * moved)
    return np.asarray(((nearest_m < reach_m) & valid).any(axis=(1, 2)))


def meets_map(paths: FloatArray, observed: FloatArray, floor: FloorMap) -> BoolArray:
    """(K,): which paths leave the map, or the shade that it has under the observed positions.

    So the floor may have any colour. A path is followed from the last observed position.
    """
    starts = np.concatenate([np.broadcast_to(observed[-1], paths[:, :1].shape), paths[:, :-1]], 1)
    shares = np.arange(1, _CHECKS_PER_STEP + 1)[:, None] / _CHECKS_PER_STEP
    points = starts[:, :, None] + shares * (paths - starts)[:, :, None]
    is_blocked = floor.differs(points, np.quantile(floor.shades(observed), 0.5, method="lower"))
    return np.asarray((is_blocked | ~floor.holds(points)).any(axis=(1, 2)))
