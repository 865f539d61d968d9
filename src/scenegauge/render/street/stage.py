"""A scenario set up for pictures, and one picture of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, Image, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.raster import Raster, rasterise
from scenegauge.render.shading import Model, Renderer
from scenegauge.render.street.appearance import PAINTS, Appearance
from scenegauge.render.street.backdrop import StreetBackdrop
from scenegauge.render.street.brake_lights import with_brake_lights
from scenegauge.render.street.choices import Scenery
from scenegauge.render.street.facades import facade_textures
from scenegauge.render.street.ground import ASPHALT, VERGE, Ground
from scenegauge.render.street.painter import Rgb, Rings
from scenegauge.render.street.parts import Body
from scenegauge.render.street.scenery import Weather, weather_of
from scenegauge.render.street.signals import LAMPS, head_body, mast_body, mast_reach_m, signals_of
from scenegauge.render.street.town import Surfaces, Town, buildings_of
from scenegauge.scene.traffic import Scenario

SEMANTIC_COLORS: dict[str, Rgb] = {
    "sky": (70, 130, 180),
    "terrain": (152, 251, 152),
    "road": (128, 64, 128),
    "sidewalk": (244, 35, 232),
    "crosswalk": (55, 176, 189),
    "lane line": (255, 255, 255),
    "kerb": (196, 196, 196),
    "traffic light": (250, 170, 30),
    "building": (70, 70, 70),
    "VEHICLE": (0, 0, 142),
    "PEDESTRIAN": (220, 20, 60),
    "CYCLIST": (119, 11, 32),
    "TRAFFIC_CONE": (220, 220, 0),
    "TRAFFIC_BARRIER": (190, 153, 153),
}
_SIGHT_M = 160.0
_FORECOURT = (164, 162, 154)
_OVERHEAD_M = 400.0
# From above this height a picture is a plan: it is always day, and buildings are flat.
_PLAN_FROM_M = 100.0


@dataclass(frozen=True, slots=True)
class StreetMoment:
    """Where every track is. In a closed loop this differs from the log."""

    step: int
    rectangles: FloatArray  # (N, 5)
    shown: BoolArray  # (N,)
    # The number of a signal in `Stage.signals` -> the colour that it shows instead of the log's.
    lamps: Mapping[int, str] = field(default_factory=dict)
    braking: frozenset[int] = frozenset()  # rows of the vehicles whose brake lights are lit


def chase_pose(ego: FloatArray) -> Pose:
    """`world_from_camera` behind and above a vehicle at x, y, heading."""
    return camera_pose(
        (ego[0] - 9 * math.cos(ego[2]), ego[1] - 9 * math.sin(ego[2]), 4.2), ego[2], -0.2
    )


def overhead(
    ego: FloatArray, side_px: int, side_m: float, ahead_m: float = 0.0
) -> tuple[Camera, Pose]:
    """A square top-down view, with the vehicle's heading pointing up the image."""
    x, y = ego[0] + ahead_m * math.cos(ego[2]), ego[1] + ahead_m * math.sin(ego[2])
    camera = Camera.from_fov(side_px, side_px, 2 * math.atan(side_m / 2 / _OVERHEAD_M))
    return camera, camera_pose((x, y, _OVERHEAD_M), ego[2], -math.pi / 2)


