"""One episode. Contact changes nobody's motion, so the actions alone decide the ego's path."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.suites.driving.loop.course import SHORT_ROUTE_M, Course
from scenegauge.suites.driving.loop.reactive import ReactiveTraffic
from scenegauge.suites.driving.loop.stepping import (
    ALONG,
    COLUMNS,
    END,
    ENDINGS,
    STEPS_PER_DECISION,
    drive,
)
from scenegauge.suites.driving.vehicle import ACTIONS

TrafficKind = Literal["replay", "idm"]


class Drive:
    def __init__(self, course: Course, traffic: TrafficKind = "replay") -> None:
        self.course = course
        self.step = 0
        self._trace = np.zeros((course.steps, COLUMNS))
        self._trace[0, :4] = course.start
        self._reactive = None
        if traffic == "idm":
            self._reactive = ReactiveTraffic(course)
        if self._reactive:
            self.traffic = course.traffic.copy()
        else:
            self.traffic = course.traffic
        if self._reactive:
            self.present = course.present.copy()
        else:
            self.present = course.present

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
    def completion(self) -> float:
        """Not clipped. A route too short to drive is complete."""
        if self.course.route_m < SHORT_ROUTE_M:
            return 1.0
        return float(self.now[ALONG] / self.course.route_m)

    @property
    def is_reactive(self) -> bool:
        return self._reactive is not None

    def act(self, number: int) -> None:
        """Hold one of the eight actions for half a second, or until the episode ends."""
        action = ACTIONS[number]
        stride = 1
        if not self._reactive:
            stride = STEPS_PER_DECISION
        for _ in range(STEPS_PER_DECISION // stride):
            if self.ending:
                return
            if self._reactive:
                self._reactive.advance(self.step, self.now)
                self.traffic[self.step + 1], self.present[self.step + 1] = self._reactive.placed()
            rows = self._trace[self.step : self.step + stride + 1]
            self.step += drive(
                rows,
                self.step,
                action.steering,
                action.throttle,
                self.traffic,
                self.present,
                self.course.route,
            )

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
