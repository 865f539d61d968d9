"""Spatial relations within one region. Every matrix is indexed [anchor, target]."""

from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.scene.graph import (
    GraphObject,
    Region,
    Relations,
    SceneGraph,
    box_table,
    table_corners,
)
from scenegauge.suites.grounding.language import labels
from scenegauge.suites.grounding.language.kernels import compare_footprints, find_between

MAX_REGION_OBJECTS = 3000  # `between` tries every triple
_TOUCH_M = 0.01
_RANKS = ("", "second_", "third_")


def _inside(table: FloatArray) -> BoolArray:
    """Whether the target's centre is strictly inside the anchor's box."""
    x, y, z = (table[:, axis] - table[:, axis, None] for axis in range(3))
    cos = np.cos(table[:, 6:])
    sin = np.sin(table[:, 6:])
    half = table[:, 3:6, None] / 2
    across = (np.abs(cos * x + sin * y) < half[:, 0]) & (np.abs(cos * y - sin * x) < half[:, 1])
    return np.asarray(across & (np.abs(z) < half[:, 2]))


def _centre_distances(table: FloatArray) -> FloatArray:
    return np.asarray(
        np.sqrt(sum((table[:, axis] - table[:, axis, None]) ** 2 for axis in range(3)))
    )


def _matrices(
    objects: Sequence[GraphObject], table: FloatArray, region: Region, near_gap_m: float | None
) -> tuple[dict[str, BoolArray], BoolArray]:
    overlap, gap_m = compare_footprints(
        table, table_corners(table), max(near_gap_m or 0.0, _TOUCH_M)
    )
    role_t = np.array([labels.roles_of(thing) for thing in objects], np.int64)
    low_t = table[:, 2] - table[:, 5] / 2
    high_t = table[:, 2] + table[:, 5] / 2
    area_t = table[:, 3] * table[:, 4]
    role_a = role_t[:, None]
    low_a = low_t[:, None]
    high_a = high_t[:, None]
    area_a = area_t[:, None]
    container = role_a & labels.CONTAINER > 0
    cabinet = role_a & labels.CABINET > 0
    loose = role_t & labels.STRUCTURE == 0
    larger = (
        (table[:, 3, None] > table[:, 3])
        & (table[:, 4, None] > table[:, 4])
        & (table[:, 5, None] > table[:, 5])
    )
    lid_a = high_a - 0.1 * (high_a - low_a)

    beneath = (high_t <= low_a) & (role_t & labels.SUPPORT == 0)
    tucked = (
        (role_a & labels.HAS_SPACE_UNDER > 0) & (low_t <= low_a + _TOUCH_M) & (high_t <= high_a)
    )
    on = (
        overlap
        & loose
        & (role_a & labels.UPRIGHT == 0)
        & (low_a + _TOUCH_M <= low_t)
        & (low_t <= high_a + _TOUCH_M)
    )
    on &= (area_a > area_t) & ~(container & larger) & (~cabinet | (high_t > lid_a))
    within = (container | cabinet) & _inside(table) & larger & (low_t > low_a) & (high_t < high_a)
    within &= ~cabinet | (high_t < lid_a)
    hanging = (
        (gap_m < _TOUCH_M)
        & (low_t > low_a + 0.5)
        & (high_t < high_a)
        & loose
        & ~(on | within).any(axis=0)
    )
    if near_gap_m is None:
        near = _centre_distances(table) < 0.01 * np.prod(np.ptp(region.corners(), axis=0))
        np.fill_diagonal(near, False)
    else:
        rise_m = np.maximum(0, np.maximum(low_t - high_a, low_a - high_t))
        near = (np.hypot(gap_m, rise_m) <= near_gap_m) & ~overlap
    above = overlap & (low_t >= high_a + _TOUCH_M)
    below = overlap & (beneath | tucked)
    return {
        "above": above,
        "below": below,
        "near": near,
        "in": within,
        "on": on,
        "hanging_on": hanging,
    }, overlap


def region_relations(
    objects: Sequence[GraphObject], region: Region, near_gap_m: float | None
) -> Relations:
    """`near_gap_m` is the widest gap between boxes that stand side by side; None takes the published test."""
    if len(objects) > MAX_REGION_OBJECTS:
        raise ScenegaugeError(
            f"region {region.id} has {len(objects):,} objects; the limit is {MAX_REGION_OBJECTS:,}"
        )
    table = box_table(objects)
    ids = [thing.id for thing in objects]
    matrices, overlap = _matrices(objects, table, region, near_gap_m)
    targets: dict[str, dict[int, list[int]]] = {name: {key: [] for key in ids} for name in matrices}
    for name, matrix in matrices.items():
        for anchor, target in np.argwhere(matrix).tolist():
            targets[name][ids[anchor]].append(ids[target])
    between: dict[int, list[tuple[int, int]]] = {key: [] for key in ids}
    for middle, first, second, _ in sorted(find_between(table, overlap), key=lambda row: row[3]):
        between[ids[int(middle)]].append((ids[int(first)], ids[int(second)]))
    return Relations(targets, between)


def scene_relations(graph: SceneGraph, near_gap_m: float | None) -> dict[int, Relations]:
    return {
        region.id: region_relations(graph.members[region.id], region, near_gap_m)
        for region in graph.regions
    }


def by_class(objects: Sequence[GraphObject]) -> dict[str, list[GraphObject]]:
    """Objects grouped by class, in order of first appearance."""
    groups: dict[str, list[GraphObject]] = {}
    for thing in objects:
        groups.setdefault(thing.label, []).append(thing)
    return groups


def _well_apart(anchor: GraphObject, ranked: Sequence[GraphObject]) -> bool:
    table = box_table(ranked)
    offsets = table[:, :3] - anchor.center
    distances = np.linalg.norm(offsets, axis=1)
    along = np.einsum(
        "nkc,nc->nk", table_corners(table), offsets / np.maximum(distances, 1e-12)[:, None]
    )
    return bool(np.all(np.abs(np.diff(distances)) * np.ptp(along, axis=1).mean() > 0.2))


def by_distance(anchor: GraphObject, others: Sequence[GraphObject]) -> list[GraphObject]:
    return sorted(
        others,
        key=lambda thing: sum(
            (p - q) ** 2 for p, q in zip(thing.center, anchor.center, strict=True)
        ),
    )


def with_ranks(relations: Relations, objects: Sequence[GraphObject]) -> Relations:
    """Adds `closest`, `farthest` and their second and third, where the distances tell a class's members apart."""
    ranks: dict[str, dict[int, list[int]]] = {
        rank + end: {thing.id: [] for thing in objects}
        for end in ("closest", "farthest")
        for rank in _RANKS
    }
    for members in by_class(objects).values():
        for anchor in objects:
            ordered = by_distance(anchor, [thing for thing in members if thing is not anchor])
            for end, ranked in (("closest", ordered[:3]), ("farthest", ordered[::-1][:3])):
                if len(ranked) >= 2 and _well_apart(anchor, ranked):
                    for rank, thing in zip(_RANKS, ranked, strict=False):
                        ranks[rank + end][anchor.id].append(thing.id)
    return Relations(relations.targets | ranks, relations.between)
