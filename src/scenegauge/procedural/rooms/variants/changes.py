"""The changes to a room's things. Each is of things that the walk shows, and keeps out of its way."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.catalogue import GROUPS
from scenegauge.procedural.rooms.clutter import CLUTTER
from scenegauge.procedural.rooms.furnishing import add_more
from scenegauge.procedural.rooms.groups import Group
from scenegauge.procedural.rooms.pieces import Piece, overlaps
from scenegauge.procedural.rooms.variants.arrangement import (
    PieceCluster,
    RoomArrangement,
    first_fit,
)
from scenegauge.procedural.rooms.variants.resizing import (
    other_scales,
    reshaped,
    resized,
    scaled_shape,
    stands_on,
)
from scenegauge.procedural.rooms.variants.sight import Sight

# Kinds of which a room may have few or many, and the most that it is given.
_MOST_OF = {
    "armchair": 4,
    "backpack": 4,
    "basket": 4,
    "bottle": 7,
    "bowl": 6,
    "bucket": 3,
    "cardboard box": 8,
    "chair": 9,
    "clock": 3,
    "coat rack": 3,
    "crate": 5,
    "cup": 7,
    "cushion": 7,
    "dresser": 3,
    "fan": 3,
    "floor lamp": 3,
    "guitar": 4,
    "heater": 3,
    "laptop": 3,
    "mirror": 3,
    "monitor": 5,
    "paper bag": 5,
    "picture": 8,
    "pillow": 4,
    "plant": 7,
    "power strip": 3,
    "radiator": 3,
    "stool": 6,
    "suitcase": 5,
    "table lamp": 4,
    "towel": 7,
    "trash bin": 4,
    "vase": 5,
    "wardrobe": 3,
    "whiteboard": 3,
}
# Groups that belong to the building, or that another is turned toward.
_FIXED_GROUPS = "", "door", "window", "lounge"
# By how many there are. A count of 1 is an easy guess, so it is not made more common.
_CHANCE_OF_MORE = {1: 1.0, 2: 0.6}
_LEAST_MOVE_M = 1.2
_MOST_MOVED_PIECES = 12
_ROUNDS_OF_SPOTS = 5
_TRIES_ON_TOPS = 24


class Changer:
    """Changes an arrangement in place. It changes a kind once, so that a later change undoes no earlier one."""

    def __init__(
        self, arrangement: RoomArrangement, sight: Sight, known: Collection[str], least_objects: int
    ) -> None:
        """`known` holds the kinds that the original's walk shows in full."""
        self._room = arrangement
        self._sight = sight
        self._rng = arrangement.rng
        self._free = set(known)
        self._least_objects = least_objects
        self._before = arrangement.original_counts

    def _of_kind(self, category: str) -> list[Piece]:
        return [piece for piece in self._room.pieces if piece.category == category]

    def _is_shown(self, piece: Piece) -> bool:
        return self._sight.shows(piece, self._room.pieces)

    def _kinds(self) -> Iterator[str]:
        """Those that are still free to change, in a drawn order."""
        for category in self._rng.permutation(sorted(self._free)).tolist():
            if category in self._free and self._room.counts[category] == self._before[category]:
                yield category

    def _single_things(self) -> Iterator[Piece]:
        """Each the only one of its kind, so that a question can name it."""
        for category in self._kinds():
            if self._before[category] == 1:
                yield from self._of_kind(category)

    def _can_stand(
        self, pieces: Sequence[Piece], shown: Piece, old: PieceCluster | None = None
    ) -> bool:
        if any(map(self._sight.is_in_the_way, pieces)):
            return False
        others = (each for each in self._room.clusters if each is not old)
        return self._sight.shows(shown, [piece for each in others for piece in each.pieces])

    def _put(
        self, space: int, name: str, group: Group, shown: int, old: PieceCluster | None = None
    ) -> PieceCluster | None:
        """Somewhere new, with the piece at `shown` in sight."""
        furnisher = self._room.furnisher(space, without=old)

        def accepts(pieces: Sequence[Piece]) -> bool:
            if old is not None:
                step = (pieces[shown].bounds - old.pieces[shown].bounds).mean(axis=0)
                if np.linalg.norm(step) < _LEAST_MOVE_M:
                    return False
            return self._can_stand(pieces, pieces[shown], old)

        spots = chain.from_iterable(furnisher.spots(name, group) for _ in range(_ROUNDS_OF_SPOTS))
        return first_fit(furnisher, space, name, group, spots, accepts)

    def _move(self, piece: Piece) -> bool:
        old = self._room.cluster_of(piece)
        if old.name in _FIXED_GROUPS or len(old.pieces) > _MOST_MOVED_PIECES:
            return False
        new = self._put(old.space, old.name, old.as_group(), old.pieces.index(piece), old)
        if new is not None:
            self._room.swap(old, new)
        return new is not None

    def move(self, count: int) -> None:
        """Things go with their groups. Small groups go first, so that little else changes."""
        things = list(self._single_things())
        things.sort(key=lambda piece: len(self._room.cluster_of(piece).pieces) > 3)
        for piece in things:
            # It is another piece once its group has moved.
            if count and piece in self._room.pieces and self._move(piece):
                count -= 1

    def _settled(
        self, old: PieceCluster, changed: PieceCluster, piece: Piece
    ) -> PieceCluster | None:
        """A cluster in which one piece has another size, if it still fits where it is or a little along."""
        if old.placement is None:
            return None
        furnisher = self._room.furnisher(old.space, without=old)
        at = changed.pieces.index(piece)
        steps = [0.0]
        if len(old.pieces) <= 3:
            steps += [0.15, -0.15, 0.3, -0.3, 0.5, -0.5]
        poses = (old.placement.world_from_group @ Pose.from_yaw(0, (x, 0, 0)) for x in steps)

        def accepts(pieces: Sequence[Piece]) -> bool:
            is_in_place = np.allclose(pieces[at].bounds, piece.bounds)
            return self._can_stand([pieces[at]] if is_in_place else pieces, pieces[at], old)

        return first_fit(furnisher, old.space, old.name, changed.as_group(), poses, accepts)

    def _resize(self, piece: Piece) -> bool:
        old = self._room.cluster_of(piece)
        for scale in other_scales(piece, self._rng):
            changed = resized(old, piece, scale)
            if changed and (new := self._settled(old, *changed)):
                lost = len(old.pieces) - len(new.pieces)
                if self._room.object_count - lost >= self._least_objects:
                    self._room.swap(old, new)
                    return True
        return False

    def resize(self, count: int) -> None:
        for piece in self._single_things():
            if count and self._resize(piece):
                self._free.remove(piece.category)
                count -= 1

    def _alike(self, model: Piece) -> Piece:
        """Another of its kind, a little larger or smaller."""
        scale = np.full(3, self._rng.uniform(0.92, 1.08))
        return reshaped(model, scaled_shape(model.shape, scale), model.pose)

    def _add_on_top(self, model: Piece) -> bool:
        cluster = self._room.cluster_of(model)
        base, *below = cluster.bases_of(model)
        if base.shape.top is None:
            return False
        (x0, x1), (y0, y1), z = base.shape.top
        others = [each.bounds for each in self._room.pieces if each not in (base, *below)]
        rotation = model.pose.rotation
        new = self._alike(model)
        for _ in range(_TRIES_ON_TOPS):
            spot = self._rng.uniform((x0, y0, z), (x1, y1, z))
            new = reshaped(new, new.shape, Pose(rotation, base.pose.apply(spot)))
            is_free = stands_on(new, base) and not overlaps(new.bounds, others, 0.01)
            if is_free and self._is_shown(new):
                self._room.swap(cluster, replace(cluster, pieces=(*cluster.pieces, new)))
                return True
        return False

    def _add_alone(self, model: Piece) -> bool:
        cluster = self._room.cluster_of(model)
        name = model.category if model.category in GROUPS else cluster.name
        if name not in GROUPS:
            return False
        group = GROUPS[name](self._room.style(cluster.space))
        if group.pieces[0].category != model.category:
            return False
        # Without what it carries, which would change other counts.
        new = self._put(cluster.space, name, replace(group, pieces=group.pieces[:1]), 0)
        self._room.swap(None, new)
        return new is not None

    def _add(self, category: str) -> bool:
        for model in self._of_kind(category):
            if model.support is not None and self._add_on_top(model):
                return True
            if self._add_alone(model):
                return True
        return False

    def _take_away(self, category: str) -> bool:
        """One that carries nothing with a name."""
        if self._room.object_count <= self._least_objects:
            return False
        pieces = self._of_kind(category)
        for position in self._rng.permutation(len(pieces)):
            loads = self._room.cluster_of(pieces[position]).loads_of(pieces[position])
            if all(load.category == CLUTTER for load in loads):
                self._room.remove(pieces[position])
                return True
        return False

    def _recount(self, category: str) -> bool:
        """By as much as it can, up to a drawn number: near counts would earn each other's credit."""
        before = self._before[category]
        more = min(_MOST_OF[category], int(self._rng.integers(2 * before + 1, 2 * before + 4)))
        fewer = int(self._rng.integers((before + 2) // 3, (before + 1) // 2 + 1))
        if self._rng.random() < _CHANCE_OF_MORE.get(before, 0.15):
            while self._room.counts[category] < more and self._add(category):
                pass
        if self._room.counts[category] == before:
            while self._room.counts[category] > fewer and self._take_away(category):
                pass
        return self._room.counts[category] != before

    def recount(self, count: int) -> None:
        """Kinds that have several go first, since the others can only gain."""
        kinds = [category for category in self._kinds() if category in _MOST_OF]
        for category in sorted(kinds, key=lambda category: self._before[category] == 1):
            if count and all(map(self._is_shown, self._of_kind(category))):
                count -= self._recount(category)

    def _add_a_kind(self) -> None:
        space = int(self._rng.integers(len(self._room.plan.spaces)))
        for _ in range(_ROUNDS_OF_SPOTS):
            furnisher = self._room.furnisher(space)
            before = len(furnisher.pieces)
            if add_more(furnisher):
                new = PieceCluster(
                    space, tuple(furnisher.pieces[before:]), furnisher.placements[-1]
                )
                is_new = not any(self._room.counts[piece.category] for piece in new.pieces)
                if is_new and self._can_stand(new.pieces, new.pieces[0]):
                    self._room.swap(None, new)
                    return

    def add_or_remove_a_kind(self) -> None:
        if self._rng.random() < 0.7:
            self._add_a_kind()
            return
        for piece in self._single_things():
            is_alone = len(self._room.cluster_of(piece).pieces) == 1
            if is_alone and piece.category in _MOST_OF and self._take_away(piece.category):
                return
