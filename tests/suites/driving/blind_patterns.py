"""Drivers that never look: followers of the prompt's route point that brake by the clock."""

import itertools
from dataclasses import dataclass

import numpy as np

from scenegauge.suites.driving.loop.drive import driven, driven_by
from scenegauge.suites.driving.loop.followers import BlindDriver
from scenegauge.suites.driving.loop.metrics import succeeds
from scenegauge.suites.driving.loop.prompting import Bearings

LEFT, RIGHT, SLOW, BRAKE, STRAIGHT, FASTER, BIG_LEFT, BIG_RIGHT = range(8)
NEVER = 10_000


def pursue(episode, cruise_mps):
    """Ten lines that steer at the route point."""
    bearings = Bearings.of(episode)
    ahead, left = bearings.waypoint
    bend, excess_mps = 2 * left / (ahead**2 + left**2 + 1e-9), bearings.speed_mps - cruise_mps
    if abs(bend) > 0.09:
        return BIG_LEFT if bend > 0 else BIG_RIGHT
    if abs(bend) > 0.014 and excess_mps < 3:
        return LEFT if bend > 0 else RIGHT
    return SLOW if excess_mps > 0.8 else FASTER if excess_mps < -0.5 else STRAIGHT


@dataclass(frozen=True)
class Pattern:
    """From decision `first`, it brakes for `length` of every `period` decisions."""

    plans: bool  # steers as `baseline:blind`, and also weaves, since the turning actions gain speed fastest
    cruise_mps: float | None  # None: the pace that the prompt names
    first: int = NEVER
    length: int = 0
    period: int = NEVER

    def actions(self, course):
        """They are the same for every hazard and twin of a scenario, since contact moves nobody."""
        cruise_mps = self.cruise_mps or course.script.pace_mps
        planner = BlindDriver(course, cruise_mps)

        def choose(episode):
            action = planner.choose(episode) if self.plans else pursue(episode, cruise_mps)
            since = len(episode.actions) - self.first
            if since >= 0 and since % self.period < self.length:
                return BRAKE
            if self.plans and action == FASTER and episode.now[3] < cruise_mps - 1:
                return LEFT if Bearings.of(episode).waypoint[1] > 0 else RIGHT
            return action

        return driven_by(choose, course).actions


def patterns(cruises_mps, firsts, lengths):
    brakings = [(NEVER, 0, NEVER), *itertools.product(firsts, lengths, [NEVER])]
    brakings += [(first, *cycle) for first in (2, 8) for cycle in ((1, 3), (1, 5), (2, 8), (4, 12), (7, 20))]
    return [
        Pattern(plans, cruise, *braking) for plans in (False, True) for cruise in cruises_mps for braking in brakings
    ]


def passes(tried, courses):
    """(patterns, courses) whether each pattern succeeds, on hazards or twins of one scenario."""
    longest = max(courses, key=lambda course: course.steps)
    found = []
    for pattern in tried:
        actions = pattern.actions(longest)
        found.append([succeeds(driven(course, actions)) for course in courses])
    return np.array(found, bool).reshape(len(tried), len(courses))
