"""The measures of one finished episode."""

import math
from collections.abc import Callable

import numpy as np

from scenegauge.benchmark.exhibits import Metric, TableColumn
from scenegauge.core.arrays import FloatArray
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.fault import collisions
from scenegauge.suites.driving.loop.road_rules import drives_wrong_way, leaves_road, runs_red_light
from scenegauge.suites.driving.loop.stepping import (
    ALONG,
    ARRIVED,
    CONTACT,
    END,
    OFF_ROUTE,
    OFFSET,
)

_SHARE = (0.0, 1.0)
_COMPLETION = Metric("route_completion", "Share of the route that was driven", bounds=_SHARE)
METRICS = (
    Metric(
        "driving_score", "Route completion, less a share for each kind of offence", bounds=_SHARE
    ),
    Metric("success_rate", "Episodes that arrived in time with no offence", bounds=_SHARE),
    _COMPLETION,
    Metric(
        "off_road_rate", "Episodes that ended over 4 m from the logged route", False, bounds=_SHARE
    ),
    Metric("collision_rate", "Episodes with any contact, whoever caused it", False, bounds=_SHARE),
    Metric("ade", "Mean distance from the logged ego, in metres", False, 2),
    Metric("fde", "Last distance from the logged ego's end, in metres", False, 2),
    Metric(
        "at_fault_collision_rate",
        "Episodes with a collision that was the ego's fault",
        False,
        bounds=_SHARE,
    ),
    Metric(
        "left_road_rate", "Episodes in which the ego left the mapped road", False, bounds=_SHARE
    ),
    Metric(
        "wrong_way_rate", "Episodes with a second or more in an opposing lane", False, bounds=_SHARE
    ),
    Metric("red_light_rate", "Episodes in which the ego ran a red light", False, bounds=_SHARE),
    Metric(
        "unreadable_rate",
        "Share of an episode's replies that named no action",
        False,
        bounds=_SHARE,
    ),
)
METRICS_UNDER = {
    "corrected": METRICS,
    "published": (_COMPLETION, *(metric for metric in METRICS if metric is not _COMPLETION)),
}
# The paper's, and then the scores that the corrected rules add.
COLUMNS = (
    TableColumn("Route Completion", metric="route_completion"),
    TableColumn("Off-Road Rate", metric="off_road_rate"),
    TableColumn("Collision Rate", metric="collision_rate"),
    TableColumn("ADE", metric="ade"),
    TableColumn("FDE", metric="fde"),
    TableColumn("Driving Score", metric="driving_score"),
    TableColumn("Success Rate", metric="success_rate"),
)
# What is left of the score after each offence. Leaving the route costs most, so it is never a way out of a crash.
_FACTORS = {
    "off_road_rate": 0.25,
    "at_fault_collision_rate": 0.5,
    "left_road_rate": 0.7,
    "wrong_way_rate": 0.7,
    "red_light_rate": 0.7,
}


# Each gives None where it needs a map and there is none.
_OFFENCES: dict[str, Callable[[Drive], bool | None]] = {
    "at_fault_collision_rate": lambda episode: any(each.at_fault for each in collisions(episode)),
    "left_road_rate": lambda episode: leaves_road(episode.course, episode.trace),
    "wrong_way_rate": lambda episode: drives_wrong_way(episode.course, episode.trace),
    "red_light_rate": runs_red_light,
}


def succeeds(episode: Drive) -> bool:
    return episode.ending == "arrived" and not any(done(episode) for done in _OFFENCES.values())


def errors_m(course: Course, path: FloatArray) -> dict[str, float]:
    padded = path[np.minimum(np.arange(course.steps), len(path) - 1), :2]
    distances = np.hypot(*(padded - course.logged[:, :2]).T)
    return {"ade": float(distances.mean()), "fde": float(distances[-1])}


def published_values(episode: Drive) -> dict[str, float]:
    return {
        "route_completion": episode.completion,
        "off_road_rate": float(episode.ending == "off_route"),
        "collision_rate": float(episode.trace[:, CONTACT].any()),
        **errors_m(episode.course, episode.trace),
    }


def corrected_values(episode: Drive) -> dict[str, float]:
    """A measure that needs a map is left out where there is none."""
    offences = {name: done(episode) for name, done in _OFFENCES.items()}
    values = published_values(episode) | {
        name: float(done) for name, done in offences.items() if done is not None
    }
    values["route_completion"] = min(max(episode.completion, 0.0), 1.0)
    has_arrived = episode.ending == "arrived"
    progress = 1.0 if has_arrived else values["route_completion"]
    factors = [factor for name, factor in _FACTORS.items() if values.get(name)]
    values["driving_score"] = progress * math.prod(factors)
    values["success_rate"] = float(has_arrived and not factors)
    return values


def forfeit_values(course: Course, with_offences: bool) -> dict[str, float]:
    """For an episode that was not driven: no progress, every offence, and the errors of standing at the start."""
    offences = _FACTORS if with_offences else ("off_road_rate",)
    values = {"route_completion": 0.0, "collision_rate": 1.0, **dict.fromkeys(offences, 1.0)}
    if with_offences:
        values |= {"driving_score": 0.0, "success_rate": 0.0}
    return values | errors_m(course, course.start[None])


def reward(trace: FloatArray) -> float:
    """After a trace's first row: metres gained less a little for straying, -1 for contact, +5 or -5 at the end."""
    rows = trace[1:]
    steps = np.where(
        rows[:, CONTACT] > 0,
        -1,
        np.maximum(np.diff(trace[:, ALONG]) - 0.05 * np.abs(rows[:, OFFSET]), 0),
    )
    return float(
        steps.sum() + 5 * (rows[:, END] == ARRIVED).sum() - 5 * (rows[:, END] == OFF_ROUTE).sum()
    )


MEASURES = {"corrected": corrected_values, "published": published_values}
