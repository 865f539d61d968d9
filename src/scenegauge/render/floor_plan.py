"""A room from above, for reports: footprints, names, paths, the floor's outline and a legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.render.palette import INK, Rgb
from scenegauge.render.top_view import TopView
from scenegauge.scene.room import Room

MUTED: Rgb = (150, 156, 165)
ACCENT: Rgb = (214, 84, 40)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_KEY_SCALE = 0.45
_KEY_ROW_PX = 20
_SWATCH_PX = 22
_GAP_PX = 6
_LEAST_LEGEND_PX = 400
_SMALL_PX = 60
_CLEAR_PX = 9


@dataclass(frozen=True, slots=True)
class PlanBox:
    box: OrientedBox
    label: str = ""
    color: Rgb = MUTED
    meaning: str = ""  # of its colour, for the legend
    is_aside: bool = False  # its label is left out where it would be in the way


@dataclass(frozen=True, slots=True)
class PlanPath:
    """Drawn from a dot to an arrowhead; a single position is a dot."""

    xy: FloatArray  # (N, 2)
    color: Rgb = ACCENT
    meaning: str = ""
    is_plain: bool = False  # a line alone, such as an edge


def camera_walk(room: Room, color: Rgb = ACCENT) -> list[PlanPath]:
    """One path, or none for a room without frames."""
    if not (room.recording and room.recording.frames):
        return []
    walk = [frame.world_from_camera.translation[:2] for frame in room.recording.frames]
    return [PlanPath(np.array(walk), color, "camera's walk")]


@dataclass(frozen=True, slots=True)
class PlanArea:
    rings: Sequence[FloatArray]  # (N, 2); one that lies inside another is a hole
    color: Rgb = ACCENT
    meaning: str = ""


@dataclass(frozen=True, slots=True)
class _Key:
    meaning: str
    color: Rgb
    is_line: bool = False


def _draw_key(sheet: Image, key: _Key, left: int, middle: int) -> None:
    right = left + _SWATCH_PX
    if key.is_line:
        cv2.line(sheet, (left, middle), (right, middle), key.color, 2)
    else:
        corners = (left, middle - 6), (right, middle + 6)
        cv2.rectangle(sheet, *corners, [191 + level // 4 for level in key.color], cv2.FILLED)
        cv2.rectangle(sheet, *corners, key.color)
    at = right + _GAP_PX, middle + 5
    cv2.putText(sheet, key.meaning, at, _FONT, _KEY_SCALE, INK, 1, cv2.LINE_AA)


def _with_legend(plan: Image, keys: Sequence[_Key]) -> Image:
    """The keys flow in rows below the plan."""
    height, width = plan.shape[:2]
    sheet_px = max(width, _LEAST_LEGEND_PX)
    left = _GAP_PX
    middle = height + _KEY_ROW_PX * 3 // 4
    places: list[tuple[int, int]] = []
    for key in keys:
        key_px = _SWATCH_PX + 4 * _GAP_PX + cv2.getTextSize(key.meaning, _FONT, _KEY_SCALE, 1)[0][0]
        if places and left + key_px > sheet_px:
            left = _GAP_PX
            middle += _KEY_ROW_PX
        places.append((left, middle))
        left += key_px
    sheet = np.full((middle + _KEY_ROW_PX * 3 // 4, sheet_px, 3), 255, np.uint8)
    sheet[:height, :width] = plan
    for key, place in zip(keys, places, strict=True):
        _draw_key(sheet, key, *place)
    return sheet


@lru_cache(maxsize=1024)
def _footprint(box: OrientedBox) -> BaseGeometry:
    """A report draws the same room many times."""
    return box.footprint


@lru_cache(maxsize=1024)
def _outline(box: OrientedBox) -> FloatArray:
    return shapely.get_coordinates(_footprint(box))


def _darker(color: Rgb) -> Rgb:
    red, green, blue = (round(0.6 * level) for level in color)
    return red, green, blue


def _draw_path(plan: TopView, path: PlanPath) -> None:
    if path.is_plain:
        plan.line(path.xy, path.color, 3)
        return
    plan.line(path.xy, path.color, 2)
    plan.dot(path.xy[0], path.color)
    if len(path.xy) > 1:
        plan.arrow(path.xy[-2], path.xy[-1], path.color)


def _write_labels(plan: TopView, boxes: Sequence[PlanBox]) -> None:
    """The name of a small box stands above it, so as not to hide it."""
    named = [each for each in boxes if each.label and not each.is_aside]
    for each in named:
        depth_px = float(np.ptp(each.box.corners[:, 1])) * plan.px_per_m
        lift_px = round(depth_px / 2) + _CLEAR_PX if depth_px < _SMALL_PX else 0
        plan.write(each.label, each.box.centre, _darker(each.color), lift_px)
    taken = shapely.union_all([_footprint(each.box) for each in named])
    taken = taken.buffer(_CLEAR_PX / plan.px_per_m)
    asides = [each for each in boxes if each.label and each.is_aside]
    for each in sorted(asides, key=lambda each: -_footprint(each.box).area):
        centre = each.box.centre
        if plan.has_room_for(each.label, centre) and not shapely.contains_xy(taken, *centre[:2]):
            plan.write(each.label, centre, _darker(each.color))


def draw_floor_plan(
    boxes: Sequence[PlanBox],
    paths: Sequence[PlanPath] = (),
    longest_px: int = 640,
    floor: PlanArea | None = None,
) -> Image:
    """The plan, with a bar one metre long and a legend of the meanings given. Later boxes cover earlier ones."""
    rings = floor.rings if floor else ()
    extent = [*(each.box.corners[:, :2] for each in boxes), *(path.xy for path in paths), *rings]
    plan = TopView(np.concatenate(extent or [np.zeros((1, 2))]), longest_px)
    keys = []
    if floor:
        plan.fill_rings(rings, floor.color, opacity=0.25)
        keys.append(_Key(floor.meaning, floor.color))
    for each in boxes:
        outline = _outline(each.box)
        plan.fill(outline, each.color, opacity=0.25)
        plan.line(outline, each.color, closed=True)
        keys.append(_Key(each.meaning, each.color))
    if floor:
        for ring in rings:
            plan.line(ring, floor.color, 2, closed=True)
    for path in paths:
        _draw_path(plan, path)
        keys.append(_Key(path.meaning, path.color, is_line=True))
    _write_labels(plan, boxes)
    plan.scale_bar()
    keys = [key for key in dict.fromkeys(keys) if key.meaning]
    if not keys:
        return plan.pixels
    return _with_legend(plan.pixels, keys)
