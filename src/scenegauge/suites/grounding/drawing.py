"""Scene graphs from above, with a belief laid over them."""

from collections.abc import Collection, Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.scene.graph import GraphObject, Region, SceneGraph, UprightBox, box_corners
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED
from scenegauge.suites.grounding.mixture import Mixture

Rgb = tuple[int, int, int]
ANCHOR, TARGET, BELIEF, INK = (226, 113, 20), (16, 140, 70), (60, 70, 220), (50, 54, 62)
_PAPER, _FLOOR, _WALL, _OUTLINE = (240, 241, 244), (255, 255, 255), (110, 114, 124), (168, 172, 182)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MARGIN_M = 0.5
_SUBPIXEL_BITS = 4


class Plan:
    """x runs to the right and y up."""

    def __init__(self, points_xy: FloatArray, longest_px: int) -> None:
        self.low, high = points_xy.min(axis=0) - _MARGIN_M, points_xy.max(axis=0) + _MARGIN_M
        self.px_per_m = longest_px / float((high - self.low).max())
        width, height = np.maximum(np.round((high - self.low) * self.px_per_m / 2).astype(int) * 2, 32)
        self.pixels: Image = np.full((height, width, 3), _PAPER, np.uint8)
        self._written: list[tuple[float, float, float]] = []

    def at(self, points: ArrayLike) -> FloatArray:
        scaled = (np.asarray(points)[..., :2] - self.low) * self.px_per_m
        return np.stack([scaled[..., 0], len(self.pixels) - 1 - scaled[..., 1]], axis=-1)

    def ground(self) -> FloatArray:
        """(H, W, 2): where each pixel is."""
        rows, columns = np.indices(self.pixels.shape[:2])
        return np.asarray(np.stack([columns, len(self.pixels) - 1 - rows], axis=-1) / self.px_per_m + self.low)

    def _fixed(self, points: ArrayLike) -> list[np.ndarray]:
        return [np.clip(self.at(points) * (1 << _SUBPIXEL_BITS), -1e8, 1e8).round().astype(np.int32)]

    def line(self, points: ArrayLike, color: Rgb, width_px: int = 1, closed: bool = False) -> None:
        cv2.polylines(self.pixels, self._fixed(points), closed, color, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)

    def fill(self, points: ArrayLike, color: Rgb) -> None:
        cv2.fillPoly(self.pixels, self._fixed(points), color, cv2.LINE_AA, _SUBPIXEL_BITS)

    def box(self, box: UprightBox, color: Rgb, width_px: int = 1) -> None:
        self.line(box.corners()[:4], color, width_px, closed=True)

    def mark(self, point: ArrayLike, color: Rgb, shape: int = cv2.MARKER_TILTED_CROSS) -> None:
        x, y = np.clip(self.at(point), -1e6, 1e6).round().astype(int).tolist()
        cv2.drawMarker(self.pixels, (x, y), _FLOOR, shape, 13, 4, cv2.LINE_AA)
        cv2.drawMarker(self.pixels, (x, y), color, shape, 11, 2, cv2.LINE_AA)

    def write(self, text: str, point: ArrayLike, color: Rgb = INK, lift_px: int = 0) -> None:
        """Centred on a point, and moved down until it is clear of earlier text."""
        text = text.encode("ascii", "replace").decode()[:40]
        width, (x, y) = cv2.getTextSize(text, _FONT, 0.42, 1)[0][0], self.at(point) - (0, lift_px)
        left = float(np.clip(x - width / 2, 2, max(2, self.pixels.shape[1] - width - 2)))
        while any(abs(y - row) < 13 and left < end and start < left + width for start, end, row in self._written):
            y += 4
        self._written.append((left, left + width, y))
        corner = round(left), round(float(np.clip(y + 4, -1e6, 1e6)))
        plate = self.pixels[max(0, corner[1] - 11) : max(0, corner[1] + 3), corner[0] - 1 : corner[0] + width + 1]
        plate += (255 - plate) // 4 * 3
        cv2.putText(self.pixels, text, corner, _FONT, 0.42, color, 1, cv2.LINE_AA)

    def shade(self, density: FloatArray) -> None:
        """Tint by an (H, W) density. The square root keeps weaker modes visible."""
        strength = (0.85 * np.sqrt(density / max(float(density.max()), 1e-300))).astype(np.float32)
        tint = np.empty_like(self.pixels)
        cv2.rectangle(tint, (0, 0), tint.shape[1::-1], BELIEF, cv2.FILLED)
        self.pixels = np.asarray(cv2.blendLinear(self.pixels, tint, 1 - strength, strength), np.uint8)

    def rooms(self, graph: SceneGraph, regions: Sequence[Region]) -> None:
        for region in regions:
            self.fill(region.corners()[:4], _FLOOR)
        for region in regions:
            self.box(region, _WALL, 2)
            for thing in _furniture(graph.members[region.id]):
                self.box(thing, _OUTLINE)
        start = self.low + _MARGIN_M * np.array([1, 0.35])
        self.line([start, np.add(start, (1, 0))], INK, 2)
        self.write("1 m", np.add(start, (1 + 22 / self.px_per_m, 0)), lift_px=3)


