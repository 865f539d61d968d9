"""The expert: a beam search over the eight actions that knows the route and where the traffic will be."""

from collections.abc import Callable

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.followers import HazardExpert
from scenegauge.suites.driving.loop.road_rules import RedLights
from scenegauge.suites.driving.loop.stepping import (
    ALONG,
    COLUMNS,
    CONTACT,
    CONTROLS,
    END,
    HEADING,
    HORIZON,
    OFF_ROUTE,
    OFFSET,
    RAN_INTO,
    SPEED,
    STEPS_PER_DECISION,
    drive,
    project,
)
from scenegauge.suites.driving.vehicle import ACTIONS

_WIDTH = 120
_REACTIVE_DEPTH = 10  # decisions; traffic that reacts is forecast afresh each time
_EFFORT = 0.3 * np.abs(CONTROLS[:, 0]) ** 0.5
_RUNNING_INTO = 3000.0
_OFF_ROUTE = 6000.0
_RED_LIGHT = 1000.0
_TOUCH = 6.0
_UNFINISHED = 1500.0
# States this alike count as one, which keeps the beam varied.
_CELL = np.array([0.5, 0.5, 0.06, 0.5])


@kernel
def _expand(
    traces: FloatArray,
    step: int,
    controls: FloatArray,
    traffic: FloatArray,
    present: BoolArray,
    route: FloatArray,
) -> None:
    """Drive (states, actions, rows, columns) traces from their first rows. One that ends early repeats its last."""
    for state in range(traces.shape[0]):
        for action in range(traces.shape[1]):
            trace = traces[state, action]
            taken = drive(
                trace, step, controls[action, 0], controls[action, 1], traffic, present, route
            )
            for row in range(taken + 1, len(trace)):
                for column in range(COLUMNS):
                    trace[row, column] = trace[taken, column]


class Expert:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._red_lights = RedLights(course)
        self._along_m = np.maximum.accumulate(
            [project(course.route, x, y)[0] for x, y in course.logged[:, :2]]
        )
        self._speeds = np.gradient(self._along_m) * 10
        self._plan: list[int] = []

    def _costs(self, traces: FloatArray, step: int) -> FloatArray:
        """Keep to the route and to the log's pace, and break no rule."""
        last = traces[..., -1, :]
        until = step + traces.shape[-2] - 1
        heading = np.interp(last[..., ALONG], self._along_m, self._course.logged[:, 2])
        lag_m = np.abs(last[..., ALONG] - self._along_m[until])
        costs = (
            3 * last[..., OFFSET] ** 2 + 40 * (1 - np.cos(last[..., HEADING] - heading)) + _EFFORT
        )
        costs += 0.3 * lag_m + 0.1 * (last[..., SPEED] - self._speeds[until]) ** 2
        runs_into = traces[..., 1:, RAN_INTO].any(axis=-1)
        touches = traces[..., 1:, CONTACT].sum(axis=-1)
        costs += _RUNNING_INTO * runs_into + _TOUCH * touches
        red_lights_run = self._red_lights.run_by(traces, step)
        costs += _OFF_ROUTE * (last[..., END] == OFF_ROUTE) + _RED_LIGHT * red_lights_run
        left_over = 1 - last[..., ALONG] / max(self._course.route_m, 1e-9)
        return np.asarray(costs + _UNFINISHED * left_over * (last[..., END] == HORIZON))

    def _search(self, episode: Drive, depth: int) -> list[int]:
        traffic, present = episode.forecast()
        states = episode.now[None]
        costs = np.zeros(1)
        plans: IntArray = np.zeros((1, 0), int)
        best_cost = np.inf
        best_plan = [0]
        for step in range(episode.step, self._course.steps - 1, STEPS_PER_DECISION)[:depth]:
            rows = min(STEPS_PER_DECISION, self._course.steps - 1 - step) + 1
            traces = np.zeros((len(states), len(ACTIONS), rows, COLUMNS))
            traces[:, :, 0] = states[:, None]
            _expand(traces, step, CONTROLS, traffic, present, self._course.route)
            totals = (costs[:, None] + self._costs(traces, step)).ravel()
            ends = traces[:, :, -1].reshape(-1, COLUMNS)
            order = np.argsort(totals, kind="stable")
            ended = order[ends[order, END] > 0]
            going = order[ends[order, END] == 0]
            if len(ended) and totals[ended[0]] < best_cost:
                best_cost = totals[ended[0]]
                best_plan = [*plans[ended[0] // len(ACTIONS)], ended[0] % len(ACTIONS)]
            going = going[totals[going] < best_cost]
            if not len(going):
                return [int(number) for number in best_plan]
            distinct = np.unique(np.round(ends[going, :4] / _CELL), axis=0, return_index=True)[1]
            kept = going[np.sort(distinct)[:_WIDTH]]
            states = ends[kept]
            costs = totals[kept]
            plans = np.column_stack([plans[kept // len(ACTIONS)], kept % len(ACTIONS)])
        return [int(number) for number in plans[0]]

    def choose(self, episode: Drive) -> int:
        """The next action of an episode that has followed this expert so far."""
        if episode.is_reactive or not self._plan:
            self._plan = self._search(
                episode, _REACTIVE_DEPTH if episode.is_reactive else self._course.steps
            )
        return self._plan.pop(0)


def expert_for(course: Course) -> Callable[[Drive], int]:
    if course.script:
        return HazardExpert(course, course.script.pace_mps).choose
    return Expert(course).choose
