"""People who walk from goal to goal, pause there, and give way to obstacles and to each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.paths import PathPlanner
from scenegauge.geometry.walkable import CELL_M
from scenegauge.procedural.walkers.hall import Hall

TICK_S = 0.1
BODY_RADIUS_M = 0.2
_REACTION_S = 0.5
_LOOK_AHEAD_S = 0.6
_ARRIVED_M = 0.55


@dataclass(frozen=True, slots=True)
class Party:
    """People who share their goals and their pace."""

    role: str
    size: int = 1
    speed_mps: float = 1.15
    pause_s: float = 2.0
    shuttles: bool = False  # goes to and fro between two goals


class HallCrowd:
    """The ways through one hall, on which any number of recordings can be walked."""

    def __init__(self, hall: Hall) -> None:
        self._goals_m = hall.goals_m
        self._floor = hall.floor()
        self._planner = PathPlanner(self._floor, radius_m=0.5, comfort_m=0.8)
        self._cells = [self._planner.nearest(goal) for goal in hall.goals_m]
        self._routes: dict[tuple[int, int], FloatArray] = {}
        self._away = np.dstack(
            [np.gradient(self._floor.clearance_m, CELL_M, axis=axis) for axis in (1, 0)]
        )

    def _route(self, start: int, end: int) -> list[FloatArray]:
        if (start, end) not in self._routes:
            path = self._planner.path(self._cells[start], self._cells[end])
            self._routes[start, end] = self._planner.straightened(
                np.concatenate([path[:-1:6], path[-1:]])
            )[1:]
        return list(self._routes[start, end])

    def _pushes(self, xy: FloatArray, velocity: FloatArray) -> FloatArray:
        """Accelerations away from walls, from where the others are, and from where they are about to be."""
        cells = self._floor.cells(xy)
        push: FloatArray = (
            4 * np.exp((0.3 - self._floor.clearance_m[cells][:, None]) / 0.15) * self._away[cells]
        )
        for places, strength, reach_m in (
            (xy, 5.0, 0.1),
            (xy + _LOOK_AHEAD_S * velocity, 1.0, 0.25),
        ):
            apart = places[:, None] - places
            distance_m = np.linalg.norm(apart, axis=-1, keepdims=True) + 1e-6
            push = push + (
                strength
                * np.exp((0.5 - np.maximum(distance_m, 0.3)) / reach_m)
                * apart
                / distance_m
            ).sum(1)
        # A little to the right, or two who meet head-on would stall.
        return push + 0.4 * push[:, ::-1] * (-1, 1)

    def walk(self, parties: Sequence[Party], ticks: int, rng: np.random.Generator) -> FloatArray:
        """(people, ticks, 2) positions, party by party."""
        count = len(parties)
        goals = len(self._goals_m)
        party_of = np.repeat(np.arange(count), [party.size for party in parties])
        leaders = np.searchsorted(party_of, np.arange(count))
        goal = rng.permutation(max(count, goals))[:count] % goals
        came_from = (goal + goals // 2) % goals
        turn = 2.4 * np.arange(len(party_of))
        beside = 0.35 * np.column_stack([np.cos(turn), np.sin(turn)])
        xy = self._goals_m[goal[party_of]] + beside
        velocity = np.zeros((len(party_of), 2))
        beside[leaders] = 0
        pace = np.array([party.speed_mps for party in parties]) * rng.uniform(0.85, 1.15, count)
        ways: list[list[FloatArray]] = [[] for _ in parties]
        target = self._goals_m[goal].copy()
        leave_s = rng.uniform(0, 3, count)
        sway = np.zeros_like(xy)
        trail = []
        for tick in range(ticks):
            arrived = np.linalg.norm(target - xy[leaders], axis=1) < _ARRIVED_M
            for k in np.flatnonzero(arrived & (leave_s <= tick * TICK_S)).tolist():
                if not ways[k]:
                    drawn = (goal[k] + rng.integers(1, goals)) % goals
                    came_from[k], goal[k] = goal[k], came_from[k] if parties[k].shuttles else drawn
                    ways[k] = self._route(int(came_from[k]), int(goal[k]))
                target[k] = ways[k].pop(0)
                leave_s[k] = 0 if ways[k] else np.inf
            for k in np.flatnonzero(arrived & np.isinf(leave_s)).tolist():
                if np.linalg.norm(target[k] - xy[leaders[k]]) < _ARRIVED_M:
                    leave_s[k] = tick * TICK_S + parties[k].pause_s * rng.uniform(0.5, 1.5)
            ahead = target[party_of] + beside - xy
            distance_m = np.linalg.norm(ahead, axis=1, keepdims=True)
            wanted = ahead / np.maximum(distance_m, 0.7) * pace[party_of, None]
            sway = 0.9 * sway + rng.normal(0, 0.08, xy.shape)
            velocity = velocity + TICK_S * (
                (wanted - velocity) / _REACTION_S + self._pushes(xy, velocity) + sway
            )
            velocity = velocity / np.maximum(
                1, np.linalg.norm(velocity, axis=1, keepdims=True) / 1.8
            )
            velocity[self._floor.clearance_at(xy + TICK_S * velocity) < BODY_RADIUS_M] = 0
            xy = xy + TICK_S * velocity
            trail.append(xy)
        return np.stack(trail, axis=1)
