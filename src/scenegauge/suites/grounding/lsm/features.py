"""A hypothesis as the numbers that the network reads."""

from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.graph import GraphObject, SceneGraph, box_table, table_corners
from scenegauge.suites.grounding.language.colors import COLOR_WORDS
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.language.wording import RELATIONS
from scenegauge.suites.grounding.lsm.settings import ModelSettings
from scenegauge.suites.grounding.sensors.anchor_frame import anchor_frame
from scenegauge.suites.grounding.sensors.base import Hypothesis
from scenegauge.suites.grounding.sentences.parsing import target_in

ANCHOR_CONTEXT = 15 + len(RELATIONS)
OBJECT_COLUMNS = 8  # centre, extents, is an anchor, colour (0 for none)
_UNIT_M = 2.0
_COLOR_CODES = {word: code + 1 for code, word in enumerate(COLOR_WORDS)}


@dataclass(frozen=True, slots=True)
class Features:
    """The network answers in local metres, in multiples of `scale`: world = origin + world_from_local @ local."""

    objects: FloatArray  # (N, OBJECT_COLUMNS)
    labels: tuple[str, ...]
    context: FloatArray
    scale: FloatArray
    origin: FloatArray
    world_from_local: FloatArray
    sought: str  # the target's name, where the model is told it apart from the sentence


def _rows(
    things: list[GraphObject], centres: FloatArray, extents: FloatArray, hypothesis: Hypothesis
) -> FloatArray:
    flags = [
        (o.id in hypothesis.anchors, _COLOR_CODES.get(o.colors[0].word, 0) if o.colors else 0)
        for o in things
    ]
    return np.column_stack([centres, extents, np.reshape(flags, (-1, 2))]).astype(np.float32)


def _in_region(graph: SceneGraph, hypothesis: Hypothesis, limit: int) -> Features:
    things = graph.members[hypothesis.region][:limit]
    (low, high) = graph.region_by_id[hypothesis.region].bounds()
    shift = (low + high) / 2
    scale = np.maximum(high - low, 0.001)
    table = box_table(things)
    rows = _rows(
        things,
        (table[:, :3] - shift) / scale,
        np.ptp(table_corners(table), axis=1) / scale,
        hypothesis,
    )
    labels = tuple(thing.own_label for thing in things)
    return Features(rows, labels, np.concatenate([scale, shift]), scale, shift, np.eye(3), "")


def _at_anchor(graph: SceneGraph, hypothesis: Hypothesis, limit: int) -> Features:
    frame = anchor_frame(graph, hypothesis)
    things = [graph.object_by_id[key] for key in hypothesis.anchors]
    things += [
        thing for thing in graph.members[hypothesis.region] if thing.id not in hypothesis.anchors
    ]
    corners = frame.to_local(table_corners(box_table(things)))
    centres = corners.mean(axis=1)
    extents = np.ptp(corners, axis=1)
    gaps_m = np.linalg.norm(
        np.maximum(np.abs(centres) - (extents + frame.anchor_size) / 2, 0), axis=1
    )
    # Rounding keeps ties in any pose.
    order = np.round(gaps_m + 0.25 * np.linalg.norm(centres, axis=1), 4)
    order[: len(hypothesis.anchors)] = -1
    nearest = np.argsort(order, kind="stable")[:limit]
    things = [things[row] for row in nearest]
    rows = _rows(things, np.arcsinh(centres[nearest]), np.arcsinh(extents[nearest]), hypothesis)
    context = np.concatenate(
        [
            np.log(frame.anchor_size + 0.1),
            np.arcsinh(frame.anchor_size),
            np.arcsinh(frame.room_bounds.ravel() / [_UNIT_M, _UNIT_M, 1, _UNIT_M, _UNIT_M, 1]),
            np.log(frame.room_size / (2 * _UNIT_M) + 0.1),
            [frame.relation == name for name in RELATIONS],
        ]
    )
    words = target_in(hypothesis.text).split()
    sought = " ".join(
        words[1:] if len(words) > 1 and words[0] in (*COLOR_WORDS, "big", "small") else words
    )
    labels = tuple(plain_name(thing.own_label) for thing in things)
    scale = frame.anchor_size / 2 + 0.3
    return Features(rows, labels, context, scale, frame.origin, frame.world_from_local, sought)


def features_of(graph: SceneGraph, hypothesis: Hypothesis, settings: ModelSettings) -> Features:
    describe = _at_anchor if settings.frame == "anchor" else _in_region
    return describe(graph, hypothesis, settings.max_objects)
