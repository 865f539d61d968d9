"""What a driver is told before each decision."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.core.files import read_text
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules
from scenegauge.geometry.rectangles import seen_from
from scenegauge.questions.wording import check_template
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.stepping import ALONG, SPEED
from scenegauge.suites.driving.relations import DISTANCE_RANGES, bearing_sector, distance_bin
from scenegauge.suites.driving.vehicle import ACTIONS, speed_class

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
_DEADLINE = (
    "You have {left_s:.1f} s left to get there. Where the way is clear, drive at about {pace_mps:.0f} m/s, "
    "or you will be late. Stop for a red light."
)
_FIELDS = {"destination", "route", "speed", "speed_class", "actions", "deadline"}


def read_prompt(path: str | None, rules: Rules, with_deadline: bool = False) -> str:
    if path is None:
        return PROMPTS[rules].replace("Pick one", "{deadline}\n" * with_deadline + "Pick one")
    text = read_text(Path(path), MAX_SETTINGS_BYTES).strip("\n")
    template = check_template(text, set(), _FIELDS, Path(path))
    if with_deadline and "{deadline}" not in template:
        warn(f"{path}: has no {{deadline}}, so the model is not told the pace that hazards ask for")
    return template


@dataclass(frozen=True, slots=True)
class Bearings:
    """Metres ahead of and to the left of the ego."""

    destination: tuple[float, float]
    waypoint: tuple[float, float]  # on the route, two seconds on
    speed_mps: float
    time_left_s: float
    pace_mps: float | None  # that a hazard's driver is told to keep

    @classmethod
    def of(cls, episode: Drive) -> "Bearings":
        now = episode.now
        route = episode.course.route
        along_m = math.inf, now[ALONG] + max(_WAYPOINT_M, _WAYPOINT_S * now[SPEED])
        points = np.array([np.interp(along_m, route[:, 2], route[:, axis]) for axis in (0, 1)]).T
        (goal_x, goal_y), (x, y) = seen_from(now, points).tolist()
        time_left_s = (episode.course.steps - 1 - episode.step) * STEP_S
        script = episode.course.script
        pace_mps = script.pace_mps if script else None
        return cls((goal_x, goal_y), (x, y), float(now[SPEED]), time_left_s, pace_mps)

    def sector(self, names_back: bool) -> str:
        return bearing_sector(*self.destination, knows_back=names_back)

    def prompt(self, template: str, names_back: bool) -> str:
        distance = distance_bin(math.hypot(*self.destination))
        pace = speed_class(self.speed_mps)
        ahead_m, left_m = self.waypoint
        side = f"{abs(left_m):.1f} m to your {'left' if left_m > 0 else 'right'}"
        deadline = ""
        if self.pace_mps is not None:
            deadline = _DEADLINE.format(left_s=self.time_left_s, pace_mps=self.pace_mps)
        return template.format(
            deadline=deadline,
            destination=f"at {distance} range ({DISTANCE_RANGES[distance]}), in your {self.sector(names_back)} sector",
            route=f"{abs(ahead_m):.0f} m {'ahead' if ahead_m >= 0 else 'behind'} and {side}",
            speed=f"{self.speed_mps:.1f} m/s",
            speed_class=f"{pace.name} ({pace.mph})",
            actions="\n".join(
                f"({action.letter}) {action.name}: {action.effect}" for action in ACTIONS
            ),
        )


class Prompter:
    """The prompts of a run, an export or an environment."""

    def __init__(self, path: str | None, rules: Rules, names_back: bool, has_hazards: bool) -> None:
        self.template = read_prompt(path, rules)
        self.hazard_template = read_prompt(path, rules, with_deadline=has_hazards)
        self._names_back = names_back

    def prompt(self, episode: Drive) -> str:
        template = self.hazard_template if episode.course.script else self.template
        return Bearings.of(episode).prompt(template, self._names_back)
