"""Scene graphs from above, with a belief laid over them."""

from collections.abc import Collection, Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.render.palette import INK, WHITE, Rgb
from scenegauge.render.top_view import MARGIN_PX, TopView
from scenegauge.scene.graph import GraphObject, Region, SceneGraph, UprightBox, box_corners
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.viewpoints import Speaker
from scenegauge.suites.grounding.places.zones import world_from_box

ANCHOR = (226, 113, 20)
TARGET = (16, 140, 70)
BELIEF = (60, 70, 220)
_PAPER = (240, 241, 244)
_WALL = (110, 114, 124)
_OUTLINE = (168, 172, 182)


def _outline(plan: TopView, box: UprightBox, color: Rgb, width_px: int = 1) -> None:
    plan.line(box.corners()[:4], color, width_px, closed=True)


def _furniture(objects: Iterable[GraphObject]) -> list[GraphObject]:
    return [thing for thing in objects if thing.label not in NEVER_MENTIONED]


def plan_of(
    graph: SceneGraph, regions: Sequence[Region], longest_px: int, also: ArrayLike = ()
) -> TopView:
    """`also` holds (N, 3) points that must be on the page."""
    points = np.concatenate([box_corners(regions).reshape(-1, 3), np.reshape(also, (-1, 3))])
    plan = TopView(points[:, :2], longest_px, _PAPER)
    for region in regions:
        plan.fill(region.corners()[:4], WHITE)
    for region in regions:
        _outline(plan, region, _WALL, 2)
        for thing in _furniture(graph.members[region.id]):
            _outline(plan, thing, _OUTLINE)
    plan.scale_bar()
    return plan


def _density_from_above(mixture: Mixture, plan: TopView) -> FloatArray:
    ground = plan.ground()[::2, ::2]
    total = np.zeros(ground.shape[:2])
    blur = np.eye(2) * (2 / plan.px_per_m) ** 2  # so that no component falls between pixels
    for row in np.argsort(-mixture.weights)[:96]:
        spread = mixture.covariances[row, :2, :2] + blur
        offsets = ground - mixture.means[row, :2]
        squares = np.einsum("hwi,hwi->hw", offsets @ np.linalg.inv(spread), offsets)
        total += mixture.weights[row] * np.exp(-squares / 2) / np.sqrt(np.linalg.det(spread))
    return np.maximum(cv2.resize(total, plan.pixels.shape[1::-1]), 0).astype(np.float64)


def _draw_speaker(plan: TopView, speaker: Speaker) -> None:
    """A triangle that points the way they face."""
    at = np.array([*speaker.position[:2], 0.0])
    if speaker.heading is None:
        plan.cross(at, INK)
    else:
        triangle = np.array([(0.25, 0, 0), (-0.12, 0.12, 0), (-0.12, -0.12, 0)])
        plan.fill(at + triangle @ world_from_box(speaker.heading).T, INK)
    plan.write("speaker", at, INK, lift_px=18)


def _label_with_id(thing: GraphObject) -> str:
    """An episode's target is not in the graph, and has no id."""
    if thing.id < 0:
        return thing.label
    return f"{thing.label} #{thing.id}"


def mixture_over_plan(
    graph: SceneGraph,
    regions: Sequence[Region],
    mixture: Mixture | None,
    anchors: Collection[int],
    target: GraphObject | None,
    speaker: Speaker | None = None,
) -> Image:
    plan = plan_of(graph, regions, 640, target.center if target else ())
    if mixture is not None:
        plan.shade(_density_from_above(mixture, plan), BELIEF)
    marked = [(graph.object_by_id[key], ANCHOR) for key in anchors if key in graph.object_by_id]
    if target:
        marked.append((target, TARGET))
    for thing, color in marked:
        _outline(plan, thing, color, 2)
    for thing, color in marked:
        plan.write(_label_with_id(thing), thing.center, color, lift_px=18)
    if mixture is not None:
        plan.cross(mixture.mean, BELIEF, upright=True)
    if target:
        plan.cross(target.center, TARGET)
    if speaker:
        _draw_speaker(plan, speaker)
    return plan.pixels


def marked_room(graph: SceneGraph, region_id: int, anchors: Collection[int]) -> Image:
    """What a vision-language model is shown: one room, its objects numbered, and a grid of world metres."""
    plan = plan_of(graph, [graph.region_by_id[region_id]], 768)
    low = plan.low
    high = plan.ground()[0, -1]
    step = max(1, round(60 / plan.px_per_m))
    for axis, name in enumerate("xy"):
        for metres in range(
            int(np.ceil(low[axis] + MARGIN_PX / plan.px_per_m)), int(high[axis]) + 1, step
        ):
            ends = np.array([low, high])
            ends[:, axis] = metres
            plan.line(ends, (222, 228, 240))
            plan.write(f"{name}={metres}", ends[1 - axis], _WALL)
    things = sorted(_furniture(graph.members[region_id]), key=lambda thing: thing.id not in anchors)
    for thing in reversed(things):
        _outline(plan, thing, *((ANCHOR, 3) if thing.id in anchors else (_WALL, 1)))
    for thing in things:
        is_anchor = thing.id in anchors
        if is_anchor:
            plan.write(f"{thing.id} {thing.label}", thing.center, ANCHOR)
        else:
            plan.write(str(thing.id), thing.center, INK)
    return plan.pixels
