"""The edges of a box, in the room and in a frame's image."""

from collections.abc import Iterator

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.scene.room import Frame

_NEAR_M = 0.05
# Corners whose numbers differ in one bit share an edge.
_AXIS_OF_BIT = {1: 2, 2: 1, 4: 0}


def box_edges(box: OrientedBox) -> Iterator[tuple[int, FloatArray]]:
    """The axis and the (2, 3) ends of each of the twelve."""
    corners = box.corners
    for corner in range(8):
        for bit, axis in _AXIS_OF_BIT.items():
            if not corner & bit:
                yield axis, corners[[corner, corner | bit]]


def edge_px(ends_camera: FloatArray, frame: Frame) -> FloatArray | None:
    """(2, 2): the ends in the image of as much of an edge as lies before the camera."""
    near, far = ends_camera[np.argsort(ends_camera[:, 2])]
    if far[2] <= _NEAR_M:
        return None
    if near[2] < _NEAR_M:
        near = near + (far - near) * (_NEAR_M - near[2]) / (far[2] - near[2])
    return frame.camera.project([near, far])


def box_edges_px(box: OrientedBox, frame: Frame) -> FloatArray:
    """(edges, 2, 2), without those that lie behind the camera."""
    camera_from_world = frame.world_from_camera.inverse()
    edges = (edge_px(camera_from_world.apply(ends), frame) for _, ends in box_edges(box))
    return np.reshape([edge for edge in edges if edge is not None], (-1, 2, 2))
