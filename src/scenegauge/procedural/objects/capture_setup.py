"""Surroundings and lights for an arrangement, and the images of one view."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.formats.media.images import fit_within, read_color
from scenegauge.formats.meshes.textured_mesh import TexturedMesh, joined
from scenegauge.formats.nonrigid.views import BACKGROUND_ID, ObjectView
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.objects import artwork
from scenegauge.procedural.objects.crumpling import Arrangement
from scenegauge.procedural.objects.object_models import grid_faces
from scenegauge.procedural.objects.viewpoints import Framing, square_camera
from scenegauge.render.shading import Lighting, Model, Renderer, Sun, vertex_normals
from scenegauge.render.textures import pack_textures

_SEGMENTS = 48
_FLOOR_TILE = 0.75  # in radii of the floor


def _lighting(
    rng: Generator, azimuth_rad: float, dimming: float, shadowed: tuple[FloatArray, float]
) -> Lighting:
    elevation = rng.uniform(0.5, 1.1)
    warmth = rng.normal(0, 0.07 if dimming == 1 else 0.16)
    tint = np.array([1 + warmth, 1, 1 - warmth])
    ambient = rng.uniform(0.58, 0.72) * dimming
    direction = np.cos(azimuth_rad), np.sin(azimuth_rad), np.tan(elevation)
    sun = Sun(
        direction, tuple(tint * rng.uniform(0.4, 0.62)), 1024, (tuple(shadowed[0]), shadowed[1])
    )
    return Lighting(tuple(ambient * tint**0.4), tuple(0.7 * ambient * tint), sun)


def _surroundings(radius: float, floor: Image, backdrop: Image) -> tuple[TexturedMesh, FloatArray]:
    """A floor inside a dome, and truth coordinates for the corners of their faces."""
    turn = np.linspace(0, 1, _SEGMENTS + 1)
    circle = np.column_stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn), 0 * turn])
    parts = []
    truth = []
    for rings, texture in (([(1, 0), (0, 0)], floor), ([(0, 1), (1, 0.4), (1, 0)], backdrop)):
        vertices = radius * np.concatenate([circle * across + (0, 0, up) for across, up in rings])
        if texture is floor:
            uv = vertices[:, :2] / (_FLOOR_TILE * radius) + 0.5
        else:
            # Mirrored, so that any picture closes the ring.
            there_and_back = 0.002 + 0.996 * np.abs(turn * 4 % 2 - 1)
            uv = np.column_stack(
                [np.tile(there_and_back, 3), np.repeat([0.99, 0.98, 0.01], len(turn))]
            )
        faces = grid_faces(len(rings), len(turn))
        parts.append(
            TexturedMesh(
                vertices, faces, uv, np.ones_like(vertices), (texture,), np.zeros(len(faces), int)
            )
        )
        truth.append(
            (0.5 + vertices[:, :2] / radius * (0.3 + vertices[:, 2:] / radius * 0.45))[faces]
        )
    return joined(parts), np.concatenate(truth)


@kernel
def _surface_images(
    triangle: IntArray,
    weights: FloatArray,
    faces: IntArray,
    corner_uv: FloatArray,
    normals: FloatArray,
    uv_out: NDArray[np.uint16],
    normal_out: NDArray[np.uint16],
) -> None:
    for row in range(triangle.shape[0]):
        for column in range(triangle.shape[1]):
            face = triangle[row, column]
            u = v = x = y = z = 0.0
            for corner in range(3):
                weight, vertex = weights[row, column, corner], faces[face, corner]
                u, v = (
                    u + weight * corner_uv[face, corner, 0],
                    v + weight * corner_uv[face, corner, 1],
                )
                x, y = x + weight * normals[vertex, 0], y + weight * normals[vertex, 1]
                z += weight * normals[vertex, 2]
            scale = 32767.0 / np.sqrt(x * x + y * y + z * z + 1e-30)
            uv_out[row, column, 0] = min(max(u, 0.0), 1.0) * 65535 + 0.5
            uv_out[row, column, 1] = min(max(v, 0.0), 1.0) * 65535 + 0.5
            normal_out[row, column, 0], normal_out[row, column, 1] = (
                32768 + x * scale,
                32768 + y * scale,
            )
            normal_out[row, column, 2] = 32768 + z * scale


class CaptureSetup:
    """Two lights, the second a clear change from the first."""

    def __init__(
        self,
        arrangement: Arrangement,
        framing: Framing,
        side: int,
        backgrounds: Sequence[Path],
        rng: Generator,
    ) -> None:
        self.camera = square_camera(side)
        self._arrangement = arrangement
        azimuth = framing.first.yaw_rad + np.pi + rng.uniform(-1.1, 1.1)
        shadowed = (framing.target, 1.4 * framing.radius)
        self._lights = (
            _lighting(rng, azimuth, 1, shadowed),
            _lighting(
                rng,
                azimuth + rng.choice([-1, 1]) * rng.uniform(1.2, 2.4),
                rng.uniform(0.6, 0.85),
                shadowed,
            ),
        )
        if backgrounds:
            floor, backdrop = (
                fit_within(read_color(backgrounds[k]), 1024)
                for k in rng.integers(len(backgrounds), size=2)
            )
        else:
            floor = artwork.ground(rng)
            backdrop = artwork.skyline(rng)
        self._around, around_uv = _surroundings(3 * framing.first.distance, floor, backdrop)
        self._mesh = joined([arrangement.mesh, self._around])
        self._textures = pack_textures(self._mesh.textures)
        self._truth_uv = np.concatenate([arrangement.truth_uv, around_uv])
        self._instances = np.r_[arrangement.instances, np.full(len(around_uv), BACKGROUND_ID)]
        self._unlit = np.r_[
            np.zeros(len(arrangement.instances), bool), self._around.face_textures == 1
        ]
        _, welded = np.unique(arrangement.levels[0].round(5), axis=0, return_inverse=True)
        self._welded = np.r_[
            welded.ravel(), np.arange(len(self._around.vertices)) + welded.max() + 1
        ]
        self._staged: tuple[tuple[int, bool], Renderer, FloatArray] | None = None

    def _stage(self, level: int, relit: bool) -> tuple[Renderer, FloatArray]:
        if self._staged is None or self._staged[0] != (level, relit):
            mesh = self._mesh
            vertices = np.vstack([self._arrangement.levels[level], self._around.vertices])
            merged = np.zeros((self._welded.max() + 1, 3))
            merged[self._welded] = vertices
            normals = vertex_normals(merged, self._welded[mesh.faces])[self._welded]
            uv = mesh.uv * (1, -1) + (0, 1)
            light = np.r_[self._arrangement.light[level], np.ones(len(self._around.vertices))]
            model = Model(
                vertices,
                mesh.faces,
                mesh.colors * light[:, None],
                None,
                normals,
                uv,
                self._textures,
                mesh.face_textures,
                self._unlit,
            )
            self._staged = (level, relit), Renderer(model, self._lights[relit]), normals
        return self._staged[1:]

    def render(self, level: int, relit: bool, world_from_camera: Pose) -> ObjectView:
        """Views of one level and light are quickest one after another."""
        renderer, normals = self._stage(level, relit)
        view = renderer.render(self.camera, world_from_camera)
        camera = self.camera
        raster = view.raster
        uv, normal_image = np.full((2, camera.height, camera.width, 3), 65535, np.uint16)
        _surface_images(
            raster.triangle,
            raster.barycentrics(),
            raster.faces,
            self._truth_uv,
            normals,
            uv,
            normal_image,
        )
        slopes = np.square((np.arange(camera.width, dtype=np.float32) - camera.cx) / camera.fx)
        distance = raster.depth_m * np.sqrt(1 + slopes + slopes[:, None])
        ids = raster.face_labels(self._instances, BACKGROUND_ID).astype(np.uint16)
        return ObjectView(view.color, distance, normal_image, ids, uv)
