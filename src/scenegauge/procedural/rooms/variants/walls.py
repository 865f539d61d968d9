"""Shifting an outer wall, by enough to change the floor area by over 1.5 times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.pieces import overlaps
from scenegauge.procedural.rooms.plans import FloorPlan, is_believable, with_wall_shifted
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.procedural.rooms.variants.arrangement import (
    PieceCluster,
    RoomArrangement,
    first_fit,
)

_AREA_RATIO = (1.56, 1.75)
_ESSENTIAL_GROUPS = 4  # a room gets what it must have first
_LEAST_KEPT = 0.7  # of the objects, in a room that shrinks
_SLIDE_M = 0.15


class _Shift:
    """Carries the clusters of one arrangement over to a plan with another wall."""

    def __init__(self, before: RoomArrangement, plan: FloorPlan, axis: int) -> None:
        self._before = before
        self._axis = axis
        self._end_m = before.plan.size_m[axis]
        self._shift_m = plan.size_m[axis] - self._end_m
        self._after = RoomArrangement(before.original, plan, (), before.rng)

    def _along(self, distance_m: float) -> Pose:
        return Pose.from_yaw(0, np.eye(3)[self._axis] * distance_m)

    def _is_on_the_wall(self, cluster: PieceCluster) -> bool:
        if cluster.placement is None or cluster.placement.group.free_standing:
            return False
        pose = cluster.placement.world_from_group
        faces_in = pose.rotation[self._axis, 1] < -0.9
        return bool(faces_in and pose.translation[self._axis] > self._end_m - 0.1)

    def _nearby(self, cluster: PieceCluster) -> Iterator[Pose]:
        """Where it stood, by the wall if it stood there, and then further and further from that."""
        assert cluster.placement is not None
        pose = cluster.placement.world_from_group
        if self._is_on_the_wall(cluster):
            yield self._along(self._shift_m) @ pose
            return
        yield pose
        if cluster.placement.group.free_standing or abs(pose.rotation[self._axis, 1]) < 0.1:
            for distance_m in np.arange(_SLIDE_M, _SLIDE_M - self._shift_m, _SLIDE_M):
                yield self._along(-distance_m) @ pose

    def _placed(self, cluster: PieceCluster) -> PieceCluster | None:
        furnisher = self._after.furnisher(cluster.space)
        group = cluster.as_group()
        poses: Iterable[Pose] = chain(self._nearby(cluster), furnisher.spots(cluster.name, group))
        if not cluster.name:  # it belongs where it is, as the leaf of a doorway does
            poses = islice(poses, 1)
        return first_fit(furnisher, cluster.space, cluster.name, group, poses)

    def _loose(self, cluster: PieceCluster) -> PieceCluster | None:
        """What hangs from the ceiling keeps its share of the room's length. The rest stays, if it can."""
        old, new = (each.plan.spaces[cluster.space] for each in (self._before, self._after))
        pieces = cluster.pieces
        if pieces[0].bounds[1, 2] > self._after.plan.height_m - 0.01:
            start = old.outline[:, self._axis].min()
            old_m, new_m = (np.ptp(each.outline[:, self._axis]) for each in (old, new))
            at = pieces[0].bounds[:, self._axis].mean() - start
            spread = tuple(each.moved(self._along(at * (new_m / old_m - 1))) for each in pieces)
            if new.holds(spread[0].bounds):
                pieces = spread
        others = [piece.bounds for piece in self._after.pieces]
        if all(new.holds(each.bounds) and not overlaps(each.bounds, others) for each in pieces):
            return replace(cluster, pieces=pieces)
        return None

    def _stays(self, cluster: PieceCluster) -> bool:
        """Without a new check."""
        old, new = (each.plan.spaces[cluster.space] for each in (self._before, self._after))
        if old.rectangles == new.rectangles:
            return True
        return self._shift_m > 0 and bool(cluster.placement) and not self._is_on_the_wall(cluster)

    def arrangement(self) -> RoomArrangement | None:
        """None if the room would lose something that it must have."""
        before = self._before.clusters
        self._after.clusters = [cluster for cluster in before if self._stays(cluster)]
        for cluster in (cluster for cluster in before if not self._stays(cluster)):
            placed = self._placed(cluster) if cluster.placement else self._loose(cluster)
            self._after.swap(None, placed)
            in_space = [each for each in before if each.space == cluster.space]
            if placed is None and cluster in in_space[:_ESSENTIAL_GROUPS]:
                return None
        return self._after


def _ways(before: RoomArrangement) -> Iterator[tuple[float, list[int]]]:
    """Factors of the area, each with the axes whose walls move. Shrinking comes first, since it more often fails."""
    ratio = before.rng.uniform(*_AREA_RATIO)
    axes = before.rng.permutation(2).tolist()
    for factor, axis in product((1 / ratio, ratio), axes):
        yield factor, [axis]
    # One wall alone would make a corridor of some room.
    yield 1 / ratio, axes
    yield ratio, axes


def _plans(plan: FloorPlan, factor: float, axes: Sequence[int]) -> Iterator[FloorPlan]:
    for axis in axes:
        plan = with_wall_shifted(plan, axis, plan.area_m2 * factor ** (1 / len(axes)))
        yield plan


def _carried_over(
    room: RoomArrangement, plans: Sequence[FloorPlan], axes: Sequence[int]
) -> RoomArrangement | None:
    for plan, axis in zip(plans, axes, strict=True):
        shifted = _Shift(room, plan, axis).arrangement()
        if shifted is None:
            return None
        room = shifted
    return room


def with_another_area(before: RoomArrangement, settings: RoomSettings) -> RoomArrangement | None:
    """What stands against a wall goes with it. What then has no room moves, or goes. None if too much would."""
    least_m2, most_m2 = settings.area_m2 or (0, np.inf)
    least_pieces = max(settings.min_objects, _LEAST_KEPT * before.object_count)
    for factor, axes in _ways(before):
        plans = list(_plans(before.plan, factor, axes))
        is_allowed = least_m2 <= plans[-1].area_m2 <= most_m2
        if is_allowed and is_believable(plans[-1], any_area=bool(settings.area_m2)):
            after = _carried_over(before, plans, axes)
            if after is not None and after.object_count >= least_pieces:
                return after
    return None
