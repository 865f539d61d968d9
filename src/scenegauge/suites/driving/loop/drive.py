"""One episode. Contact changes nobody's motion, so the actions alone decide all that happens."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.loop.course import SHORT_ROUTE_M, Course
from scenegauge.suites.driving.loop.hazards.acting import Performance
from scenegauge.suites.driving.loop.reactive import ReactiveTraffic
from scenegauge.suites.driving.loop.stepping import (
    ALONG,
    COLUMNS,
    END,
    ENDINGS,
    STEPS_PER_DECISION,
    drive,
)
from scenegauge.suites.driving.vehicle import ACTIONS, Action

TrafficKind = Literal["replay", "idm"]


class Drive:
    def __init__(self, course: Course, traffic: TrafficKind = "replay") -> None:
        self.course = course
        self.step = 0
        self.actions: list[int] = []
        self._trace = np.zeros((course.steps, COLUMNS))
        self._trace[0, :4] = course.start
        self._reactive = None
        if traffic == "idm":
            self._reactive = ReactiveTraffic(course)
        self.performance = None
        self._advance = drive
        if course.script:
            self.performance = Performance(course.script, course.actor_path, course.steps)
            self._advance = self.performance.drive
        self.traffic = course.traffic
        self.present = course.present
        if self._reactive or self.performance:
            self.traffic = course.traffic.copy()
            self.present = course.present.copy()

    @property
    def trace(self) -> FloatArray:
        """One row for the start and for each step since; see `stepping` for the columns."""
        return self._trace[: self.step + 1]

    @property
    def now(self) -> FloatArray:
        return self._trace[self.step, :]

    @property
    def ending(self) -> str:
        """Empty while the episode goes on."""
        return ENDINGS[int(self._trace[self.step, END])]

    @property
    def ending_in_words(self) -> str:
        if self.ending == "horizon":
            return "out of time"
        return self.ending.replace("_", " ")

    @property
    def completion(self) -> float:
        """Not clipped. A route too short to drive is complete."""
        if self.course.route_m < SHORT_ROUTE_M:
            return 1.0
        return float(self.now[ALONG] / self.course.route_m)

    @property
    def is_reactive(self) -> bool:
        return self._reactive is not None

    @property
    def must_stop_m(self) -> float:
        """Where along the route a hazard now bars the way; infinite if none does."""
        if self.course.script and self.performance and self.performance.is_in_the_way(self.step):
            return self.course.script.stop_m
        return math.inf

    def _take_steps(self, action: Action, steps: int) -> None:
        self.step += self._advance(
            self._trace[self.step : self.step + steps + 1],
            self.step,
            action.steering,
            action.throttle,
            self.traffic,
            self.present,
            self.course.route,
        )

    def act(self, number: int) -> None:
        """Hold one of the eight actions for half a second, or until the episode ends."""
        action = ACTIONS[number]
        if self.ending:
            return
        self.actions.append(number)
        if not self._reactive:
            self._take_steps(action, STEPS_PER_DECISION)
            return
        for _ in range(STEPS_PER_DECISION):
            self._reactive.advance(self.step, self.now)
            self.traffic[self.step + 1], self.present[self.step + 1] = self._reactive.placed()
            self._take_steps(action, 1)
            if self.ending:
                return

    def as_played(self) -> Scenario:
        """A log of the episode so far, with the ego and a script's actor and lights as they were."""
        scenario = self.course.scenario.during(slice(self.step + 1))
        scenario.tracks.move(scenario.ego, 0, self.trace[:, :3])
        if self.performance is None:
            return scenario
        return self.performance.written_into(scenario, self.traffic)

    def forecast(self) -> tuple[FloatArray, BoolArray]:
        """The traffic over all steps, if from now on nobody reacts."""
        if self._reactive:
            for step in range(self.step + 1, self.course.steps):
                self.traffic[step], self.present[step] = self._reactive.placed(step - self.step)
        return self.traffic, self.present


def driven(course: Course, actions: Iterable[int], traffic: TrafficKind = "replay") -> Drive:
    episode = Drive(course, traffic)
    for number in actions:
        episode.act(number)
    return episode


def driven_by(
    choose: Callable[[Drive], int], course: Course, traffic: TrafficKind = "replay"
) -> Drive:
    episode = Drive(course, traffic)
    while not episode.ending:
        episode.act(choose(episode))
    return episode
