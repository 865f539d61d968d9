"""The closed loop as a Gymnasium environment. Importing this module registers `scenegauge/Driving-v0`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import gymnasium
import numpy as np
from gymnasium import spaces

from scenegauge.benchmark.folder import MANIFEST
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.arrays import Image
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.jsonio import to_plain
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.settings import check_rules, with_changes
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.procedural.streets.generator import StreetSettings, make_street, street_name
from scenegauge.render.street.choices import Scenery, StreetLook
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, TrafficKind
from scenegauge.suites.driving.loop.fault import collisions
from scenegauge.suites.driving.loop.metrics import MEASURES, reward
from scenegauge.suites.driving.loop.observation import (
    CameraSettings,
    DriverCamera,
    TripLook,
)
from scenegauge.suites.driving.loop.prompting import Bearings, Prompter
from scenegauge.suites.driving.loop.records import (
    BUILD_SETTINGS,
    HAZARD,
    RUN_SETTINGS,
    Trip,
    course_of,
)
from scenegauge.suites.driving.loop.stepping import CONTACT
from scenegauge.suites.driving.vehicle import ACTIONS

ENV_ID = "scenegauge/Driving-v0"
_GENERATED = 100
_FAR_M = 1e5
_FAST_MPS = 200.0
Observation = dict[str, Any]
PathText = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class _Offered:
    """A scenario or a benchmark's trip, with what it is driven in unless the caller says otherwise."""

    name: str
    load: Callable[[], Course]
    traffic: TrafficKind
    look: TripLook
    is_hazard: bool = False


def _course_from(source: SceneSource[Scenario]) -> Course:
    return Course.of(source.load())


def _trips_in(folder: Path) -> list[_Offered]:
    benchmark = open_benchmark(folder)
    if benchmark.item_type is not Trip:
        raise InputError(
            folder, f"is a benchmark of the {benchmark.manifest.suite} suite, not of driving-loop"
        )
    return [
        _Offered(
            trip.id,
            partial(course_of, benchmark, trip),
            trip.traffic,
            trip.look,
            trip.task == HAZARD,
        )
        for trip in benchmark.items()
    ]


def _offered(scenarios: PathText | Sequence[PathText] | None, look: TripLook) -> list[_Offered]:
    if scenarios is None:
        sources = [
            SceneSource(street_name(n, 0), partial(make_street, n, 0, StreetSettings()), ())
            for n in range(_GENERATED)
        ]
    else:
        if isinstance(scenarios, str | PathLike):
            scenarios = [scenarios]
        paths = [Path(each) for each in scenarios]
        if paths and all((path / MANIFEST).is_file() for path in paths):
            return [trip for path in paths for trip in _trips_in(path)]
        sources = find_scenarios(paths)
        if not sources:
            raise InputError(paths[0] if paths else "scenarios", "holds no driving scenario")
    return [
        _Offered(source.id, partial(_course_from, source), "replay", look) for source in sources
    ]


