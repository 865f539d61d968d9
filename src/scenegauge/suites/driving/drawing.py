"""A question's evidence from above."""

import numpy as np

from scenegauge.core.arrays import Image
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.marks import mark_color
from scenegauge.render.palette import INK
from scenegauge.render.top_view import TopView
from scenegauge.suites.driving.records import DrivingEvidence
from scenegauge.suites.driving.relations import DISTANCE_EDGES_M

_FAINT = (200, 204, 210)
_CLEARANCE_M = 4.0
PLAN_LEGEND = (
    "From above. Numbers are the marks of the image, and arrows show where each faces. "
    "The circles are at 10 m and 30 m; straight ahead and behind lie between the two grey lines."
)


def evidence_plan(evidence: DrivingEvidence) -> Image:
    """The ego faces up. Circles are the edges of the distance bins; the two lines bound the front and back sectors."""
    ego = [0, 0, 0, *(evidence.ego_size_m or ())]
    ahead, left, heading, length, width = np.array([ego, *(evidence.footprints or ())]).T
    footprints = np.column_stack([-left, ahead, heading + np.pi / 2, length, width])
    corners = corners_of(footprints).reshape(-1, 2)
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    reach_m = np.ptp(corners, axis=0).max() / 2 + _CLEARANCE_M
    plan = TopView(np.array([middle - reach_m, middle + reach_m]), 640)
    for edge_m in DISTANCE_EDGES_M[1:]:
        plan.circle((0, 0), edge_m, _FAINT)
    plan.line(corners_of(footprints[0] * [1, 1, 1, 100, 1]), _FAINT, closed=True)
    for footprint, label in zip(footprints, [None, *(evidence.labels or ())], strict=True):
        if label is None:
            color = INK
        else:
            color = mark_color(label, "white")
        centre = footprint[:2]
        outline = corners_of(footprint)
        facing = np.array([np.cos(footprint[2]), np.sin(footprint[2])])
        plan.line(outline, color, 2, closed=True)
        plan.arrow(centre, centre + facing * (footprint[3] / 2 + 12 / plan.px_per_m), color, 1)
        plan.write(
            "us" if label is None else str(label),
            (outline[:, 0].max() + 14 / plan.px_per_m, centre[1]),
            color,
        )
    return plan.pixels
