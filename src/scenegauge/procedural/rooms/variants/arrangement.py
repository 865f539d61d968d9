"""A furnished plan that can be changed, group by group."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from numpy.random import Generator

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.design import Design, count_objects
from scenegauge.procedural.rooms.groups import Group
from scenegauge.procedural.rooms.parts import Shape
from scenegauge.procedural.rooms.pieces import Piece
from scenegauge.procedural.rooms.placing import Furnisher, Placement
from scenegauge.procedural.rooms.plans import FloorPlan
from scenegauge.procedural.rooms.style import Style

PieceTest = Callable[[Sequence[Piece]], bool]


@dataclass(frozen=True, slots=True, eq=False)
class PieceCluster:
    """A group as it stands in the room, with all that was put on it later."""

    space: int
    pieces: tuple[Piece, ...]  # in the world frame
    placement: Placement | None  # None for what was put up by itself, such as a ceiling light

    @property
    def name(self) -> str:
        return self.placement.name if self.placement else ""

    def loads_of(self, base: Piece) -> list[Piece]:
        """What stands on a piece, directly or not."""
        direct = [piece for piece in self.pieces if piece.support is base.shape]
        return [*direct, *(load for piece in direct for load in self.loads_of(piece))]

    def base_of(self, piece: Piece) -> Piece | None:
        return next((each for each in self.pieces if each.shape is piece.support), None)

    def bases_of(self, piece: Piece) -> list[Piece]:
        """All that it stands on, from the top down."""
        base = self.base_of(piece)
        return [base, *self.bases_of(base)] if base else []

    def as_group(self) -> Group:
        """In the frame in which it was first laid out."""
        assert self.placement is not None
        group_from_world = self.placement.world_from_group.inverse()
        pieces = [piece.moved(group_from_world) for piece in self.pieces]
        return replace(self.placement.group, pieces=pieces)


def _clusters(space: int, pieces: Sequence[Piece], furnisher: Furnisher) -> Iterator[PieceCluster]:
    placement_of = {
        piece.shape: placement
        for placement in furnisher.placements
        for piece in placement.group.pieces
    }
    by_shape = {piece.shape: piece for piece in pieces}
    members: dict[Placement | Shape, list[Piece]] = {}
    for piece in pieces:
        lowest = piece
        while lowest.support is not None:
            lowest = by_shape[lowest.support]
        members.setdefault(placement_of.get(lowest.shape, lowest.shape), []).append(piece)
    for key, own in members.items():
        yield PieceCluster(space, tuple(own), key if isinstance(key, Placement) else None)


class RoomArrangement:
    def __init__(
        self, original: Design, plan: FloorPlan, clusters: Iterable[PieceCluster], rng: Generator
    ) -> None:
        self.original = original
        self.plan = plan
        self.clusters = list(clusters)
        self.rng = rng

    @classmethod
    def of(cls, design: Design, rng: Generator) -> Self:
        spaces = enumerate(zip(design.pieces, design.furnishers, strict=True))
        clusters = (each for space, (own, by) in spaces for each in _clusters(space, own, by))
        return cls(design, design.plan, clusters, rng)

    @property
    def pieces(self) -> list[Piece]:
        return [piece for cluster in self.clusters for piece in cluster.pieces]

    @property
    def object_count(self) -> int:
        return count_objects(self.pieces)

    @property
    def counts(self) -> Counter[str]:
        return Counter(piece.category for piece in self.pieces)

    @property
    def original_counts(self) -> Counter[str]:
        return Counter(piece.category for pieces in self.original.pieces for piece in pieces)

    def style(self, space: int) -> Style:
        return self.original.styles[space].drawing_from(self.rng)

    def cluster_of(self, piece: Piece) -> PieceCluster:
        return next(cluster for cluster in self.clusters if piece in cluster.pieces)

    def furnisher(self, space: int, without: PieceCluster | None = None) -> Furnisher:
        """Of one space as it is now."""
        furnisher = Furnisher(self.plan, self.plan.spaces[space], self.style(space))
        for cluster in self.clusters:
            if cluster.space == space and cluster is not without:
                furnisher.take_over(cluster.pieces, cluster.placement)
        return furnisher

    def swap(self, old: PieceCluster | None, new: PieceCluster | None) -> None:
        """Either may be None, to add a cluster or to take one away."""
        at = len(self.clusters)
        if old is not None:
            at = self.clusters.index(old)
        self.clusters[at : at + 1] = [new] if new and new.pieces else []

    def remove(self, piece: Piece) -> None:
        """With all that stands on it."""
        cluster = self.cluster_of(piece)
        gone = [piece, *cluster.loads_of(piece)]
        left = tuple(each for each in cluster.pieces if each not in gone)
        self.swap(cluster, replace(cluster, pieces=left))

    def design(self) -> Design:
        furnishers = tuple(map(self.furnisher, range(len(self.plan.spaces))))
        pieces = tuple(tuple(furnisher.pieces) for furnisher in furnishers)
        return replace(self.original, plan=self.plan, pieces=pieces, furnishers=furnishers)


def first_fit(
    furnisher: Furnisher,
    space: int,
    name: str,
    group: Group,
    poses: Iterable[Pose],
    accepts: PieceTest = lambda _: True,
) -> PieceCluster | None:
    """The group at the first of the poses at which it fits, and `accepts` takes its pieces."""
    for pose in poses:
        pieces = tuple(piece.moved(pose) for piece in group.pieces)
        if accepts(pieces) and furnisher.try_at(group, pose, name):
            return PieceCluster(space, pieces, furnisher.placements[-1])
    return None
