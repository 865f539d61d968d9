"""The one vehicle model, shared by the embodied questions, the driving prompt and the closed loop."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.compiled import kernel

EGO_LENGTH_M = 4.515
EGO_WIDTH_M = 1.852
_WHEELBASE_M = 2.469
_REAR_AXLE_M = 1.4166
_FULL_LOCK_RAD = math.radians(40)
_MAX_LATERAL_MPS2 = 8.0
_DRIVE_MPS2 = 2.909
_BRAKE_MPS2 = 27.27
_DRAG_MPS2 = 0.364
_TOP_SPEED_MPS = 22.22
_SUB_STEPS = 5
_SUB_STEP_S = 0.02


@dataclass(frozen=True, slots=True)
class Action:
    letter: str
    name: str
    steering: float  # positive is left
    throttle: float

    @property
    def effect(self) -> str:
        """What it does, in words that follow from the model."""
        rate = self.throttle * (_DRIVE_MPS2 if self.throttle > 0 else _BRAKE_MPS2)
        pace = f"{'gain' if rate > 0 else 'lose'} {abs(rate):.1f} m/s each second"
        if not self.steering:
            return f"go straight and {pace}"
        radius_m = turn_radius_m(self, 0.0)
        side = "left" if self.steering > 0 else "right"
        limit_mps = math.sqrt(_MAX_LATERAL_MPS2 * radius_m)
        return f"curve {side} on a {radius_m:.0f} m radius, or wider above {limit_mps:.0f} m/s, and {pace}"


ACTIONS = (
    Action("A", "TURN_LEFT", 0.15, 0.8),
    Action("B", "TURN_RIGHT", -0.15, 0.8),
    Action("C", "SLOW_DOWN", 0.0, -0.135),
    Action("D", "BRAKE", 0.0, -0.26),
    Action("E", "KEEP_STRAIGHT", 0.0, 0.15),
    Action("F", "SPEED_UP", 0.0, 0.3),
    Action("G", "BIG_LEFT", 0.6, 0.2),
    Action("H", "BIG_RIGHT", -0.6, 0.2),
)
ACTION_NUMBERS = {action.name: number for number, action in enumerate(ACTIONS)}
_HARDEST_BRAKING_MPS2 = -_BRAKE_MPS2 * ACTIONS[ACTION_NUMBERS["BRAKE"]].throttle


@dataclass(frozen=True, slots=True)
class SpeedClass:
    name: str
    mph: str
    low_mps: float
    high_mps: float


SPEED_CLASSES = (
    SpeedClass("slow", "0-10 mph", 0.0, 4.47),
    SpeedClass("moderate", "10-30 mph", 4.47, 13.41),
    SpeedClass("fast", "30-50 mph", 13.41, 22.35),
    SpeedClass("very fast", "over 50 mph", 22.35, 60.0),
)


def speed_class(speed_mps: float) -> SpeedClass:
    return next((each for each in SPEED_CLASSES if speed_mps < each.high_mps), SPEED_CLASSES[-1])


@kernel
def braking_distance_m(speed_mps: float) -> float:
    """How far BRAKE takes to stop the ego."""
    return speed_mps**2 / (2 * _HARDEST_BRAKING_MPS2)


@kernel
def move(state: FloatArray, steering: float, throttle: float) -> None:
    """Advance x, y, heading and speed by one step of 0.1 s, in place."""
    x, y, heading, speed = state[0], state[1], state[2], state[3]
    wanted = math.tan(steering * _FULL_LOCK_RAD) / _WHEELBASE_M
    for _ in range(_SUB_STEPS):
        if throttle < 0:
            speed = max(0.0, speed + _BRAKE_MPS2 * throttle * _SUB_STEP_S)
        else:
            speed += (
                _DRIVE_MPS2 * throttle if speed <= _TOP_SPEED_MPS else -_DRAG_MPS2
            ) * _SUB_STEP_S
        limit = _MAX_LATERAL_MPS2 / max(speed * speed, 1e-9)
        curvature = min(max(wanted, -limit), limit)
        slip = math.atan(_REAR_AXLE_M * curvature)
        x += speed * math.cos(heading + slip) * _SUB_STEP_S
        y += speed * math.sin(heading + slip) * _SUB_STEP_S
        heading += speed * curvature * math.cos(slip) * _SUB_STEP_S
    state[0], state[1], state[2], state[3] = x, y, heading, speed


def roll_out(action: Action, speed_mps: float, steps: int) -> FloatArray:
    """(steps + 1, 4) x, y, heading and speed, from the origin and facing +x."""
    states = np.zeros((steps + 1, 4))
    states[0, 3] = speed_mps
    for step in range(1, steps + 1):
        states[step] = states[step - 1]
        move(states[step], action.steering, action.throttle)
    return states


def turn_radius_m(action: Action, speed_mps: float) -> float:
    """Of a turning action: what its steering gives, or wider where the tyres cannot hold that."""
    steered_m = _WHEELBASE_M / math.tan(abs(action.steering) * _FULL_LOCK_RAD)
    return max(steered_m, speed_mps**2 / _MAX_LATERAL_MPS2)


def effect_at(action: Action, speed_mps: float, steps: int) -> str:
    """As `Action.effect`, for one run of it: with the radius at that speed, and the top speed if it is reached."""
    speeds_mps = roll_out(action, speed_mps, steps)[:, 3]
    effect = action.effect
    if action.steering:
        first, last = (f"{turn_radius_m(action, speed):.0f} m" for speed in speeds_mps[[0, -1]])
        curve = f"curve {'left' if action.steering > 0 else 'right'} on a {first} radius"
        if last != first:
            curve += f" that widens to {last} by the end"
        effect = f"{curve}, and gain {action.throttle * _DRIVE_MPS2:.1f} m/s each second"
    if action.throttle > 0 and speeds_mps.max() >= _TOP_SPEED_MPS:
        effect += f", up to our top speed of {_TOP_SPEED_MPS:.1f} m/s"
    return effect
