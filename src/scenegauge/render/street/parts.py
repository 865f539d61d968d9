"""Small flat-shaded meshes, put together from blocks."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray

Color = tuple[float, float, float]
Span = tuple[float, float]
PAINT: Color = (1.0, 1.0, 1.0)  # faces of this colour take the colour of the road user


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """A mesh that faces +x, with y to its left."""

    vertices: FloatArray  # (N, 3)
    faces: IntArray  # (M, 3)
    colors: FloatArray  # (M, 3)
    painted: BoolArray  # (M,)
    glowing: BoolArray  # (M,) lamps, which are not shaded

    def fitted(self) -> "Body":
        """Stretched to fill a unit box that stands on the origin."""
        low = self.vertices.min(axis=0)
        high = self.vertices.max(axis=0)
        vertices = (self.vertices - low) / np.maximum(high - low, 1e-9) - [0.5, 0.5, 0]
        return Body(vertices, self.faces, self.colors, self.painted, self.glowing)

    def joined(self, other: "Body") -> "Body":
        return Body(
            np.concatenate([self.vertices, other.vertices]),
            np.concatenate([self.faces, other.faces + len(self.vertices)]),
            np.concatenate([self.colors, other.colors]),
            np.concatenate([self.painted, other.painted]),
            np.concatenate([self.glowing, other.glowing]),
        )


class Parts:
    def __init__(self) -> None:
        self._vertices: list[tuple[float, float, float]] = []
        self._faces: list[tuple[int, int, int]] = []
        self._colors: list[Color] = []
        self._glowing: list[bool] = []

    def sheet(
        self, ring: list[tuple[float, float, float]], color: Color, glowing: bool = False
    ) -> None:
        """A convex polygon."""
        first = len(self._vertices)
        count = len(ring) - 2
        self._vertices += ring
        self._faces += [(first, first + n + 1, first + n + 2) for n in range(count)]
        self._colors += [color] * count
        self._glowing += [glowing] * count

    def loft(
        self,
        one: list[tuple[float, float, float]],
        other: list[tuple[float, float, float]],
        color: Color,
        glowing: bool = False,
    ) -> None:
        """The solid between two convex rings with the same number of corners."""
        self.sheet(one, color, glowing)
        self.sheet(other, color, glowing)
        for n in range(len(one)):
            self.sheet([one[n - 1], one[n], other[n], other[n - 1]], color, glowing)

    def slab(self, profile: list[Span], y: Span, color: Color, glowing: bool = False) -> None:
        """A convex side view of (x, z) points, drawn out sideways."""
        self.loft(
            [(x, y[0], z) for x, z in profile], [(x, y[1], z) for x, z in profile], color, glowing
        )

    def box(self, x: Span, y: Span, z: Span, color: Color, glowing: bool = False) -> None:
        self.slab([(x[0], z[0]), (x[1], z[0]), (x[1], z[1]), (x[0], z[1])], y, color, glowing)

    def pair(self, x: Span, y: Span, z: Span, color: Color, glowing: bool = False) -> None:
        """A box and its mirror image on the other side."""
        self.box(x, y, z, color, glowing)
        self.box(x, (-y[1], -y[0]), z, color, glowing)

    def rod(self, start: Span, end: Span, y: Span, thickness: float, color: Color) -> None:
        """A bar between two (x, z) points."""
        scale = thickness / 2 / math.dist(start, end)
        dx, dz = (start[1] - end[1]) * scale, (end[0] - start[0]) * scale
        ends = (start, 1), (end, 1), (end, -1), (start, -1)
        self.slab([(x + side * dx, z + side * dz) for (x, z), side in ends], y, color)

    def disc(self, centre: Span, radius: float, y: Span, color: Color) -> None:
        self.slab(circle(centre, radius, 12), y, color)

    def column(self, x: float, radii: Span, z: Span, color: Color) -> None:
        """An upright cylinder or cone on the centre line."""
        low, high = (
            [(*point, height) for point in circle((x, 0), radius, 10)]
            for radius, height in zip(radii, z, strict=True)
        )
        self.loft(low, high, color)

    def body(self) -> Body:
        colors = np.array(self._colors)
        return Body(
            np.array(self._vertices, float),
            np.array(self._faces, np.int32),
            colors,
            (colors == PAINT).all(axis=1),
            np.array(self._glowing),
        )


def circle(centre: Span, radius: float, corners: int) -> list[Span]:
    turns = (math.tau * n / corners for n in range(corners))
    return [
        (centre[0] + radius * math.cos(turn), centre[1] + radius * math.sin(turn)) for turn in turns
    ]
