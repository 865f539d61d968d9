"""Colour images of a model: vertex and face colours, textures, light, the sun's shadows and smooth edges.

    renderer = Renderer(Model(vertices, faces, colors=colors), Lighting(sun=Sun((1, 1, 2))))
    view = renderer.render(camera, world_from_camera)    # view.color, view.raster.depth_m, ...

Colours and light are display values from 0 to 1, and multiply each other. Both sides of a triangle are lit alike.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, Image, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, looking_at
from scenegauge.render.antialias import smooth_edges
from scenegauge.render.raster import Raster, Vector, lens_of, rasterise
from scenegauge.render.shaders import illuminate, paint
from scenegauge.render.textures import TextureAtlas, pack_textures

Color = tuple[float, float, float]
_SUN_DISTANCE = 200.0  # in radii of the shadowed region: far enough for parallel rays


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    """A surface's colour is the product of its vertex colours, face colour and texture; each may be left out."""

    vertices: FloatArray  # (N, 3) world
    faces: IntArray  # (M, 3)
    colors: FloatArray | None = None  # (N, 3); values above 1 are allowed, for baked light
    face_colors: FloatArray | None = None  # (M, 3)
    # (N, 3) for smooth shading; without them, or where zero, faces are flat.
    normals: FloatArray | None = None
    # (N, 2): (0, 0) is a texture's top left corner, (1, 1) its bottom right; it repeats.
    uv: FloatArray | None = None
    # Packed beforehand where several models share them.
    textures: Sequence[Image] | TextureAtlas = ()
    # (M,) index into `textures`, negative for none; default: the first.
    face_textures: IntArray | None = None
    # (M,) faces that glow: light does not touch them and they cast no shadow.
    unlit: BoolArray | None = None


@dataclass(frozen=True, slots=True)
class Sun:
    direction: Vector  # towards the sun, in the world
    color: Color = (0.55, 0.53, 0.48)
    shadow_px: int = 1024  # side of the shadow map; 0 for no shadows
    # Centre and radius that get shadows; default: the whole model.
    shadow_region: tuple[Vector, float] | None = None


@dataclass(frozen=True, slots=True)
class Lamp:
    """A point light that casts no shadow. It is half as bright at `reach_m`."""

    position: Vector
    color: Color = (0.5, 0.5, 0.5)
    reach_m: float = 3.0


@dataclass(frozen=True, slots=True)
class Lighting:
    """The default shows colours as they are. `sky` and `ground` are the ambient light on faces turned up and down."""

    sky: Color = (1.0, 1.0, 1.0)
    ground: Color = (1.0, 1.0, 1.0)
    sun: Sun | None = None
    lamps: Sequence[Lamp] = ()
    haze_m: float = math.inf  # the depth at which the background shows half through


@dataclass(frozen=True, slots=True, eq=False)
class RenderedView:
    color: Image
    raster: Raster


