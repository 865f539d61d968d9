"""Groups: things that are placed together, laid out in a frame of their own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms import belongings, clutter, small_objects
from scenegauge.procedural.rooms.own_shapes import own_shape
from scenegauge.procedural.rooms.parts import Shape
from scenegauge.procedural.rooms.pieces import Piece, overlaps, placed, size_of
from scenegauge.procedural.rooms.style import Style

Maker = tuple[str, Callable[[Style], Shape]]
# They turn up at any height, so that their names do not tell which of two things is the higher.
STRAYS: tuple[Maker, ...] = (
    ("vase", small_objects.vase),
    ("plant", small_objects.small_plant),
    ("bowl", small_objects.bowl),
    ("bottle", small_objects.bottle),
    ("cup", small_objects.cup),
    ("headphones", belongings.headphones),
    ("blanket", belongings.blanket),
    ("backpack", small_objects.backpack),
    ("basket", belongings.basket),
    ("paper bag", belongings.paper_bag),
    ("cardboard box", small_objects.cardboard_box),
    ("power strip", belongings.power_strip),
)
_ELBOW_ROOM_M = np.outer((-1, 1), (0.02, 0.02, 0))  # added to the bounds of a thing on a piece


@dataclass(slots=True)
class Group:
    """A group that stands against a wall has the wall at y = 0."""

    style: Style
    pieces: list[Piece] = field(default_factory=list)
    free_standing: bool = False
    access_m: float = 0.6  # kept clear in front of it
    hangs: bool = False  # on a wall, where no passage need lead to it

    @property
    def bounds(self) -> FloatArray:
        stacked = np.array([piece.bounds for piece in self.pieces])
        return np.array([stacked[:, 0].min(axis=0), stacked[:, 1].max(axis=0)])

    def add(
        self,
        category: str,
        shape: Shape,
        x: float = 0,
        y: float = 0,
        z: float = 0,
        yaw_rad: float = 0,
    ) -> Piece:
        piece = placed(
            category, self._or_own(category, shape), Pose.from_yaw(yaw_rad, (x, y, z)), None
        )
        self.pieces.append(piece)
        return piece

    def _or_own(self, category: str, shape: Shape) -> Shape:
        path = self.style.own_file(self.style.assets.meshes, category)
        if path is None:
            return shape
        largest = max(shape.patches, key=lambda patch: len(patch.vertices))
        return own_shape(path, shape, largest.finish)

    def put_on(
        self, base: Piece, category: str, shape: Shape, x: float, y: float, yaw_rad: float = 0
    ) -> Piece | None:
        """Stand a thing on a piece, with its back at (x, y) of that piece; None if it would overhang or collide."""
        if base.shape.top is None:
            return None
        (x0, x1), (y0, y1), z = base.shape.top
        piece = placed(category, shape, Pose.from_yaw(yaw_rad, (x, y, z)), base.shape)
        (left, back, _), (right, front, _) = piece.bounds.tolist()
        if not (left >= x0 and back >= y0 and right <= x1 and front <= y1):
            return None
        piece = piece.moved(base.pose)
        others = [
            other.bounds for other in self.pieces if other.shape not in (base.shape, base.support)
        ]
        if overlaps(piece.bounds + _ELBOW_ROOM_M, others):
            return None
        piece = replace(piece, shape=self._or_own(category, shape))
        self.pieces.append(piece)
        return piece

    def scatter(self, base: Piece, makers: Sequence[Maker]) -> None:
        """Stand things at random places on a piece, as far as there is room."""
        for category, make in makers if base.shape.top else ():
            shape = make(self.style)
            ((x0, x1), (y0, y1), _) = base.shape.top or ((0, 0), (0, 0), 0)
            width, depth, _ = size_of(shape)
            skew_rad = 0.15 / max(width, depth)  # small things lie anyhow
            for _ in range(6 if width < x1 - x0 and depth < y1 - y0 else 0):
                x, y = (
                    self.style.between(x0 + width / 2, x1 - width / 2),
                    self.style.between(y0, y1 - depth),
                )
                if self.put_on(
                    base, category, shape, x, y, self.style.between(-skew_rad, skew_rad)
                ):
                    break
                skew_rad /= 2

    def litter(
        self, base: Piece, makes: Sequence[clutter.Make] = clutter.ON_TOPS, per_m2: float = 8
    ) -> None:
        """Leave strays and odds and ends on a piece: more on a larger one, and in a messier room."""
        if base.shape.top:
            self.scatter(base, self.some(STRAYS, 0, min(2, math.ceil(self.style.mess))))
            (x0, x1), (y0, y1), _ = base.shape.top
            count = int(self.style.rng.poisson(self.style.mess * per_m2 * (x1 - x0) * (y1 - y0)))
            self.scatter(base, [(clutter.CLUTTER, self.style.pick(makes)) for _ in range(count)])

    def some(self, makers: Sequence[Maker], low: int, high: int) -> list[Maker]:
        return [self.style.pick(makers) for _ in range(self.style.count(low, high))]

    def hang_above(self, base: Piece, category: str, shape: Shape) -> None:
        x = float(base.bounds[:, 0].mean())
        top = self.bounds[1, 2]
        self.add(category, shape, x, 0, max(top + self.style.between(0.08, 0.25), 1.05))
