"""The peer of bench_matching.py: `DATASET SUBMISSION RESULT` writes the three published means, and checks nothing."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

MOST_UV_GAP, THRESHOLD_PX = 300, 3


def read_view(rgba):
    paths = (rgba.with_name(f"{prefix}_00000.png") for prefix in ("bgmask", "segmentation", "uv"))
    return [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths]


def scores(first, second, entry):
    """A tree holds one instance's pixels, and is built only where that instance has a keypoint."""
    (mask1, ids1, uv1), (mask2, ids2, uv2) = read_view(first), read_view(second)
    points1, points2, matches = (np.array(entry[name]) for name in ("keypoints1", "keypoints2", "matches"))
    (x1, y1), (x2, y2) = points1.astype(int).T, points2.astype(int).T
    on1, on2 = mask1[y1, x1] > 0, mask2[y2, x2] > 0
    truth = np.full(points1.shape, np.inf)
    for instance in np.unique(ids1[y1, x1][on1]):
        ys, xs = np.nonzero(ids2 == instance)
        rows = np.flatnonzero(on1 & (ids1[y1, x1] == instance))
        tree = KDTree(uv2[ys, xs], balanced_tree=False, compact_nodes=False)
        gaps, nearest = tree.query(uv1[y1[rows], x1[rows]])
        is_near = gaps <= MOST_UV_GAP
        truth[rows[is_near]] = np.column_stack([xs, ys])[nearest[is_near]]
    i, j = matches[on1[matches[:, 0]] & on2[matches[:, 1]]][:, :2].T
    right = (np.linalg.norm(points2[j] - truth[i], axis=1) < THRESHOLD_PX).sum()
    known = truth[np.isfinite(truth[:, 0])]
    repeated = (KDTree(known).query(points2[on2])[0] < THRESHOLD_PX).sum()
    return right / min(on1.sum(), on2.sum()), right / len(i), repeated / len(known)


if __name__ == "__main__":
    dataset, submission, result = map(Path, sys.argv[1:])
    pairs = json.loads((dataset / "selected_pairs.json").read_text())[submission.stem]
    entries = json.loads(submission.read_text())
    found = [scores(dataset / one, dataset / two, entry) for (one, two), entry in zip(pairs, entries, strict=True)]
    result.write_text(json.dumps(dict(zip(("ms", "ma", "rr"), np.mean(found, axis=0), strict=True))))
