"""The parts that furniture is built from. A shape's back is at y = 0, its front faces +y, and x = 0 is its middle."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.geometry.poses import Pose, looking_at

Span = tuple[float, float]
Point = tuple[float, float, float]
CELL_M = 0.16  # faces are cut about this fine, to carry baked light


@dataclass(frozen=True, slots=True)
class Finish:
    color: Point
    texture: str | None = None
    repeat_m: float = 1.0
    glows: bool = False
    # Of a texture that is not one of ours; `texture` then only tells it from others.
    image: Image | None = field(default=None, compare=False)

    def shaded(self, factor: float) -> "Finish":
        return replace(
            self, color=(self.color[0] * factor, self.color[1] * factor, self.color[2] * factor)
        )


@dataclass(frozen=True, slots=True, eq=False)
class Patch:
    vertices: FloatArray
    normals: FloatArray
    uv: FloatArray
    faces: IntArray
    finish: Finish
    tints: FloatArray | None = None  # (N, 3), which only a user's mesh has

    def moved(self, pose: Pose) -> "Patch":
        normals = self.normals @ pose.rotation.T
        return Patch(
            pose.apply(self.vertices), normals, self.uv, self.faces, self.finish, self.tints
        )


def about(centre: float, length: float) -> Span:
    return centre - length / 2, centre + length / 2


def tilted(angle_rad: float, y: float, z: float, x: float = 0.0) -> Pose:
    """Leans back by the angle about the x axis, then moves the origin to the given point."""
    cos = math.cos(angle_rad)
    sin = math.sin(angle_rad)
    return Pose(np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]), np.array([x, y, z]))


def facing_front(x: float, y: float, z: float) -> Pose:
    """Lays a turned part on its side, with its axis pointing out of the front."""
    return tilted(-math.pi / 2, y, z, x)


@cache
def _grid(rows: int, columns: int) -> tuple[FloatArray, IntArray]:
    """Positions from 0 to 1 and triangles of a grid of so many cells."""
    positions = np.stack(
        np.meshgrid(np.linspace(0, 1, rows + 1), np.linspace(0, 1, columns + 1), indexing="ij"), -1
    )
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    return positions.reshape(-1, 2), (
        first + np.array([0, columns + 1, columns + 2, 0, columns + 2, 1])
    ).reshape(-1, 3)


@cache
def _cube(cells: tuple[int, int, int]) -> tuple[FloatArray, FloatArray, IntArray, IntArray]:
    """Positions from 0 to 1, normals, the flat indices of each vertex's two coordinates on its face, and triangles."""
    positions = []
    normals = []
    along = []
    faces = []
    count = 0
    for axis, (first, second) in enumerate(((1, 2), (0, 2), (1, 0))):
        grid, triangles = _grid(cells[first], cells[second])
        for side in (0, 1):
            face = np.full((len(grid), 3), float(side))
            face[:, first], face[:, second] = grid.T
            positions.append(face)
            normals.append(np.tile(np.eye(3)[axis] * (2 * side - 1), (len(grid), 1)))
            along.append(np.tile([first, second], (len(grid), 1)))
            faces.append((triangles if side == (axis == 0) else triangles[:, ::-1]) + count)
            count += len(grid)
    return (
        np.concatenate(positions),
        np.concatenate(normals),
        np.concatenate(along) + 3 * np.arange(count)[:, None],
        np.concatenate(faces),
    )


@cache
def _spindle(
    sides: int, rings: int, smooth: bool
) -> tuple[IntArray, FloatArray, FloatArray, IntArray]:
    """Of a turned part: each vertex's ring, the cosine and sine of its turn, and triangles."""
    grid, faces = _grid(sides, rings - 1)
    ring = np.tile(np.arange(rings), sides + 1)
    # Flats face the axes.
    turn = (2 * grid[:, 0] + 1 / sides) * np.pi
    if not smooth:
        faces = faces[ring[faces].min(axis=1) % 2 == 0]
    return ring, np.cos(turn), np.sin(turn), faces


def _cells(length_m: float, cell_m: float = CELL_M) -> int:
    return max(1, round(length_m / cell_m))


