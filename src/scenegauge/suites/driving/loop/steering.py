"""Keeping to a line at a speed with the eight actions: the best of all ways to spend the next three decisions."""

import math
from functools import cache

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.driving.loop.stepping import CONTROLS, STEPS_PER_DECISION, project
from scenegauge.suites.driving.vehicle import ACTIONS, braking_distance_m, move

_SPEED_STEP_MPS = 0.1
_SPEEDS = 400
_LOOK_BACK_M = 3.0
_LOOK_AHEAD_S = 2.0
# Speed is made up no faster than SPEED_UP does it, so nothing is won by weaving for the throttle.
_GAIN_MPS = 0.38
_OFFSET_COST = 4.0
_HEADING_COST = 60.0
_SPEED_COST = 0.25
_HALT_COST = 2.0
_LAG_COST = 2.0
_STALL_COST = 60.0
_STALLING_MPS = 3.0
_STEERING_COST = 1.0
_OVERRUN_COST = 100.0

_State = tuple[float, float, float, float]  # x, y, heading, speed


@kernel
def _fill_moves(controls: FloatArray, moves: FloatArray) -> None:
    for speed in range(moves.shape[0]):
        for action in range(len(controls)):
            moves[speed, action, 3] = speed * _SPEED_STEP_MPS
            for _ in range(STEPS_PER_DECISION):
                move(moves[speed, action], controls[action, 0], controls[action, 1])


@cache
def _moves() -> FloatArray:
    """(speeds, actions, 4) the state after one decision, from the origin."""
    moves = np.zeros((_SPEEDS, len(ACTIONS), 4))
    _fill_moves(CONTROLS, moves)
    return moves


@kernel
def _tried(
    state: _State,
    action: int,
    moves: FloatArray,
    line: FloatArray,
    speeds_mps: FloatArray,
    stop_m: float,
) -> tuple[_State, float]:
    """The state after an action, and its cost."""
    x, y, heading, speed = state
    moved = moves[min(round(speed / _SPEED_STEP_MPS), len(moves) - 1), action]
    cos, sin = math.cos(heading), math.sin(heading)
    after = (
        x + cos * moved[0] - sin * moved[1],
        y + sin * moved[0] + cos * moved[1],
        heading + moved[2],
        moved[3],
    )
    along_m, offset_m = project(line, after[0], after[1])
    point = 1
    while point < len(line) - 1 and line[point, 2] < along_m:
        point += 1
    way = math.atan2(line[point, 1] - line[point - 1, 1], line[point, 0] - line[point - 1, 0])
    cost = _OFFSET_COST * offset_m**2 + _HEADING_COST * (1 - math.cos(after[2] - way))
    cost += _STEERING_COST * math.sqrt(abs(CONTROLS[action, 0]))
    wanted_mps = speeds_mps[point]
    if wanted_mps == 0:
        cost += _HALT_COST * after[3]
    cost += _SPEED_COST * (after[3] - wanted_mps) ** 2 * (after[3] > wanted_mps)
    lag_mps = max(min(wanted_mps, speed + _GAIN_MPS) - after[3], 0.0)
    # An ego that stands askew must first get worse off, and would rather stay.
    stalling = max(1 - speed / _STALLING_MPS, 0.0)
    cost += (_LAG_COST + _STALL_COST * stalling) * lag_mps
    overrun_m = along_m + braking_distance_m(after[3]) - stop_m
    return after, cost + _OVERRUN_COST * max(overrun_m, 0.0)


@kernel
def _best_action(
    start: _State, moves: FloatArray, line: FloatArray, speeds_mps: FloatArray, stop_m: float
) -> int:
    best, least = 0, math.inf
    # KEEP_STRAIGHT is tried first: it is most often the best, and a low bar prunes the rest.
    order = (4, 5, 3, 2, 0, 1, 6, 7)
    for first in order:
        one, first_cost = _tried(start, first, moves, line, speeds_mps, stop_m)
        for second in order:
            if first_cost >= least:
                break
            two, second_cost = _tried(one, second, moves, line, speeds_mps, stop_m)
            for third in order:
                if first_cost + second_cost >= least:
                    break
                _, third_cost = _tried(two, third, moves, line, speeds_mps, stop_m)
                if first_cost + second_cost + third_cost < least:
                    best, least = first, first_cost + second_cost + third_cost
    return best


def steer(
    state: FloatArray,
    along_m: float,
    line: FloatArray,
    speeds_mps: FloatArray,
    stop_m: float = math.inf,
) -> int:
    """The number of the action to take from a state of x, y, heading and speed.

    `line` has rows of x, y and distance, and `speeds_mps` the speed wanted at each. The ego is `along_m`
    along it, and stays able to stop short of `stop_m`.
    """
    x, y, heading, speed = state[:4].tolist()
    span_m = along_m - _LOOK_BACK_M, along_m + _LOOK_AHEAD_S * speed + _LOOK_BACK_M
    first, last = line[:, 2].searchsorted(span_m).tolist()
    near = slice(max(min(first - 1, len(line) - 2), 0), max(last + 1, 2))
    return _best_action((x, y, heading, speed), _moves(), line[near], speeds_mps[near], stop_m)
