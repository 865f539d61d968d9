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
from scenegauge.render.street.backdrop import Backdrop
from scenegauge.render.street.brake_lights import with_brake_lights
from scenegauge.render.street.ground import ASPHALT, VERGE, Ground
from scenegauge.render.street.painter import Rgb, Rings
from scenegauge.render.street.parts import Body
from scenegauge.render.street.scenery import Scenery
from scenegauge.render.street.signals import LAMPS, head_body, mast_body, mast_reach_m, signals_of
from scenegauge.scene.traffic import Scenario

FIELD_OF_VIEW_RAD = math.radians(65)
SEMANTIC_COLORS: dict[str, Rgb] = {
    "sky": (70, 130, 180),
    "terrain": (152, 251, 152),
    "road": (128, 64, 128),
    "sidewalk": (244, 35, 232),
    "crosswalk": (55, 176, 189),
    "lane line": (255, 255, 255),
    "kerb": (196, 196, 196),
    "traffic light": (250, 170, 30),
    "VEHICLE": (0, 0, 142),
    "PEDESTRIAN": (220, 20, 60),
    "CYCLIST": (119, 11, 32),
    "TRAFFIC_CONE": (220, 220, 0),
    "TRAFFIC_BARRIER": (190, 153, 153),
}
_SIGHT_M = 160.0
_SUN = np.array([0.42, 0.3, 0.856])
_OVERHEAD_M = 400.0


@dataclass(frozen=True, slots=True)
class Moment:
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
        self._keep_clear = keep_clear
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

    def logged(self, step: int, with_ego: bool = False) -> Moment:
        shown = self.scenario.tracks.valid[:, step].copy()
        shown[self.scenario.ego] &= with_ego
        return Moment(step, self.scenario.tracks.rectangles(step), shown)

    def signal_color(self, number: int, moment: Moment) -> str | None:
        if number in moment.lamps:
            return moment.lamps[number]
        return self.signals[number].color_at(moment.step)

    def height_m(self, row: int, step: int) -> float:
        logged = self.scenario.tracks.size_m[row, step, 2]
        return max(float(logged or self._usual_heights_m[row]), 0.2)

    def shoot(self, moment: Moment, camera: Camera, world_from_camera: Pose) -> "StreetPicture":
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
        self, stage: Stage, moment: Moment, camera: Camera, world_from_camera: Pose
    ) -> None:
        self.stage = stage
        self.moment = moment
        self.camera = camera
        self.world_from_camera = world_from_camera

    def _near_view(self, xy: FloatArray, radii_m: FloatArray) -> BoolArray:
        offsets = np.pad(xy, ((0, 0), (0, 1))) - self.world_from_camera.translation
        x, _, z = (offsets @ self.world_from_camera.rotation).T
        slope = max(self.camera.cx, self.camera.width - self.camera.cx) / self.camera.fx
        return np.asarray(
            (np.hypot(*offsets[:, :2].T) < _SIGHT_M)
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
        for number, signal in enumerate(stage.signals):
            x, y, heading = signal.head
            if self._near_view(np.array([[x, y]]), np.array([15.0]))[0]:
                pose = Pose.from_yaw(heading, (x, y, 0))
                head = head_body(stage.signal_color(number, self.moment))
                mast = mast_body(stage.masts_m[number])
                placed.append(_PlacedBodies(-1, head, pose.apply(head.vertices), number))
                placed.append(_PlacedBodies(-1, mast, pose.apply(mast.vertices)))
        return placed

    @cached_property
    def _mesh(self) -> tuple[FloatArray, IntArray, IntArray]:
        """Vertices, faces, and the track row of each face."""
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
    def _raster(self) -> Raster:
        return rasterise(self._mesh[0], self._mesh[1], self.camera, self.world_from_camera)

    def owners(self, names: IntArray | None = None) -> IntArray:
        """(H, W) the track row that each pixel shows, or that row's entry in `names`; -1 for none."""
        rows = self._mesh[2]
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
        vertices, faces, _ = self._mesh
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
        light = np.where(np.concatenate(glowing), 1, 0.82 + 0.2 * normals @ _SUN)
        return np.asarray(np.concatenate(colors) * light[:, None])

    def _backdrop(self) -> Backdrop:
        return Backdrop(
            self.camera,
            self.world_from_camera,
            ASPHALT if self.stage.ground.road is None else VERGE,
        )

    def _painted_ground(self) -> Image:
        backdrop = self._backdrop()
        view = (self.camera, self.world_from_camera)
        image = backdrop.canvas()
        for layer in self.stage.ground.layers:
            layer.rings.paint(image, *view, layer.color, layer.reach_m)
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
        Rings(list(shadows)).paint(image, *view, (44, 45, 50), _SIGHT_M - 20)
        backdrop.add_haze(image)
        return image

    def color(self) -> Image:
        vertices, faces, _ = self._mesh
        if not len(faces):
            return self._painted_ground()
        renderer = Renderer(Model(vertices, faces, face_colors=self._face_colors()))
        view = renderer.render(self.camera, self.world_from_camera, self._painted_ground())
        self._raster = view.raster
        return view.color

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
                for kind in (*self.stage.scenario.tracks.kinds, "traffic light")
            ],
            np.uint8,
        )
        hit = self._raster.hit
        image[hit] = classes[self._mesh[2][self._raster.triangle[hit]]]
        return image
