"""Which statements of a scene become episodes."""

import random
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import uniform_for
from scenegauge.formats.vla3d.episodes import SearchEpisode, Utterance
from scenegauge.geometry.surfaces import surface_points
from scenegauge.scene.graph import SceneGraph
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.facts import StatementRecord
from scenegauge.suites.grounding.language.labels import listed_label
from scenegauge.suites.grounding.loop.settings import EpisodeSettings

RELATIONS = ("above", "below", "between", "near", "on")
TARGET_LABELS = frozenset(
    {
        "bed",
        "sofa",
        "desk",
        "cabinet",
        "table",
        "toilet",
        "television",
        "mirror",
        "chair",
        "bookshelf",
        "dresser",
    }
    | {"refrigerator"}
)
SURFACE_CELL_M = 0.025


def eligible_records(
    records: Sequence[StatementRecord], graph: SceneGraph, settings: EpisodeSettings
) -> dict[int, list[StatementRecord]]:
    """By target, in order of first appearance."""
    large = {
        thing.id
        for thing in graph.objects
        if listed_label(thing, settings.repair_labels) in TARGET_LABELS
        and np.prod(np.ptp(thing.corners().astype(np.float32), axis=0)) >= settings.min_volume_m3
    }
    groups: dict[int, list[StatementRecord]] = {}
    for record in records:
        if (
            record.target in large
            and record.relation in RELATIONS
            and 1 <= record.ambiguity <= settings.max_ambiguity
        ):
            groups.setdefault(record.target, []).append(record)
    return groups


def _said(
    first: StatementRecord, group: Sequence[StatementRecord], count: int, seed: int
) -> list[StatementRecord]:
    """`first`, then sentences that lean on other anchors."""
    by_anchors = {frozenset(first.anchors): first}
    for record in sorted(
        group, key=lambda record: uniform_for(seed, "sentence", record.text, record.anchors)
    ):
        by_anchors.setdefault(frozenset(record.anchors), record)
    return list(by_anchors.values())[:count]


def choose_episodes(
    groups: dict[int, list[StatementRecord]],
    graph: SceneGraph,
    settings: EpisodeSettings,
    seed: int,
) -> list[SearchEpisode]:
    generator = random.Random(seed)
    one_each = [generator.choice(group) for group in groups.values()]
    episodes = []
    for number, first in enumerate(
        generator.sample(one_each, min(settings.episodes, len(one_each)))
    ):
        target = graph.object_by_id[first.target]
        utterances = [
            Utterance(
                text=r.text,
                anchor_object_ids=list(r.anchors),
                ambiguity=r.ambiguity,
                relation=r.relation,
                region_id=r.region,
            )
            for r in _said(first, groups[first.target], settings.sentences_per_episode, seed)
        ]
        episodes.append(
            SearchEpisode(
                episode_id=f"{graph.id}_{number:07d}",
                scene_id=graph.id,
                target_object_id=target.id,
                target_label=target.semantic_label.lower(),
                target_xyz=target.center,
                target_bbox=target.corners().ravel().tolist(),
                utterances=utterances,
            )
        )
    return episodes


def target_surface(geometry: LabelledMesh, target: int) -> FloatArray:
    """(N, 3) float32: the first of the target's points in each cell. Triangles are sampled first."""
    own = geometry.instance_ids == target
    points = geometry.vertices[own]
    faces = geometry.faces[own[geometry.faces].all(axis=1)]
    if len(faces):
        points = np.concatenate(
            [points, surface_points(geometry.vertices, faces, SURFACE_CELL_M / 2, 500_000)[0]]
        )
    points = points.astype(np.float32)
    first = np.unique(
        np.floor(points / np.float32(SURFACE_CELL_M)).astype(np.int64), axis=0, return_index=True
    )[1]
    return np.asarray(points[np.sort(first)])
