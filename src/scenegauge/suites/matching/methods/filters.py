"""Filters that drop wrong matches by their positions alone."""

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.formats.nonrigid.matches import Matched
from scenegauge.suites.matching.methods.local_filter import locally_consistent

_TRIPLES = 4000
_INLIER_DISTANCE = 0.2
_LEAST_SINGULAR_VALUE = 1e-3
_BLOCK = 1_000_000  # distances held at once


def _normalised(points: FloatArray) -> FloatArray:
    centred = points - points.mean()  # one scalar for x and y, as published
    return np.asarray(
        centred * np.sqrt(2) / max(float(np.linalg.norm(centred, axis=1).mean()), 1e-12)
    )


def ransac_inliers(first: FloatArray, second: FloatArray, rng: Generator) -> BoolArray:
    """The published nonrigid RANSAC: the plane in (x1, y1, x2, y2) that most matches lie near.

    Matches that span no plane cannot be tested, and are all kept.
    """
    points = np.hstack([_normalised(first), _normalised(second)])
    triples = points[rng.integers(len(points), size=(_TRIPLES, 3))]
    centres = triples.mean(axis=1)
    _, singular, axes = np.linalg.svd(triples - centres[:, None])
    planes = np.flatnonzero(singular[:, 1] > _LEAST_SINGULAR_VALUE)
    if not len(planes):
        return np.ones(len(points), bool)
    best = np.zeros(len(points), bool)
    for block in np.array_split(planes, min(len(planes), len(planes) * len(points) // _BLOCK + 1)):
        normals = axes[block, 2:]
        heights = (normals.reshape(-1, 4) @ points.T).reshape(len(block), 2, -1)
        apart = heights - normals @ centres[block, :, None]
        inliers = np.einsum("pkn,pkn->pn", apart, apart) < _INLIER_DISTANCE**2
        best = max(best, inliers[inliers.sum(axis=1).argmax()], key=np.count_nonzero)
    return best


def filtered(matched: Matched, name: str, rng: Generator) -> Matched:
    if name == "none" or not len(matched.matches):
        return matched
    first, second = matched.ends()
    return matched.keeping(
        ransac_inliers(first, second, rng)
        if name == "ransac"
        else locally_consistent(first, second)
    )
