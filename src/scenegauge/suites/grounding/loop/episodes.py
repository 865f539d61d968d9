"""Which statements of a scene become episodes."""

import random
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.formats.vla3d.episodes import SearchEpisode, Utterance
from scenegauge.geometry.surfaces import surface_points
from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.facts import StatementRecord
from scenegauge.suites.grounding.language.labels import listed_label
from scenegauge.suites.grounding.loop.classes import drawn_class, sought_class
from scenegauge.suites.grounding.loop.hard_episodes import false_record, hard_draw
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
_BUILT_IN = ("wall", "floor", "ceiling", "door", "stairs", "misc")


def _can_be_sought(thing: GraphObject, settings: EpisodeSettings) -> bool:
    if settings.targets == "furniture":
        is_listed = listed_label(thing, settings.repair_labels) in TARGET_LABELS
    else:
        own = drawn_class(thing)
        is_listed = CLASSES[own] not in _BUILT_IN and own == sought_class(thing.semantic_label)
    volume_m3 = np.prod(np.ptp(thing.corners().astype(np.float32), axis=0))
    return bool(is_listed and volume_m3 >= (settings.min_volume_m3 or 0))


def eligible_records(
    records: Sequence[StatementRecord], graph: SceneGraph, settings: EpisodeSettings
) -> dict[int, list[StatementRecord]]:
    """By target, in order of first appearance."""
    sought = {thing.id for thing in graph.objects if _can_be_sought(thing, settings)}
    groups: dict[int, list[StatementRecord]] = {}
    for record in records:
        if (
            record.target in sought
            and (settings.targets == "all" or record.relation in RELATIONS)
            and 1 <= record.ambiguity <= settings.max_ambiguity
        ):
            groups.setdefault(record.target, []).append(record)
    return groups


def _published_draw(
    groups: dict[int, list[StatementRecord]], count: int, seed: int
) -> list[StatementRecord]:
    generator = random.Random(seed)
    one_each = [generator.choice(group) for group in groups.values()]
    return generator.sample(one_each, min(count, len(one_each)))


def _utterance(record: StatementRecord) -> Utterance:
    return Utterance(
        text=record.text,
        anchor_object_ids=list(record.anchors),
        ambiguity=record.ambiguity,
        relation=record.relation,
        region_id=record.region,
    )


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
    records: Sequence[StatementRecord] = (),
) -> list[SearchEpisode]:
    """False sentences are made from `records`, which are those of the whole scene."""
    if settings.targets == "furniture":
        firsts = _published_draw(groups, settings.episodes, seed)
    else:
        firsts = hard_draw(groups, graph, settings.episodes, rng_for(seed, "episodes", graph.id))
    episodes = []
    for number, first in enumerate(firsts):
        target = graph.object_by_id[first.target]
        utterances = []
        for true in _said(first, groups[first.target], settings.sentences_per_episode, seed):
            rng = rng_for(seed, "false", graph.id, true.target, true.anchors)
            false = None
            if rng.random() < settings.false_share:
                false = false_record(true, records, graph, rng)
            if false:
                utterances.append(replace(_utterance(false), is_false=True))
            else:
                utterances.append(_utterance(true))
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
