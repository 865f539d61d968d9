"""SIFT, RootSIFT and ORB, matched as mutual nearest neighbours."""

from collections.abc import Callable

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.matching.methods.method import Method
from scenegauge.suites.matching.samples import Sample

Features = tuple[FloatArray, FloatArray]  # (N, 2) keypoints and (N, D) descriptors
_BLOCK = 1024


def mutual_nearest(first: FloatArray, second: FloatArray) -> IntArray:
    """(M, 2) rows of descriptors that are each other's nearest."""
    if not len(first) or not len(second):
        return np.zeros((0, 2), np.int64)

    def nearest(asking: FloatArray, offered: FloatArray) -> IntArray:
        halves = np.square(offered).sum(axis=1) / 2
        starts = range(0, len(asking), _BLOCK)
        return np.concatenate(
            [
                (asking[start : start + _BLOCK] @ offered.T - halves).argmax(axis=1)
                for start in starts
            ]
        )

    forth = nearest(first, second)
    back = nearest(second, first)
    rows = np.flatnonzero(back[forth] == np.arange(len(first)))
    return np.column_stack([rows, forth[rows]])


def extractor(name: str, max_keypoints: int) -> Callable[[Sample], Features]:
    detector = cv2.ORB.create(max_keypoints) if name == "orb" else cv2.SIFT.create(max_keypoints)

    def extract(sample: Sample) -> Features:
        found, described = detector.detectAndCompute(sample["image"], sample["mask"])
        if not len(found):
            return np.zeros((0, 2)), np.zeros((0, 0), np.float32)
        # Between rows of bits, the squared Euclidean distance is the Hamming distance.
        values = (
            np.unpackbits(np.asarray(described, np.uint8), axis=1) if name == "orb" else described
        )
        descriptors = values.astype(np.float32)
        if name == "rootsift":
            # Whole numbers add up exactly, so the result does not depend on the BLAS library or its threads.
            descriptors = np.round(
                2048 * np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
            )
        return np.array([each.pt for each in found])[:max_keypoints], descriptors[:max_keypoints]

    return extract


def classical_method(name: str, max_keypoints: int) -> Method:
    def match(first: Features, second: Features) -> tuple[FloatArray, FloatArray, IntArray]:
        return first[0], second[0], mutual_nearest(first[1], second[1])

    return Method(match, extractor(name, max_keypoints))
