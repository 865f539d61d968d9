"""A frame that is fixed to a hypothesis's anchors, so that whatever is said in it moves and turns with the room."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.graph import GraphObject, SceneGraph, UprightBox, box_corners
from scenegauge.suites.grounding.language.labels import how_it_holds
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.zones import world_from_box
from scenegauge.suites.grounding.sensors.base import Hypothesis
from scenegauge.suites.grounding.sentences.parsing import plain_relation

_TIE_M = 1e-3
MIN_SIZE_M = 0.02


@dataclass(frozen=True, slots=True)
class AnchorFrame:
    """x runs along the anchor's long side, or from one anchor to the other; the room's centre has x, y >= 0."""

    origin: FloatArray  # the anchors' centroid, or without anchors the region's centre
    world_from_local: FloatArray  # (3, 3), a turn about z and perhaps a mirror
    anchor_size: FloatArray  # (3,) of the box round the anchors, along these axes
    room_bounds: FloatArray  # (2, 3) local
    room_size: FloatArray  # (3,) long side, short side, height
    relation: str | None
    holds: str = "top"  # where the first anchor usually has things

    def to_local(self, points: FloatArray) -> FloatArray:
        return (points - self.origin) @ self.world_from_local

    def to_world(self, local: Mixture) -> Mixture:
        return local.moved(self.world_from_local, self.origin)


def _long_side(box: UprightBox) -> float:
    return box.heading + (math.pi / 2 if box.size[1] > box.size[0] + _TIE_M else 0.0)


def anchor_frame(graph: SceneGraph, hypothesis: Hypothesis) -> AnchorFrame:
    region = graph.region_by_id[hypothesis.region]
    anchors: list[UprightBox] = [graph.object_by_id[key] for key in hypothesis.anchors] or [region]
    centres = np.array([anchor.center for anchor in anchors])
    origin = centres.mean(axis=0)
    step = centres[-1] - centres[0]
    if math.hypot(step[0], step[1]) > 0.2:
        angle = math.atan2(step[1], step[0])
    else:
        angle = _long_side(anchors[0])
    turn = world_from_box(angle)
    turn[:, :2] *= np.where(((region.center - origin) @ turn)[:2] < -_TIE_M, -1, 1)
    corners = (box_corners([region, *anchors]) - origin) @ turn
    relation = plain_relation(hypothesis.text) or "near"
    if (relation == "between") != (len(anchors) > 1):
        relation = "near"
        if len(anchors) > 1:
            relation = "between"
    return AnchorFrame(
        origin,
        turn,
        np.maximum(np.ptp(corners[1:].reshape(-1, 3), axis=0), MIN_SIZE_M),
        np.array([corners[0].min(axis=0), corners[0].max(axis=0)]),
        np.maximum([*sorted(region.size[:2], reverse=True), region.size[2]], MIN_SIZE_M),
        relation if hypothesis.anchors else None,
        how_it_holds(anchors[0]) if isinstance(anchors[0], GraphObject) else "top",
    )


def spread_over(box: UprightBox) -> Mixture:
    """The Gaussian with the mean and spread of a point anywhere in a box, and at least 0.25 m wide."""
    turn = world_from_box(box.heading)
    return Mixture.gaussian(
        box.center, turn @ np.diag(np.maximum(np.square(box.size) / 12, 0.25**2)) @ turn.T
    )


def uninformed(graph: SceneGraph) -> Mixture:
    """One Gaussian over all the rooms: the guess of someone who did not hear the sentence."""
    areas = [region.size[0] * region.size[1] for region in graph.regions]
    rooms = Mixture.blend([spread_over(region) for region in graph.regions], areas)
    return Mixture.gaussian(rooms.mean, rooms.covariance)
