"""Keeping matches that move with their neighbours. A deformed surface is affine only in small patches.

A match is trusted if an affine map through it and two neighbours also carries another. Each match is then
judged by how far it lies from the map of the trusted ones around it, which wins back lone matches that are right.
"""

import numpy as np
from scipy.spatial import KDTree

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray

_NEIGHBOURS = 8
_SURE_SUPPORT = 4  # of the six neighbours that do not define the map; such a match is never dropped
_NOISE_PX = 2.0
_BENDING = 0.1  # error allowed for each pixel of distance
_MOST_ZOOM = 6.0
_MOST_STRETCH = 2.5

_ROUNDS = 3
_WITNESSES = 24
_OUTLIER_PX = 4.0  # a witness this far from the map has half its say
_RESIDUAL_PX = 3.0
_RESIDUAL_BENDING = 0.4  # for each pixel to the nearest witness
_FURTHEST_PX = 60.0
_BLOCK = 1000


def _offsets(points: FloatArray, trusted: BoolArray, count: int) -> FloatArray:
    """(N, K, 4) from each match to the nearest trusted ones other than itself."""
    among = points[trusted]
    own = np.where(trusted, np.cumsum(trusted) - 1, -1)
    rows = np.asarray(KDTree(among).query(points, min(count + 1, len(among)))[1])
    others = np.take_along_axis(
        rows, np.argsort(rows == own[:, None], axis=1, kind="stable"), axis=1
    )[:, :-1]
    return np.asarray(among[others] - points[:, None])


def _support(before: FloatArray, after: FloatArray) -> IntArray:
    """From (N, K, 2) offsets of the neighbours in each view: how many others the best map of two of them carries.

    With offsets as complex numbers an affine map is z -> a z + b conj(z), and stretches by |a| + |b| and |a| - |b|.
    """
    z, w = before @ (1, 1j), after @ (1, 1j)
    i, j = np.triu_indices(z.shape[1], 1)
    det = z[:, i] * z[:, j].conj() - z[:, j] * z[:, i].conj()
    spans = np.abs(det) > 0.3 * np.abs(z[:, i] * z[:, j]) + 10
    det = np.where(spans, det, 1)
    a, b = (
        (w[:, i] * z[:, j].conj() - w[:, j] * z[:, i].conj()) / det,
        (z[:, i] * w[:, j] - z[:, j] * w[:, i]) / det,
    )
    most = np.abs(a) + np.abs(b)
    least = np.abs(a) - np.abs(b)
    plausible = (
        spans & (most < _MOST_ZOOM) & (least > 1 / _MOST_ZOOM) & (most < _MOST_STRETCH * least)
    )
    errors = np.abs(a[..., None] * z[:, None] + b[..., None] * z[:, None].conj() - w[:, None])
    carried = (errors < (_NOISE_PX + _BENDING * np.abs(w))[:, None]).sum(axis=2) - 2
    return np.asarray(np.where(plausible, carried, -1).max(axis=1))


def _supports(points: FloatArray) -> IntArray:
    # Neighbours in both views at once: a wrong match is seldom one, however many of them there are.
    blocks = np.array_split(
        _offsets(points, np.ones(len(points), bool), _NEIGHBOURS), len(points) // _BLOCK + 1
    )
    return np.concatenate([_support(block[..., :2], block[..., 2:]) for block in blocks])


def _fitting(points: FloatArray, trusted: BoolArray) -> BoolArray:
    """Which matches lie where the trusted ones around them, other than themselves, would put them."""
    offsets = _offsets(points, trusted, _WITNESSES)
    reach = np.linalg.norm(offsets[..., :2], axis=2)
    design = np.dstack([np.ones_like(reach), offsets[..., :2]])
    after = offsets[..., 2:]
    weights = nearness = 1 / (reach + 10) ** 2
    for _ in range(3):  # witnesses on another object, or across a fold, lose their say
        weighted = (design * weights[..., None]).transpose(0, 2, 1)
        maps = np.linalg.solve(weighted @ design + 1e-9 * np.eye(3), weighted @ after)
        misfit = np.square(design @ maps - after).sum(axis=2)
        weights = nearness / (1 + misfit / _OUTLIER_PX**2)
    zoom = np.sqrt(np.abs(np.linalg.det(maps[:, 1:]))).clip(1 / _MOST_ZOOM, 1.5)
    spread = np.sqrt((weights * misfit).sum(axis=1) / weights.sum(axis=1))
    alone = np.minimum(reach.min(axis=1), _FURTHEST_PX) * zoom
    allowed = _RESIDUAL_PX + _RESIDUAL_BENDING * alone + np.minimum(spread, 3)
    return np.asarray(np.linalg.norm(maps[:, 0], axis=1) < allowed)


def locally_consistent(first: FloatArray, second: FloatArray) -> BoolArray:
    """For the (M, 2) ends of matches. Fewer than four different ones cannot be tested, and are all kept."""
    ends = np.hstack([first, second])
    # No match vouches for a twin.
    _, rows, copies = np.unique(ends.round(), axis=0, return_index=True, return_inverse=True)
    points = ends[rows]
    if len(points) < 4:
        return np.ones(len(ends), bool)
    support = _supports(points)
    trusted = support > 0
    for _ in range(_ROUNDS):
        if trusted.sum() > 4:
            trusted = _fitting(points, trusted) | (support >= _SURE_SUPPORT)
    return np.asarray(trusted[copies.ravel()])