class Stage:
    """The ground is level: heights in a log are ignored, as they are by the questions.

    No building stands on a segment of `keep_clear`: (K, 2, 2) pairs of ends on the ground.
    """

    def __init__(
        self,
        scenario: Scenario,
        looks: Sequence[Appearance],
        scenery: Scenery = "bare",
        keep_clear: FloatArray | None = None,
    ) -> None:
        self.scenery = scenery
        self.weather = weather_of(scenario.id, scenery)
        self._keep_clear = np.reshape(() if keep_clear is None else keep_clear, (-1, 2, 2))
        self.scenario = scenario
        self.looks = looks
        self.ground = Ground(scenario)
        self.signals = signals_of(scenario)
        tracks = scenario.tracks
        valid_steps = np.maximum(tracks.valid.sum(axis=1), 1)
        self._usual_heights_m = tracks.size_m[..., 2].sum(axis=1) / valid_steps

    @cached_property
    def masts_m(self) -> list[int]:
        return [mast_reach_m(signal, self.ground.road) for signal in self.signals]

    @cached_property
    def town(self) -> Town | None:
        if self.scenery == "bare":
            return None
        return Town(buildings_of(self.scenario, self.ground, self.signals, self._keep_clear))

    def logged(self, step: int, with_ego: bool = False) -> StreetMoment:
        shown = self.scenario.tracks.valid[:, step].copy()
        shown[self.scenario.ego] &= with_ego
        return StreetMoment(step, self.scenario.tracks.rectangles(step), shown)

    def signal_color(self, number: int, moment: StreetMoment) -> str | None:
        if number in moment.lamps:
            return moment.lamps[number]
        return self.signals[number].color_at(moment.step)

    def height_m(self, row: int, step: int) -> float:
        logged = self.scenario.tracks.size_m[row, step, 2]
        return max(float(logged or self._usual_heights_m[row]), 0.2)

    def shoot(
        self, moment: StreetMoment, camera: Camera, world_from_camera: Pose
    ) -> "StreetPicture":
        return StreetPicture(self, moment, camera, world_from_camera)


@dataclass(frozen=True, slots=True)
class _PlacedBodies:
    row: int  # of the tracks; -1 for a traffic light
    body: Body
    vertices: FloatArray
    head: int = -1  # the number of the signal whose head this is