class DrivingEnv(gymnasium.Env[Observation, np.int64]):
    """One step is one decision: half a second.

    `scenarios` is anything that `build driving-loop` reads, or a benchmark that it wrote, hazards included; without
    it, streets are generated. `reset` draws one, or takes `options={"scenario": index or name}`.
    With `images=False` nothing is rendered unless `render` is called.
    `traffic`, `camera` and `scenery` are by default those of the benchmark, or else of the rules.
    Further keywords are the camera's settings: `width`, `height`, `marks` and `meshes_folder`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(
        self,
        scenarios: PathText | Sequence[PathText] | None = None,
        *,
        images: bool = True,
        traffic: TrafficKind | None = None,
        camera: StreetLook | None = None,
        scenery: Scenery | None = None,
        rules: str = "corrected",
        prompt_file: str | None = None,
        render_mode: str | None = None,
        **camera_settings: Any,
    ) -> None:
        if traffic not in (None, "replay", "idm"):
            raise unknown_name("kind of traffic", str(traffic), ("replay", "idm"))
        if camera not in (None, *get_args(StreetLook)):
            raise unknown_name("camera", str(camera), get_args(StreetLook))
        if scenery not in (None, *get_args(Scenery)):
            raise unknown_name("scenery", str(scenery), get_args(Scenery))
        self.render_mode = render_mode
        self._images = images
        self._traffic = traffic
        self._rules = check_rules(rules)
        self._street_look = camera
        self._scenery = scenery
        self._camera = with_changes(CameraSettings(), camera_settings)
        self._offered = _offered(scenarios, BUILD_SETTINGS[self._rules].look)
        self._prompter = Prompter(
            prompt_file,
            self._rules,
            RUN_SETTINGS[self._rules].names_back_sector,
            any(each.is_hazard for each in self._offered),
        )
        self._prepared = lru_cache(maxsize=16)(self._prepare)
        self._said: set[str] = set()
        self._episode: Drive | None = None
        self.action_space = spaces.Discrete(len(ACTIONS))
        point = spaces.Box(-_FAR_M, _FAR_M, (2,), np.float32)
        parts: dict[str, spaces.Space[Any]] = {
            "speed": spaces.Box(0, _FAST_MPS, (1,), np.float32),
            "destination": point,
            "waypoint": point,
        }
        if images:
            parts["image"] = spaces.Box(
                0, 255, (self._camera.height, self._camera.width, 3), np.uint8
            )
        self.observation_space = spaces.Dict(parts)

    @property
    def episode(self) -> Drive:
        """The true state, for planners that may see it."""
        if self._episode is None:
            raise ScenegaugeError("call reset() first")
        return self._episode

    def _prepare(self, index: int) -> tuple[Course, DriverCamera]:
        with collected_warnings() as messages:
            course = self._offered[index].load()
        for message in messages:
            # A training run loads thousands of files with the same faults.
            if message not in self._said:
                self._said.add(message)
                warn(message)
        usual = self._offered[index].look
        look = TripLook(self._street_look or usual.camera, self._scenery or usual.scenery)
        return course, DriverCamera(course, self._camera, look)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        episode = self.episode
        bearings = Bearings.of(self.episode)
        observation: Observation = {
            "speed": np.array([min(bearings.speed_mps, _FAST_MPS)], np.float32),
            "destination": np.array(bearings.destination, np.float32),
            "waypoint": np.array(bearings.waypoint, np.float32),
        }
        if self._images:
            observation["image"] = self._camera_view.image(episode, episode.step)
        info = {
            "scenario": self._name,
            "step": episode.step,
            "route_completion": episode.completion,
            "prompt": self._prompter.prompt(episode),
        }
        return observation, info

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        names = [each.name for each in self._offered]
        wanted = (options or {}).get("scenario", int(self.np_random.integers(len(names))))
        if wanted not in names and wanted not in range(len(names)):
            raise unknown_name("scenario", str(wanted), names)
        if isinstance(wanted, str):
            index = names.index(wanted)
        else:
            index = int(wanted)
        course, self._camera_view = self._prepared(index)
        self._name = names[index]
        self._episode = Drive(course, self._traffic or self._offered[index].traffic)
        return self._observe()

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ScenegaugeError(
                f"an action is a whole number from 0 to {len(ACTIONS) - 1}, not {action!r}"
            )
        episode = self.episode
        first = self.episode.step
        episode.act(int(action))
        taken = episode.trace[first:]
        observation, info = self._observe()
        hits = collisions(episode, after_step=first)
        info |= {
            "collision": bool(taken[1:, CONTACT].any()),
            "at_fault": any(hit.at_fault for hit in hits),
            "collisions": to_plain(hits),
        }
        if episode.ending:
            info |= {"ending": episode.ending, "metrics": MEASURES[self._rules](episode)}
        return (
            observation,
            reward(taken),
            episode.ending in ("arrived", "off_route"),
            episode.ending == "horizon",
            info,
        )

    def render(self) -> Image | None:
        if self.render_mode != "rgb_array":
            return None
        return self._camera_view.image(self.episode, self.episode.step)


gymnasium.register(ENV_ID, f"{__name__}:DrivingEnv")
