"""A room from above, for reports: footprints, names, paths and points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.render.top_view import Rgb, TopView

__all__ = ["PlanBox", "PlanPath", "Rgb", "draw_floor_plan"]

MUTED: Rgb = (150, 156, 165)
ACCENT: Rgb = (214, 84, 40)


@dataclass(frozen=True, slots=True)
class PlanBox:
    box: OrientedBox
    label: str = ""
    color: Rgb = MUTED


@dataclass(frozen=True, slots=True)
class PlanPath:
    """Drawn from a dot to an arrowhead; a single position is a dot."""

    xy: FloatArray  # (N, 2)
    color: Rgb = ACCENT


def draw_floor_plan(
    boxes: Sequence[PlanBox], paths: Sequence[PlanPath] = (), longest_px: int = 640
) -> Image:
    """The plan, with a bar one metre long. Later boxes are drawn over earlier ones."""
    extent = [*(each.box.corners[:, :2] for each in boxes), *(path.xy for path in paths)]
    plan = TopView(np.concatenate(extent or [np.zeros((1, 2))]), longest_px)
    for each in boxes:
        outline = shapely.get_coordinates(each.box.footprint)
        plan.fill(outline, each.color, opacity=0.25)
        plan.line(outline, each.color, closed=True)
    for path in paths:
        plan.line(path.xy, path.color, 2)
        plan.dot(path.xy[0], path.color)
        if len(path.xy) > 1:
            plan.arrow(path.xy[-2], path.xy[-1], path.color)
    for each in (each for each in boxes if each.label):
        red, green, blue = (round(0.6 * level) for level in each.color)
        plan.write(each.label, each.box.centre, (red, green, blue))
    plan.scale_bar()
    return plan.pixels
