"""The levels of a sequence: wrinkles where the cameras look, and a bend that each of them sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.notices import warn
from scenegauge.formats.meshes.textured_mesh import TexturedMesh, joined
from scenegauge.formats.nonrigid.views import BACKGROUND_ID
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.objects.arranging import PlacedObject, rest_mesh, settled
from scenegauge.procedural.objects.conditions import DISTANCES, LEVELS
from scenegauge.procedural.objects.creases import Wrinkle, drawn_wrinkles, wrinkled
from scenegauge.procedural.objects.deformation import Deformation
from scenegauge.procedural.objects.object_models import MOST_SUBDIVIDED_FACES, ObjectModel
from scenegauge.procedural.objects.subdivision import subdivided
from scenegauge.procedural.objects.viewpoints import Framing, square_camera
from scenegauge.render.raster import rasterise

# The least median movement at the last level, in an image of 512 pixels. The published sample has 15.
_LEAST_PX = 14.0
_LEAST_FROM_AFAR_PX = 8.5
_PROBE = square_camera(160)
_HIDDEN_BEYOND = 0.06  # in radii behind the surface that a probe's pixel shows
_FEWEST_SEEN = 50
_FIRST_GAIN = 0.45
_RAISES = 20
_REFINEMENTS = 3
_MOST_SAG = 0.004  # of the middle of an edge from the wrinkled surface, in radii


@dataclass(frozen=True, slots=True, eq=False)
class Arrangement:
    mesh: TexturedMesh
    levels: FloatArray  # (LEVELS + 1, N, 3) world positions of the mesh's vertices
    light: FloatArray  # (LEVELS + 1, N) the share that reaches them in their wrinkles
    truth_uv: FloatArray  # (M, 3, 2)
    instances: IntArray  # (M,)


class _Probe:
    """A coarse view of objects at rest, which tells how far the surface that it shows has moved."""

    def __init__(self, rest: FloatArray, faces: IntArray, world_from_camera: Pose) -> None:
        raster = rasterise(rest, faces, _PROBE, world_from_camera)
        self._faces = faces
        self._pose = world_from_camera
        self._pixels = np.argwhere(raster.hit)[:, ::-1]
        self._weights = raster.barycentrics()[raster.hit]
        self.shown_faces = raster.triangle[raster.hit]

    def points(self, vertices: FloatArray) -> FloatArray:
        corners = vertices[self._faces[self.shown_faces]]
        return np.asarray(np.einsum("pk,pkc->pc", self._weights, corners))

    def median_px(self, vertices: FloatArray) -> float:
        """Over the points that stay in sight, as only those have a truth. Infinite if none does."""
        after = rasterise(vertices, self._faces, _PROBE, self._pose)
        points = self._pose.inverse().apply(self.points(vertices))
        pixels = _PROBE.project(points)
        inside = _PROBE.contains(pixels)
        x, y = np.floor(pixels[inside] + 0.5).astype(int).T
        in_sight = ~after.hit[y, x] | (points[inside, 2] < after.depth_m[y, x] + _HIDDEN_BEYOND)
        moves = np.linalg.norm(pixels - self._pixels, axis=1)[inside][in_sight]
        if not len(moves):
            return np.inf
        return float(np.median(moves)) * 512 / _PROBE.width


def _refined(thing: ObjectModel, wrinkles: Sequence[Wrinkle]) -> ObjectModel:
    """With small faces along the wrinkles, which would otherwise be jagged."""
    mesh = thing.mesh
    truth_uv = thing.truth_uv

    def sags(edges: IntArray) -> BoolArray:
        ends = wrinkled(mesh.vertices, wrinkles, 1)[0][edges]
        middles = wrinkled(mesh.vertices[edges].mean(axis=1), wrinkles, 1)[0]
        return np.asarray(np.linalg.norm(middles - ends.mean(axis=1), axis=1) > _MOST_SAG)

    for _ in range(_REFINEMENTS):
        if len(mesh.faces) < MOST_SUBDIVIDED_FACES:
            mesh, truth_uv = subdivided(mesh, truth_uv, sags)
    return replace(thing, mesh=mesh, truth_uv=truth_uv)


@dataclass(frozen=True, slots=True, eq=False)
class _Crumpled:
    """One object at one time, in the world, before it settles."""

    wrinkled: FloatArray  # (N, 3)
    travel: FloatArray  # (N, 3) of the bend, at a gain of 1
    light: FloatArray  # (N,)


class _Crumpling:
    """The whole motion of one object, aimed at `eyes`, which see the world points `seen` of it."""

    def __init__(
        self, placed: PlacedObject, seen: FloatArray, eyes: FloatArray, rng: Generator
    ) -> None:
        mesh = placed.thing.mesh
        self._position = placed.position
        surface: FloatArray = seen - placed.position
        if len(surface) < _FEWEST_SEEN:
            surface = mesh.vertices
        eyes = eyes - placed.position
        self._wrinkles = drawn_wrinkles(surface, eyes.mean(axis=0), rng)
        self._bend = Deformation(mesh.vertices[mesh.faces], surface, eyes, rng)
        self.thing = _refined(placed.thing, self._wrinkles)
        self.rest = self.thing.mesh.vertices + placed.position

    def at(self, time: float) -> _Crumpled:
        if not time:
            return _Crumpled(self.rest, np.zeros_like(self.rest), np.ones(len(self.rest)))
        points, light = wrinkled(self.thing.mesh.vertices, self._wrinkles, time)
        return _Crumpled(points + self._position, time * self._bend.travel(points), light)


def _vertices(
    motions: Sequence[_Crumpling], shapes: Sequence[_Crumpled], gain: float
) -> FloatArray:
    moved = [shape.wrinkled + gain * shape.travel for shape in shapes]
    return settled([motion.rest for motion in motions], moved)


def _least_moves(framing: Framing, kind: str) -> list[tuple[Pose, float]]:
    """Every camera of a set, whichever views are asked for, and the movement that it must see."""
    if kind != "scale":
        return [(framing.pose(kind, scenario), _LEAST_PX) for scenario in (0, 2)]
    return [
        (framing.pose(kind, scenario), max(_LEAST_PX / further, _LEAST_FROM_AFAR_PX))
        for scenario, further in enumerate(DISTANCES)
    ]


def _gain(
    motions: Sequence[_Crumpling], faces: IntArray, cameras: Sequence[tuple[Pose, float]]
) -> float:
    """The factor on the bends, raised until every camera sees enough movement at the last level."""
    rest = _vertices(motions, [motion.at(0) for motion in motions], 0)
    probes = [(_Probe(rest, faces, pose), least_px) for pose, least_px in cameras]
    last = [motion.at(1) for motion in motions]
    gain = _FIRST_GAIN
    for _ in range(_RAISES):
        vertices = _vertices(motions, last, gain)
        reached = min(probe.median_px(vertices) / least_px for probe, least_px in probes)
        if reached >= 1:
            return gain
        gain *= 1.04 / max(reached, 0.75)
    warn(f"{motions[-1].thing.name}: its last level moves by less than {_LEAST_PX:g} px")
    return _FIRST_GAIN


def _owners(things: Sequence[ObjectModel]) -> IntArray:
    return np.repeat(np.arange(len(things)), [len(thing.mesh.faces) for thing in things])


def crumpled(
    placed: Sequence[PlacedObject], framing: Framing, kind: str, strength: float, rng: Generator
) -> Arrangement:
    """Each object deforms in its own way, copies too, and settles anew on those below it at every level."""
    cameras = _least_moves(framing, kind)
    eyes = np.array([pose.translation for pose, _ in cameras])
    rest, faces = rest_mesh(placed)
    probe = _Probe(rest, faces, cameras[0][0])
    seen = probe.points(rest)
    seen_owners = _owners([each.thing for each in placed])[probe.shown_faces]
    motions = [
        _Crumpling(each, seen[seen_owners == number], eyes, rng)
        for number, each in enumerate(placed)
    ]
    things = [motion.thing for motion in motions]
    mesh = joined([thing.mesh for thing in things])
    gain = _gain(motions, mesh.faces, cameras)
    times = np.linspace(0, strength, LEVELS + 1).tolist()
    moments = [[motion.at(time) for motion in motions] for time in times]
    levels = np.array([_vertices(motions, shapes, gain) for shapes in moments])
    return Arrangement(
        mesh,
        # Exactly as the files keep them.
        levels.astype(np.float32).astype(np.float64),
        np.array([np.concatenate([shape.light for shape in shapes]) for shapes in moments]),
        np.concatenate([thing.truth_uv for thing in things]),
        _owners(things) + BACKGROUND_ID + 1,
    )