class StreetPicture:
    """Each image is made when it is first asked for; `owners` costs far less than `color`."""

    def __init__(
        self, stage: Stage, moment: StreetMoment, camera: Camera, world_from_camera: Pose
    ) -> None:
        self.stage = stage
        self.moment = moment
        self.camera = camera
        self.world_from_camera = world_from_camera
        self._is_plan = world_from_camera.translation[2] > _PLAN_FROM_M
        self._weather = Weather() if self._is_plan else stage.weather

    def _near_view(
        self, xy: FloatArray, radii_m: FloatArray, sight_m: float = _SIGHT_M
    ) -> BoolArray:
        offsets = np.column_stack([xy, np.zeros(len(xy))]) - self.world_from_camera.translation
        x, _, z = (offsets @ self.world_from_camera.rotation).T
        slope = max(self.camera.cx, self.camera.width - self.camera.cx) / self.camera.fx
        return np.asarray(
            (np.hypot(*offsets[:, :2].T) < sight_m)
            & (np.abs(x) - slope * z < radii_m * (1 + slope))
        )

    @cached_property
    def _placed(self) -> list[_PlacedBodies]:
        stage = self.stage
        rectangles = self.moment.rectangles
        step = self.moment.step
        placed = []
        in_view = self._near_view(rectangles[:, :2], rectangles[:, 3:].max(axis=1) + 2)
        for row in np.flatnonzero(self.moment.shown & in_view).tolist():
            x, y, heading, length, width = rectangles[row]
            # nuScenes barriers face sideways.
            if stage.looks[row].type == "Barrier" and width > length:
                heading, length, width = heading + math.pi / 2, width, length
            body = stage.looks[row].body
            if row in self.moment.braking:
                body = with_brake_lights(body)
            sized = body.vertices * (length, width, stage.height_m(row, step))
            placed.append(_PlacedBodies(row, body, Pose.from_yaw(heading, (x, y, 0)).apply(sized)))
        heads = np.reshape([signal.head for signal in stage.signals], (-1, 3))
        in_view = self._near_view(heads[:, :2], np.full(len(heads), 15.0))
        for number in np.flatnonzero(in_view).tolist():
            x, y, heading = heads[number]
            pose = Pose.from_yaw(heading, (x, y, 0))
            head = head_body(stage.signal_color(number, self.moment))
            mast = mast_body(stage.masts_m[number])
            placed.append(_PlacedBodies(-1, head, pose.apply(head.vertices), number))
            placed.append(_PlacedBodies(-1, mast, pose.apply(mast.vertices)))
        return placed

    @cached_property
    def _mesh(self) -> tuple[FloatArray, IntArray, IntArray]:
        """Road users and lights: vertices, faces, and the track row of each face."""
        starts = np.cumsum([0, *(len(part.vertices) for part in self._placed)])
        vertices = np.concatenate([np.zeros((0, 3)), *(part.vertices for part in self._placed)])
        faces = [
            part.body.faces + int(start) for part, start in zip(self._placed, starts, strict=False)
        ]
        if faces:
            rows = np.repeat([part.row for part in self._placed], [len(part) for part in faces])
        else:
            rows = np.zeros(0)
        return vertices, np.concatenate([np.zeros((0, 3), np.int32), *faces]), rows.astype(np.int32)

    @cached_property
    def _walls(self) -> Surfaces | None:
        town = self.stage.town
        if town is None:
            return None
        footprints = town.buildings.footprints
        # A tilted camera can have a roof in view, and not the ground below it.
        radii_m = np.hypot(footprints[:, 3], footprints[:, 4]) / 2 + 10
        in_view = self._near_view(footprints[:, :2], radii_m, math.inf)
        walls = town.facing(self.world_from_camera.translation, in_view)
        return walls.flattened() if self._is_plan else walls

    @cached_property
    def _triangles(self) -> tuple[FloatArray, IntArray]:
        """The vertices and faces of `_mesh`, and after them those of the buildings."""
        vertices, faces, _ = self._mesh
        if self._walls is None:
            return vertices, faces
        return (
            np.concatenate([vertices, self._walls.corners.reshape(-1, 3)]),
            np.concatenate([faces, self._walls.faces + len(vertices)]),
        )

    def _face_rows(self, of_buildings: int = -1) -> IntArray:
        rows = self._mesh[2]
        return np.append(rows, np.full(len(self._triangles[1]) - len(rows), of_buildings))

    @cached_property
    def _raster(self) -> Raster:
        return rasterise(*self._triangles, self.camera, self.world_from_camera)

    def owners(self, names: IntArray | None = None) -> IntArray:
        """(H, W) the track row that each pixel shows, or that row's entry in `names`; -1 for none."""
        rows = self._face_rows()
        return self._raster.face_labels(rows if names is None else np.append(names, -1)[rows])

    @cached_property
    def _part_pixels(self) -> IntArray:
        """The pixels of each of `_placed`."""
        sizes = [len(part.body.faces) for part in self._placed]
        triangle = self._raster.triangle
        # Unsigned, so that one comparison leaves out both the empty pixels and the buildings.
        shown = triangle[triangle.view(np.uint32) < sum(sizes)]
        return np.bincount(np.repeat(np.arange(len(sizes)), sizes)[shown], minlength=len(sizes))

    def _pixels_by(self, numbers: list[int], count: int) -> IntArray:
        counts = np.zeros(count + 1, int)
        counts[numbers] = self._part_pixels
        return counts[:-1]

    @cached_property
    def pixel_counts(self) -> IntArray:
        """(N,) pixels of each track."""
        return self._pixels_by([part.row for part in self._placed], len(self.moment.shown))

    @cached_property
    def signal_pixel_counts(self) -> IntArray:
        """(signals,) pixels of each signal's head, from whichever side it is seen."""
        return self._pixels_by([part.head for part in self._placed], len(self.stage.signals))

    def shown_share(self, row: int) -> float:
        """A track's pixels over the area of its convex outline, were nothing hidden or outside the image."""
        part = next(part for part in self._placed if part.row == row)
        pixels = self.camera.project(self.world_from_camera.inverse().apply(part.vertices))
        if not np.abs(pixels).max() < 1e6:
            return 0.0
        return float(
            self.pixel_counts[row]
            / max(cv2.contourArea(cv2.convexHull(pixels.astype(np.float32))), 1)
        )

    def _face_colors(self) -> FloatArray:
        """Of `_mesh`."""
        vertices, faces, _ = self._mesh
        weather = self._weather
        colors = [np.zeros((0, 3))]
        glowing = [np.zeros(0, bool)]
        for part in self._placed:
            if part.row >= 0:
                paint = PAINTS.get(self.stage.looks[part.row].color, (1, 1, 1))
            else:
                paint = (1, 1, 1)
            colors.append(np.where(part.body.painted[:, None], paint, part.body.colors))
            glowing.append(part.body.glowing)
        corner = vertices[faces[:, 0]]
        normals = np.cross(vertices[faces[:, 1]] - corner, vertices[faces[:, 2]] - corner)
        towards = np.sign(
            np.einsum("ij,ij->i", normals, self.world_from_camera.translation - corner)
        )
        normals *= (towards / np.maximum(np.linalg.norm(normals, axis=1), 1e-12))[:, None]
        lit = weather.ambient + weather.direct * normals @ np.array(weather.sun)
        light = np.where(np.concatenate(glowing), 1, lit)
        return np.asarray(np.concatenate(colors) * light[:, None])

    def _model(self) -> Model:
        vertices, faces = self._triangles
        colors = self._face_colors()
        walls = self._walls
        if walls is None:
            return Model(vertices, faces, face_colors=colors)
        return Model(
            vertices,
            faces,
            face_colors=np.concatenate([colors, walls.lit_colors(self._weather).repeat(2, axis=0)]),
            uv=np.concatenate([np.zeros((len(self._mesh[0]), 2)), walls.uv.reshape(-1, 2)]),
            textures=facade_textures(self._weather.is_dusk),
            face_textures=np.concatenate([np.full(len(colors), -1), walls.textures.repeat(2)]),
        )

    def _backdrop(self) -> StreetBackdrop:
        return StreetBackdrop(self.camera, self.world_from_camera)

    def _painted_ground(self) -> Image:
        stage = self.stage
        lit = self._weather.on_ground
        backdrop = self._backdrop()
        view = (self.camera, self.world_from_camera)
        image = backdrop.canvas(self._weather, lit(ASPHALT if stage.ground.road is None else VERGE))
        if stage.town is not None:
            stage.town.forecourts.paint(image, *view, lit(_FORECOURT), _SIGHT_M)
        for layer in stage.ground.layers:
            layer.rings.paint(image, *view, lit(layer.color), layer.reach_m)
        for name, (red, green, blue) in LAMPS.items():
            lines = [
                [*signal.line, 0.5, 3.0]
                for number, signal in enumerate(self.stage.signals)
                if self.stage.signal_color(number, self.moment) == name
            ]
            color = round(220 * red), round(220 * green), round(220 * blue)
            rings = Rings(list(corners_of(np.array(lines).reshape(-1, 5))))
            rings.paint(image, *view, color, _SIGHT_M)
        footprints = self.moment.rectangles[self.moment.shown]
        shadows = corners_of(footprints[footprints[:, 3] * footprints[:, 4] > 3])
        Rings(list(shadows)).paint(image, *view, lit((44, 45, 50)), _SIGHT_M - 20)
        backdrop.add_haze(image, self._weather)
        return image

    def color(self) -> Image:
        if not len(self._triangles[1]):
            return self._painted_ground()
        renderer = Renderer(self._model())
        view = self.camera, self.world_from_camera
        return renderer.render(*view, self._painted_ground(), raster=self._raster).color

    def depth_m(self) -> FloatArray:
        """(H, W) z along the camera's axis; 0 in the sky."""
        return np.where(self._raster.hit, self._raster.depth_m, self._backdrop().ground_depth_m)

    def semantic(self) -> Image:
        """Each pixel in the colour of its class; see `SEMANTIC_COLORS`."""
        bare = SEMANTIC_COLORS["road" if self.stage.ground.road is None else "terrain"]
        image: Image = np.array([SEMANTIC_COLORS["sky"], bare], np.uint8)[
            (self._backdrop().ground_depth_m > 0).astype(int)
        ]
        for layer in self.stage.ground.layers:
            layer.rings.paint(
                image,
                self.camera,
                self.world_from_camera,
                SEMANTIC_COLORS[layer.name],
                layer.reach_m,
                smooth=False,
            )
        classes = np.array(
            [
                SEMANTIC_COLORS[kind]
                for kind in (*self.stage.scenario.tracks.kinds, "building", "traffic light")
            ],
            np.uint8,
        )
        hit = self._raster.hit
        image[hit] = classes[self._face_rows(of_buildings=-2)[self._raster.triangle[hit]]]
        return image
