"""A question's evidence from above."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.marks import mark_color
from scenegauge.suites.driving.relations import DISTANCE_EDGES_M

_SIDE_PX = 640
_FAINT = (200, 204, 210)


def plan_of(evidence: Mapping[str, Any]) -> Image:
    """The ego faces up. Circles are the edges of the distance bins; the two lines bound the front and back sectors."""
    ego = np.array([0, 0, 0, *evidence["ego_size_m"]])
    footprints = np.array([ego, *evidence["footprints"]])
    corners = corners_of(footprints).reshape(-1, 2)
    middle, scale = (corners.min(axis=0) + corners.max(axis=0)) / 2, _SIDE_PX / (np.ptp(corners, axis=0).max() + 12)

    def pixels(points: FloatArray) -> Any:
        return np.round(_SIDE_PX / 2 - (points - middle)[..., ::-1] * scale).astype(np.int32)

    image = np.full((_SIDE_PX, _SIDE_PX, 3), 250, np.uint8)
    for edge_m in DISTANCE_EDGES_M[1:]:
        cv2.circle(image, pixels(ego[:2]).tolist(), round(edge_m * scale), _FAINT, 1, cv2.LINE_AA)
    cv2.polylines(image, [pixels(corners_of(ego * [1, 1, 1, 100, 1]))], True, _FAINT, 1, cv2.LINE_AA)
    for footprint, label in zip(footprints, [None, *evidence["labels"]], strict=True):
        color = (40, 40, 40) if label is None else mark_color(label, "white")
        ring = pixels(corners_of(footprint))
        nose = footprint[:2] + (footprint[3] / 2 + 10 / scale) * np.array([np.cos(footprint[2]), np.sin(footprint[2])])
        cv2.polylines(image, [ring], True, color, 2, cv2.LINE_AA)
        cv2.line(image, pixels(footprint[:2]).tolist(), pixels(nose).tolist(), color, 1, cv2.LINE_AA)
        corner = int(ring[:, 0].max()) + 4, int(ring[:, 1].mean()) + 6
        cv2.putText(
            image, "us" if label is None else str(label), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.6, color, 1, cv2.LINE_AA
        )
    return image