class Renderer:
    """Prepares a model and its shadows once, for any number of views."""

    def __init__(
        self, model: Model, lighting: Lighting | None = None, cull_back: bool = False
    ) -> None:
        self._lighting = lighting
        self._cull_back = cull_back
        self._normals = model.normals
        self._vertices = np.require(model.vertices, np.float64, ("C", "W"))
        self._faces = np.require(model.faces, np.int32, ("C", "W")).reshape(-1, 3)
        self._unlit = np.zeros(len(self._faces), bool) | (
            False if model.unlit is None else model.unlit
        )
        if isinstance(model.textures, TextureAtlas):
            self._atlas = model.textures
        else:
            self._atlas = pack_textures(model.textures)
        self._vertex_data = np.ones((len(self._vertices), 5), np.float32)  # colour, uv
        # Colour, texture, twice its area in texels.
        self._face_data = np.ones((len(self._faces), 5), np.float32)
        self._face_data[:, 3] = -1
        if model.colors is not None:
            self._vertex_data[:, :3] = model.colors
        if model.face_colors is not None:
            self._face_data[:, :3] = model.face_colors
        if model.uv is not None and model.textures:
            if model.face_textures is None:
                textures = np.zeros(len(self._faces), int)
            else:
                textures = model.face_textures
            first, second = np.moveaxis(
                model.uv[self._faces[:, 1:]] - model.uv[self._faces[:, :1]], 1, 0
            )
            texels = self._atlas.levels[np.maximum(textures, 0), 0, 1:].prod(axis=1)
            self._vertex_data[:, 3:] = model.uv
            self._face_data[:, 3] = textures
            self._face_data[:, 4] = (
                np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) * texels
            )
        self._shadow = np.zeros((0, 0), np.float32)
        self._shadow_from_world = np.zeros((3, 4))
        self._lift_m = 0.0
        if lighting and lighting.sun and lighting.sun.shadow_px and len(self._faces):
            self._cast_shadows(lighting.sun)

    def _cast_shadows(self, sun: Sun) -> None:
        low = self._vertices.min(axis=0)
        high = self._vertices.max(axis=0)
        centre, radius_m = sun.shadow_region or (
            (low + high) / 2,
            max(float(np.linalg.norm(high - low)) / 2, 1e-6),
        )
        position = np.asarray(centre) + _unit(sun.direction) * radius_m * _SUN_DISTANCE
        world_from_sun = looking_at(position, centre)
        camera = Camera.from_fov(sun.shadow_px, sun.shadow_px, 2 * math.asin(1 / _SUN_DISTANCE))
        self._shadow = rasterise(
            self._vertices, self._faces[~self._unlit], camera, world_from_sun
        ).nearness
        self._shadow_from_world = camera.matrix @ world_from_sun.inverse().matrix[:3]
        self._lift_m = 3 * radius_m / sun.shadow_px

    def _light(self, raster: Raster, world_from_camera: Pose) -> FloatArray:
        lighting = self._lighting
        if lighting is None:
            return np.zeros((0, 0, 4), np.float32)
        camera_from_world = world_from_camera.inverse()
        sun = lighting.sun or Sun((0, 0, 1), (0, 0, 0))
        sources = [
            (*camera_from_world.rotation[:, 2], *lighting.sky, 0),
            (0, 0, 0, *lighting.ground, 0),
            (*camera_from_world.rotation @ _unit(sun.direction), *sun.color, 0),
            *(
                (*camera_from_world.apply(lamp.position), *lamp.color, lamp.reach_m)
                for lamp in lighting.lamps
            ),
        ]
        if self._normals is None:
            normals = np.zeros((0, 3))
        else:
            normals = self._normals @ world_from_camera.rotation
        to_shadow = np.vstack(
            [self._shadow_from_world @ world_from_camera.matrix, np.full(4, self._lift_m)]
        )
        out = np.empty((*raster.triangle.shape, 4), np.float32)
        illuminate(
            raster.points_camera,
            raster.faces,
            lens_of(raster.camera),
            raster.triangle,
            np.ascontiguousarray(normals, np.float32),
            self._unlit,
            np.array(sources, np.float64),
            float(lighting.haze_m),
            self._shadow,
            to_shadow,
            out,
        )
        return out

    def _shade(self, raster: Raster, world_from_camera: Pose, background: Color | Image) -> Image:
        if isinstance(background, np.ndarray):
            image = np.array(cv2.resize(background, raster.camera.size), np.uint8)
        else:
            row = np.tile(
                np.round(np.multiply(background, 255)).astype(np.uint8), (raster.camera.width, 1)
            )
            image = np.tile(row, (raster.camera.height, 1, 1))
        paint(
            raster.points_camera,
            raster.faces,
            lens_of(raster.camera),
            raster.triangle,
            self._vertex_data,
            self._face_data,
            self._atlas.texels,
            self._atlas.levels,
            self._light(raster, world_from_camera),
            image,
        )
        return image

    def render(
        self,
        camera: Camera,
        world_from_camera: Pose,
        background: Color | Image = (0.0, 0.0, 0.0),
        antialias: bool = True,
        supersample: int = 1,
        raster: Raster | None = None,
    ) -> RenderedView:
        """One view. `supersample` draws the colour that many times larger, for detail finer than a pixel.

        A caller that has the `raster` of this model and view already can pass it.
        """
        large = raster = raster or rasterise(
            self._vertices, self._faces, camera, world_from_camera, cull_back=self._cull_back
        )
        if supersample > 1:
            fine = camera.supersampled(supersample)
            large = rasterise(
                self._vertices, self._faces, fine, world_from_camera, cull_back=self._cull_back
            )
        image = self._shade(large, world_from_camera, background)
        if antialias:
            image = smooth_edges(image, large)
        if supersample > 1:
            image = np.asarray(
                cv2.resize(image, camera.size, interpolation=cv2.INTER_AREA), np.uint8
            )
        return RenderedView(image, raster)


def _unit(vector: Vector) -> FloatArray:
    return np.asarray(vector, np.float64) / math.hypot(*vector)


def vertex_normals(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(N, 3) unit normals, weighted by the area of the faces around each vertex; zero for a vertex in no face."""
    crossed = np.cross(
        vertices[faces[:, 1]] - vertices[faces[:, 0]], vertices[faces[:, 2]] - vertices[faces[:, 0]]
    )
    sums = np.column_stack(
        [np.bincount(faces.ravel(), np.repeat(axis, 3), len(vertices)) for axis in crossed.T]
    )
    normals: FloatArray = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
    return normals
