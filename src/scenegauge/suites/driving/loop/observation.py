"""What a driver is shown before each decision."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from scenegauge.core.arrays import BoolArray, FloatArray, Image
from scenegauge.core.settings import Settings
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.mark_style import MarkStyle
from scenegauge.render.marks import Marker
from scenegauge.render.street.appearance import cast
from scenegauge.render.street.choices import FIELD_OF_VIEW_RAD, Scenery, StreetLook
from scenegauge.render.street.dashcam import recorded_color
from scenegauge.render.street.stage import Stage, StreetMoment, StreetPicture
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, Side, least_pixels
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

_CAMERA_BEHIND_M = 2.0
_CAMERA_HEIGHT_M = 1.4
_GLANCE_SIZE = 400, 225  # enough to tell what is in view
_PLAIN_SHARE = 0.85
_LEAST_HEAD_PIXELS = 18  # of a signal, in a glance


class CameraSettings(Settings, frozen=True, kw_only=True):
    width: Side = 1600
    height: Annotated[int, Meta(ge=72, le=4096)] = 900
    marks: MarkStyle = MarkStyle()
    meshes_folder: str | None = None


@dataclass(frozen=True, slots=True)
class TripLook:
    camera: StreetLook = "clean"
    scenery: Scenery = "bare"


@dataclass(frozen=True, slots=True)
class Sighted:
    """What one picture shows, and nothing of what came before or comes after."""

    boxes: FloatArray  # (M, 5) footprints of those that it marks
    stop_lines: FloatArray  # (K, 3) x, y and heading, of the signals in view that are red or yellow


class DriverCamera:
    """The cameras of one course. Nothing is prepared until an image is asked for."""

    def __init__(self, course: Course, settings: CameraSettings, look: TripLook) -> None:
        self._course = course
        self._settings = settings
        self._look = look

    @cached_property
    def stage(self) -> Stage:
        scenario = self._course.scenario
        looks = cast(scenario, meshes_folder=self._settings.meshes_folder)
        return Stage(scenario, looks, self._look.scenery)

    @cached_property
    def _scripted_signals(self) -> list[int]:
        lanes = self._course.script.lights if self._course.script else []
        return [
            number
            for number, signal in enumerate(self.stage.signals)
            if any(light.lane in lanes for light in signal.lights)
        ]

    def moment(self, episode: Drive, step: int, with_ego: bool) -> StreetMoment:
        rectangles = episode.traffic[step].copy()
        shown = episode.present[step].copy()
        ego = self._course.scenario.ego
        rectangles[ego] = (*episode.trace[step, :3], EGO_LENGTH_M, EGO_WIDTH_M)
        shown[ego] = with_ego
        performance = episode.performance
        if performance is None:
            return StreetMoment(step, rectangles, shown)
        lamps = dict.fromkeys(self._scripted_signals, performance.lamp(step))
        braking = frozenset([len(shown) - 1] * performance.is_braking(step))
        return StreetMoment(step, rectangles, shown, lamps, braking)

    def _shot(self, episode: Drive, step: int, size: tuple[int, int]) -> StreetPicture:
        x, y, heading = episode.trace[step, :3]
        position = (
            x - _CAMERA_BEHIND_M * math.cos(heading),
            y - _CAMERA_BEHIND_M * math.sin(heading),
            _CAMERA_HEIGHT_M,
        )
        moment = self.moment(episode, step, with_ego=False)
        camera = Camera.from_fov(*size, FIELD_OF_VIEW_RAD)
        return self.stage.shoot(moment, camera, camera_pose(position, heading))

    @staticmethod
    def _marked(shot: StreetPicture, ego: FloatArray) -> BoolArray:
        in_range = np.hypot(*(shot.moment.rectangles[:, :2] - ego[:2]).T) <= GRAPH_RANGE_M
        return np.asarray(in_range & (shot.pixel_counts > least_pixels(*shot.camera.size)))

    def image(self, episode: Drive, step: int, size: tuple[int, int] | None = None) -> Image:
        """The marked view at a step that has been driven."""
        shot = self._shot(episode, step, size or (self._settings.width, self._settings.height))
        path = episode.trace[max(step - 1, 0) : step + 1]
        color = recorded_color(shot, self._look.camera, path, "driver")
        rows = np.flatnonzero(self._marked(shot, episode.trace[step])).tolist()
        return Marker(shot.owners(), self._settings.marks).draw(
            color, {row: label for label, row in enumerate(rows)}
        )

    def sighted(self, episode: Drive) -> Sighted:
        shot = self._shot(episode, episode.step, _GLANCE_SIZE)
        stop_lines = [
            self.stage.signals[number].line
            for number in np.flatnonzero(shot.signal_pixel_counts >= _LEAST_HEAD_PIXELS).tolist()
            if self.stage.signal_color(number, shot.moment) in ("red", "yellow")
        ]
        boxes = shot.moment.rectangles[self._marked(shot, episode.now)]
        return Sighted(boxes, np.reshape(stop_lines, (-1, 3)))

    def shows_hazard(self, episode: Drive, step: int) -> bool:
        """Whether the script's actor is marked and well inside the picture, or one of its lights is in view."""
        shot = self._shot(episode, step, _GLANCE_SIZE)
        if self._scripted_signals:
            return bool(
                shot.signal_pixel_counts[self._scripted_signals].max() >= _LEAST_HEAD_PIXELS
            )
        centre = np.array([*shot.moment.rectangles[-1, :2], _CAMERA_HEIGHT_M])
        right_m, _, ahead_m = shot.world_from_camera.inverse().apply(centre)
        is_well_inside = abs(math.atan2(right_m, ahead_m)) < _PLAIN_SHARE * FIELD_OF_VIEW_RAD / 2
        return is_well_inside and bool(self._marked(shot, episode.trace[step])[-1])
