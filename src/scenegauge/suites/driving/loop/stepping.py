"""The compiled step: move the ego, find what it touches, place it on the route and see whether the episode ends."""

import math

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.rectangles import separation
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import SHORT_ROUTE_M
from scenegauge.suites.driving.vehicle import ACTIONS, EGO_LENGTH_M, EGO_WIDTH_M, move

STEPS_PER_DECISION = 5
CONTROLS = np.array([(action.steering, action.throttle) for action in ACTIONS])
# Columns of a trace, which has one row to a step. CONTACT and RAN_INTO are 0 or 1; END indexes ENDINGS.
# RAN_INTO is a contact that the moving ego began, which a planner shuns. Fault is judged in `fault`.
X, Y, HEADING, SPEED, ALONG, OFFSET, CONTACT, RAN_INTO, END = range(9)
COLUMNS = 9
ENDINGS = ("", "arrived", "off_route", "horizon")
ARRIVED = 1
OFF_ROUTE = 2
HORIZON = 3
_ARRIVAL = 0.95
_BACKED_OFF = -0.1
_MAX_OFFSET_M = 4.0
MOVING_MPS = 0.1


@kernel
def project(route: FloatArray, x: float, y: float) -> tuple[float, float]:
    """Distance along the route and to the left of it, measured on the line through its nearest segment."""
    nearest, along, offset = math.inf, 0.0, math.hypot(x - route[0, 0], y - route[0, 1])
    for n in range(len(route) - 1):
        length = route[n + 1, 2] - route[n, 2]
        if length > 1e-9:
            ux, uy = (
                (route[n + 1, 0] - route[n, 0]) / length,
                (route[n + 1, 1] - route[n, 1]) / length,
            )
            dx, dy = x - route[n, 0], y - route[n, 1]
            ahead, left = dx * ux + dy * uy, dy * ux - dx * uy
            squared = left * left + (ahead - min(max(ahead, 0.0), length)) ** 2
            if squared < nearest - 1e-9:  # outside a corner two segments tie, and the first wins
                nearest, along, offset = squared, route[n, 2] + ahead, left
    return along, offset


@kernel
def strikes_from_behind(row: FloatArray, before: FloatArray, other: FloatArray) -> bool:
    """Its centre is behind the ego's rear bumper, and it is the faster along the ego's heading."""
    cos, sin = math.cos(row[HEADING]), math.sin(row[HEADING])
    is_behind = (other[0] - row[X]) * cos + (other[1] - row[Y]) * sin < -EGO_LENGTH_M / 2
    return bool(
        is_behind
        and ((other[0] - before[0]) * cos + (other[1] - before[1]) * sin) / STEP_S > row[SPEED]
    )


@kernel
def _mark_contacts(
    row: FloatArray,
    ego: FloatArray,
    earlier: FloatArray,
    step: int,
    traffic: FloatArray,
    present: BoolArray,
) -> None:
    """`ego` and `earlier` are the ego's rectangles at this step and at the one before."""
    row[CONTACT] = row[RAN_INTO] = 0
    for n in range(traffic.shape[1]):
        if not present[step, n]:
            continue
        reach = (traffic[step, n, 3] + traffic[step, n, 4] + EGO_LENGTH_M + EGO_WIDTH_M) / 2
        if abs(traffic[step, n, 0] - row[X]) > reach or abs(traffic[step, n, 1] - row[Y]) > reach:
            continue
        if separation(ego, traffic[step, n]) <= 0:
            row[CONTACT] = 1
            began = present[step - 1, n] and separation(earlier, traffic[step - 1, n]) > 0
            is_moving = row[SPEED] > MOVING_MPS
            if (
                began
                and is_moving
                and not strikes_from_behind(row, traffic[step - 1, n], traffic[step, n])
            ):
                row[RAN_INTO] = 1


@kernel
def _ending(along_m: float, offset_m: float, length_m: float, is_last_step: bool) -> int:
    if length_m < SHORT_ROUTE_M or along_m > _ARRIVAL * length_m:
        return ARRIVED
    if abs(offset_m) > _MAX_OFFSET_M or along_m < _BACKED_OFF * length_m:
        return OFF_ROUTE
    if is_last_step:
        return HORIZON
    return 0


@kernel
def drive(
    trace: FloatArray,
    first_step: int,
    steering: float,
    throttle: float,
    traffic: FloatArray,
    present: BoolArray,
    route: FloatArray,
) -> int:
    """Fill `trace` on from its first row, which is the state at `first_step`. Returns the steps taken."""
    ego = np.empty(5)
    earlier = np.empty(5)
    ego[3] = earlier[3] = EGO_LENGTH_M
    ego[4] = earlier[4] = EGO_WIDTH_M
    for taken in range(1, len(trace)):
        row = trace[taken]
        step = first_step + taken
        for column in range(4):
            row[column] = trace[taken - 1, column]
        move(row, steering, throttle)
        for column in range(3):
            ego[column] = row[column]
            earlier[column] = trace[taken - 1, column]
        _mark_contacts(row, ego, earlier, step, traffic, present)
        row[ALONG], row[OFFSET] = project(route, row[X], row[Y])
        row[END] = _ending(row[ALONG], row[OFFSET], route[-1, 2], step >= len(traffic) - 1)
        if row[END]:
            return taken
    return len(trace) - 1