class Shape:
    def __init__(self) -> None:
        self.patches: list[Patch] = []
        # X, y and height of the surface that things can stand on.
        self.top: tuple[Span, Span, float] | None = None
        self._pose: Pose | None = None
        self._bounds: tuple[list[Patch], FloatArray] | None = None

    @contextmanager
    def at(self, pose: Pose) -> Iterator[None]:
        """Parts made inside the block are moved by the pose."""
        outer = self._pose
        if outer is None:
            self._pose = pose
        else:
            self._pose = outer @ pose
        yield
        self._pose = outer

    def _add(
        self,
        vertices: FloatArray,
        normals: FloatArray,
        uv: FloatArray,
        faces: IntArray,
        finish: Finish,
    ) -> None:
        patch = Patch(vertices, normals, uv, faces, finish)
        self.patches.append(patch if self._pose is None else patch.moved(self._pose))

    def box(self, x: Span, y: Span, z: Span, finish: Finish) -> None:
        low = np.array([min(x), min(y), min(z)])
        size = np.abs([x[1] - x[0], y[1] - y[0], z[1] - z[0]])
        unit, normals, along, faces = _cube((_cells(size[0]), _cells(size[1]), _cells(size[2])))
        vertices = low + unit * size
        self._add(
            vertices,
            normals,
            vertices.take(along) / finish.repeat_m,
            faces,
            finish,
        )

    def soft(self, x: Span, y: Span, z: Span, finish: Finish, radius_m: float = 0.05) -> None:
        """A box with rounded edges, as upholstery has."""
        low = np.array([min(x), min(y), min(z)])
        size = np.abs([x[1] - x[0], y[1] - y[0], z[1] - z[0]])
        radii = np.minimum(radius_m, 0.49 * size)
        inner = [_cells(length, 0.25) for length in size - 2 * radii]
        unit, _, along, faces = _cube((inner[0] + 4, inner[1] + 4, inner[2] + 4))
        flat = np.empty_like(unit)
        for axis, (count, radius, length) in enumerate(zip(inner, radii, size, strict=True)):
            stops = np.array([0, 2, count + 2, count + 4]) / (count + 4)
            flat[:, axis] = np.interp(unit[:, axis], stops, [0, radius, length - radius, length])
        core = np.clip(flat, radii, size - radii)
        normals = (flat - core) / radii
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        self._add(
            low + core + normals * radii,
            normals,
            flat.take(along) / finish.repeat_m,
            faces,
            finish,
        )

    def turned(
        self,
        centre: Point,
        profile: Sequence[Span],
        finish: Finish,
        depth_ratio: float = 1.0,
        smooth: bool = False,
    ) -> None:
        """A profile of (radius, height) spun about the vertical. The outside is to the right of its direction."""
        points = np.array(profile, float)
        steps = np.diff(points, axis=0)
        outward = steps[:, ::-1] * (1, -1) / np.linalg.norm(steps, axis=1, keepdims=True)
        if smooth:
            outward = np.vstack([outward[:1], outward[:-1] + outward[1:], outward[-1:]])
        else:
            points = np.repeat(points, 2, axis=0)[1:-1]
            outward = np.repeat(outward, 2, axis=0)
        if points[:, 0].max() > 0.1:
            sides = 20
        elif points[:, 0].max() > 0.025:
            sides = 12
        else:
            sides = 8
        ring, cos, sin, faces = _spindle(sides, len(points), smooth)
        (radius, height) = points[ring].T
        (out, up) = outward[ring].T
        vertices = np.column_stack([radius * cos, radius * sin * depth_ratio, height])
        normals = np.column_stack([out * cos, out * sin, up])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
        uv = (vertices[:, :2] + height[:, None] * (0, 1)) / finish.repeat_m
        self._add(vertices + centre, normals, uv, faces, finish)

    def drum(
        self,
        centre: Point,
        radius_m: float,
        height_m: float,
        finish: Finish,
        top_m: float | None = None,
    ) -> None:
        """A closed cylinder standing on `centre`, or a cone if its top radius differs."""
        if top_m is None:
            top_m = radius_m
        lid = []
        if top_m > 0.2:
            lid = [(top_m / 2, height_m)]
        self.turned(centre, [(0, 0), (radius_m, 0), (top_m, height_m), *lid, (0, height_m)], finish)

    def rod(self, points: Sequence[Point], radius_m: float, finish: Finish) -> None:
        for start, end in pairwise(points):
            with self.at(looking_at(start, end)):
                self.turned((0, 0, 0), [(radius_m, 0), (radius_m, math.dist(start, end))], finish)

    def sheet(
        self,
        corner: Point,
        across: Point,
        up: Point,
        finish: Finish,
        cell_m: float,
        stretch: bool = False,
    ) -> None:
        """A flat rectangle that faces along `across` x `up`. With `stretch`, the texture covers it exactly once."""
        sides = np.array([across, up], float)
        lengths = np.linalg.norm(sides, axis=1)
        grid, faces = _grid(_cells(lengths[0], cell_m), _cells(lengths[1], cell_m))
        vertices = corner + grid @ sides
        axes = sides / lengths[:, None]
        if stretch:
            uv = grid * (0.98, -0.98) + (0.01, 0.99)
        else:
            uv = vertices @ axes.T / finish.repeat_m
        self._add(vertices, np.tile(np.cross(*axes), (len(grid), 1)), uv, faces, finish)

    def image(self, x: Span, y: float, z: Span, finish: Finish) -> None:
        """A picture on the front."""
        self.sheet(
            (x[1], y, z[0]), (x[0] - x[1], 0, 0), (0, 0, z[1] - z[0]), finish, 0.3, stretch=True
        )

    def round_image(self, y: float, radius_m: float, finish: Finish) -> None:
        """A picture on a disc at the front, centred on x = z = 0."""
        grid, faces = _grid(1, 20)
        offsets = grid[:, :1] * np.column_stack(
            [np.cos(grid[:, 1] * 2 * np.pi), np.sin(grid[:, 1] * 2 * np.pi)]
        )
        vertices = np.insert(offsets * radius_m, 1, y, axis=1)
        self._add(
            vertices, np.tile([0.0, 1.0, 0.0], (len(grid), 1)), 0.5 - offsets / 2, faces, finish
        )

    def image_on_top(self, x: Span, y: Span, z: float, finish: Finish) -> None:
        self.sheet(
            (x[1], y[1], z), (x[0] - x[1], 0, 0), (0, y[0] - y[1], 0), finish, 0.12, stretch=True
        )

    def ribbon(self, left: FloatArray, right: FloatArray, finish: Finish) -> None:
        """A strip between two (N, 3) edges, for leaves and cloth. It is lit as if it faced up and forward."""
        vertices = np.concatenate([left, right])
        (grid, faces) = _grid(1, len(left) - 1)
        normals = np.cross(np.gradient((left + right) / 2, axis=0), right - left + 1e-6)
        signs = np.where(normals @ (0, 0.5, 1) < 0, -1, 1)
        normals *= (signs / np.linalg.norm(normals, axis=1))[:, None]
        self._add(vertices, np.tile(normals, (2, 1)), grid / finish.repeat_m, faces, finish)

    def heap(
        self, x: Span, y: Span, z: float, height_m: float, finish: Finish, rng: np.random.Generator
    ) -> None:
        """A rumpled mound, whose rim lies at `z`."""
        rows = max(8, _cells(x[1] - x[0], 0.08))
        columns = max(8, _cells(y[1] - y[0], 0.08))
        grid, faces = _grid(rows, columns)
        level = (x[0], y[0]) + grid * (x[1] - x[0], y[1] - y[0])
        folds = np.sin(level @ rng.normal(0, 11, (2, 6)) + rng.uniform(0, 7, 6)).mean(axis=1)
        dome = np.abs(np.sin(np.pi * grid)).prod(axis=1) ** 0.5
        heights = dome * (1.1 + folds)
        vertices = np.column_stack([level, z + height_m * heights / heights.max()])
        surface = vertices.reshape(rows + 1, columns + 1, 3)
        normals = np.cross(np.gradient(surface, axis=0), np.gradient(surface, axis=1)).reshape(
            -1, 3
        )
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        self._add(vertices, normals, level / finish.repeat_m, faces, finish)

    def legs(self, x: Span, y: Span, height_m: float, thickness_m: float, finish: Finish) -> None:
        """Four square legs inside the corners of a rectangle."""
        for leg_x in ((x[0], x[0] + thickness_m), (x[1] - thickness_m, x[1])):
            for leg_y in ((y[0], y[0] + thickness_m), (y[1] - thickness_m, y[1])):
                self.box(leg_x, leg_y, (0, height_m), finish)

    @property
    def vertices(self) -> FloatArray:
        return np.concatenate([patch.vertices for patch in self.patches])

    @property
    def bounds(self) -> FloatArray:
        """(2, 3) least and greatest coordinates."""
        # Placing asks for them again and again.
        if self._bounds is None or self._bounds[0] != self.patches:
            vertices = self.vertices
            self._bounds = (
                list(self.patches),
                np.array([vertices.min(axis=0), vertices.max(axis=0)]),
            )
        return self._bounds[1]

    def settled(self, scale: float = 1.0) -> "Shape":
        """Scaled, and moved so that it stands on z = 0 with its back on y = 0."""
        shift = self.vertices.min(axis=0) * (0, 1, 1)
        self.patches = [
            replace(patch, vertices=(patch.vertices - shift) * scale) for patch in self.patches
        ]
        if self.top:
            (x0, x1), (y0, y1), z = self.top
            self.top = (
                (x0 * scale, x1 * scale),
                ((y0 - shift[1]) * scale, (y1 - shift[1]) * scale),
                (z - shift[2]) * scale,
            )
        return self