def _furniture(objects: Iterable[GraphObject]) -> list[GraphObject]:
    return [thing for thing in objects if thing.label not in NEVER_MENTIONED]


def plan_of(graph: SceneGraph, regions: Sequence[Region], longest_px: int, also: ArrayLike = ()) -> Plan:
    """`also` holds (N, 3) points that must be on the page."""
    points = np.concatenate([box_corners(regions).reshape(-1, 3), np.reshape(also, (-1, 3))])
    plan = Plan(points[:, :2], longest_px)
    plan.rooms(graph, regions)
    return plan


def _density_from_above(mixture: Mixture, plan: Plan) -> FloatArray:
    ground, total = plan.ground()[::2, ::2], 0.0 * plan.ground()[::2, ::2, 0]
    blur = np.eye(2) * (2 / plan.px_per_m) ** 2  # so that no component falls between pixels
    for row in np.argsort(-mixture.weights)[:96]:
        spread, offsets = mixture.covariances[row, :2, :2] + blur, ground - mixture.means[row, :2]
        squares = np.einsum("hwi,hwi->hw", offsets @ np.linalg.inv(spread), offsets)
        total += mixture.weights[row] * np.exp(-squares / 2) / np.sqrt(np.linalg.det(spread))
    return np.maximum(cv2.resize(total, plan.pixels.shape[1::-1]), 0).astype(np.float64)


def mixture_over_plan(
    graph: SceneGraph,
    regions: Sequence[Region],
    mixture: Mixture | None,
    anchors: Collection[int],
    target: GraphObject | None,
) -> Image:
    plan = plan_of(graph, regions, 640, target.center if target else ())
    if mixture is not None:
        plan.shade(_density_from_above(mixture, plan))
    marked = [(graph.object_by_id[key], ANCHOR) for key in anchors if key in graph.object_by_id]
    marked += [(target, TARGET)] if target else []
    for thing, color in marked:
        plan.box(thing, color, 2)
    for thing, color in marked:
        plan.write(thing.label, thing.center, color, lift_px=18)
    if mixture is not None:
        plan.mark(mixture.mean, BELIEF, cv2.MARKER_CROSS)
    if target:
        plan.mark(target.center, TARGET)
    return plan.pixels


def marked_room(graph: SceneGraph, region_id: int, anchors: Collection[int]) -> Image:
    """What a vision-language model is shown: one room, its objects numbered, and a grid of world metres."""
    plan = plan_of(graph, [graph.region_by_id[region_id]], 768)
    low, high = plan.low, plan.ground()[0, -1]
    step = max(1, round(60 / plan.px_per_m))
    for axis, name in enumerate("xy"):
        for metres in range(int(np.ceil(low[axis] + _MARGIN_M)), int(high[axis]) + 1, step):
            ends = np.array([low, high])
            ends[:, axis] = metres
            plan.line(ends, (222, 228, 240))
            plan.write(f"{name}={metres}", ends[1] - (0, 0.15) if axis == 0 else ends[0], _WALL)
    things = sorted(_furniture(graph.members[region_id]), key=lambda thing: thing.id not in anchors)
    for thing in reversed(things):
        plan.box(thing, *((ANCHOR, 3) if thing.id in anchors else (_WALL, 1)))
    for thing in things:
        is_anchor = thing.id in anchors
        plan.write(
            f"{thing.id} {thing.label}" if is_anchor else str(thing.id), thing.center, ANCHOR if is_anchor else INK
        )
    return plan.pixels
