"""What a driver is shown and told before each decision."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from scenegauge.core.arrays import Image
from scenegauge.core.files import read_text
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.settings import Rules, Settings
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.polylines import points_at
from scenegauge.geometry.poses import camera_pose
from scenegauge.geometry.rectangles import seen_from
from scenegauge.questions.wording import check_template
from scenegauge.render.marks import Marker, MarkStyle
from scenegauge.render.street.appearance import cast
from scenegauge.render.street.dashcam import StreetLook, recorded_color
from scenegauge.render.street.stage import FIELD_OF_VIEW_RAD, Moment, Stage
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, Side, least_pixels
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.stepping import ALONG, SPEED
from scenegauge.suites.driving.relations import DISTANCE_RANGES, bearing_sector, distance_bin
from scenegauge.suites.driving.vehicle import ACTIONS, EGO_LENGTH_M, EGO_WIDTH_M, speed_class

_CAMERA_BEHIND_M = 2.0
_CAMERA_HEIGHT_M = 1.4
_WAYPOINT_S = 2.0
_WAYPOINT_M = 8.0
_PROMPT = (
    "You are driving a car, and the picture is your view ahead. Numbered boxes mark what is on and beside the road.\n"
    "Your destination is {destination}.\n"
    "%s\n"
    "Pick one action. It is held for 0.5 s, and then you pick again.\n"
    "{actions}\n"
    "Hit nothing and stay on the road, but do not dawdle. Reply with one capital letter only."
)
PROMPTS: dict[Rules, str] = {
    "corrected": _PROMPT
    % "The way there passes a point {route}.\nYour speed is {speed}, which is {speed_class}.",
    "published": _PROMPT % "Your speed is {speed_class}.",
}
_FIELDS = {"destination", "route", "speed", "speed_class", "actions"}


class CameraSettings(Settings, frozen=True, kw_only=True):
    width: Side = 1600
    height: Annotated[int, Meta(ge=72, le=4096)] = 900
    marks: MarkStyle = MarkStyle()
    meshes_folder: str | None = None


def read_prompt(path: str | None, rules: Rules) -> str:
    if path is None:
        return PROMPTS[rules]
    return check_template(
        read_text(Path(path), MAX_SETTINGS_BYTES).strip("\n"), set(), _FIELDS, Path(path)
    )


@dataclass(frozen=True, slots=True)
class Bearings:
    """Metres ahead of and to the left of the ego."""

    destination: tuple[float, float]
    waypoint: tuple[float, float]  # on the route, two seconds on
    speed_mps: float

    @classmethod
    def of(cls, episode: Drive) -> "Bearings":
        now = episode.now
        route = episode.course.route[:, :2]
        along_m = np.array([now[ALONG] + max(_WAYPOINT_M, _WAYPOINT_S * now[SPEED])])
        (goal_x, goal_y), (x, y) = seen_from(
            now, np.vstack([route[-1], points_at(route, along_m)])
        ).tolist()
        return cls((goal_x, goal_y), (x, y), float(now[SPEED]))

    def sector(self, names_back: bool) -> str:
        return bearing_sector(*self.destination, knows_back=names_back)

    def prompt(self, template: str, names_back: bool) -> str:
        distance = distance_bin(math.hypot(*self.destination))
        pace = speed_class(self.speed_mps)
        ahead_m, left_m = self.waypoint
        side = f"{abs(left_m):.1f} m to your {'left' if left_m > 0 else 'right'}"
        return template.format(
            destination=f"at {distance} range ({DISTANCE_RANGES[distance]}), in your {self.sector(names_back)} sector",
            route=f"{abs(ahead_m):.0f} m {'ahead' if ahead_m >= 0 else 'behind'} and {side}",
            speed=f"{self.speed_mps:.1f} m/s",
            speed_class=f"{pace.name} ({pace.mph})",
            actions="\n".join(
                f"({action.letter}) {action.name}: {action.effect}" for action in ACTIONS
            ),
        )


class DriverCamera:
    """The cameras of one course. Nothing is prepared until an image is asked for."""

    def __init__(self, course: Course, settings: CameraSettings, look: StreetLook) -> None:
        self._course = course
        self._settings = settings
        self._look = look

    @cached_property
    def stage(self) -> Stage:
        return Stage(
            self._course.scenario,
            cast(self._course.scenario, meshes_folder=self._settings.meshes_folder),
        )

    def moment(self, episode: Drive, step: int, with_ego: bool) -> Moment:
        rectangles = episode.traffic[step].copy()
        shown = episode.present[step].copy()
        ego = self._course.scenario.ego
        rectangles[ego] = (*episode.trace[step, :3], EGO_LENGTH_M, EGO_WIDTH_M)
        shown[ego] = with_ego
        return Moment(step, rectangles, shown)

    def image(self, episode: Drive, step: int, size: tuple[int, int] | None = None) -> Image:
        """The marked view at a step that has been driven."""
        x, y, heading = episode.trace[step, :3]
        position = (
            x - _CAMERA_BEHIND_M * math.cos(heading),
            y - _CAMERA_BEHIND_M * math.sin(heading),
            _CAMERA_HEIGHT_M,
        )
        camera = Camera.from_fov(
            *(size or (self._settings.width, self._settings.height)), FIELD_OF_VIEW_RAD
        )
        moment = self.moment(episode, step, with_ego=False)
        shot = self.stage.shoot(moment, camera, camera_pose(position, heading))
        path = episode.trace[max(step - 1, 0) : step + 1]
        color = recorded_color(shot, self._look, path, "driver")
        in_range = np.hypot(*(moment.rectangles[:, :2] - (x, y)).T) <= GRAPH_RANGE_M
        rows = np.flatnonzero(in_range & (shot.pixel_counts > least_pixels(*camera.size))).tolist()
        return Marker(shot.owners(), self._settings.marks).draw(
            color, {row: label for label, row in enumerate(rows)}
        )
