"""Where an action takes the ego, and what it would hit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.rectangles import separations
from scenegauge.questions.tasks import Draft, Task
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.records import DrivingEvidence
from scenegauge.suites.driving.relations import DISTANCE_BINS, distance_bin, distance_margin, sector
from scenegauge.suites.driving.tasks.crashes import resized
from scenegauge.suites.driving.tasks.placement import distance_share, ranges_of
from scenegauge.suites.driving.tasks.street import (
    YES_NO,
    Phrase,
    Street,
    draft_of,
    our_size,
    place_doubt,
    seeing,
    sentence,
    yes_or_no,
)
from scenegauge.suites.driving.vehicle import (
    ACTIONS,
    EGO_LENGTH_M,
    EGO_WIDTH_M,
    SPEED_CLASSES,
    Action,
    effect_at,
    roll_out,
)

_DURATIONS_S = (0.5, 1.0, 1.5, 2.0)
_STATED_SPEEDS_MPS = (1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22)
_SIDES = ("left-front", "front", "right-front")
_FINER = 10  # poses to a step, so that nothing is jumped over
_TRIES = 16
_START = np.array([0, 0, 0, EGO_LENGTH_M, EGO_WIDTH_M])
# The vehicle model drives these questions, whatever the size of the logged ego.
_STATED_EGO = DrivingEvidence(ego_size_m=[EGO_LENGTH_M, EGO_WIDTH_M]).as_json()


@dataclass(frozen=True, slots=True)
class Manoeuvre:
    action: Action
    seconds: float
    speed: str  # as the question words it
    speeds_mps: tuple[float, ...]  # the one that is stated, or ten across a class

    def fields(self, street: Street) -> dict[str, str]:
        brief = f"{self.action.name} ({self.action.effect})"
        action = brief
        if street.settings.wording == "explicit" and len(self.speeds_mps) == 1:
            action = f"{self.action.name} ({_effect(self)})"
        return {
            "speed": self.speed,
            "action": Phrase(action, key=brief),
            "duration": f"{self.seconds:g} s",
        }


@cache
def _effect(manoeuvre: Manoeuvre) -> str:
    return effect_at(manoeuvre.action, manoeuvre.speeds_mps[0], round(manoeuvre.seconds / STEP_S))


@cache
def _manoeuvres(state_speed: bool) -> list[Manoeuvre]:
    if state_speed:
        speeds = {f"{speed} m/s": (float(speed),) for speed in _STATED_SPEEDS_MPS}
    else:
        spans = {
            each: np.linspace(each.low_mps, each.high_mps, 10, endpoint=False)
            for each in SPEED_CLASSES
        }
        speeds = {f"{each.name} ({each.mph})": tuple(span.tolist()) for each, span in spans.items()}
    return [
        Manoeuvre(action, s, *speed)
        for action in ACTIONS[:5]
        for s in _DURATIONS_S
        for speed in speeds.items()
    ]


@cache
def footprints(manoeuvre: Manoeuvre) -> FloatArray:
    """(speeds, instants, 5) from the start to the end of the manoeuvre."""
    steps = round(manoeuvre.seconds / STEP_S)
    swept = np.tile(_START, (len(manoeuvre.speeds_mps), steps * _FINER + 1, 1))
    for run, speed_mps in zip(swept, manoeuvre.speeds_mps, strict=True):
        states = roll_out(manoeuvre.action, speed_mps, steps)
        for column in range(3):
            run[:, column] = np.interp(
                np.arange(len(run)) / _FINER, np.arange(steps + 1), states[:, column]
            )
    return swept


def _side(end: FloatArray) -> tuple[str, float]:
    """Only the sideways part of the sector counts."""
    return sector(_START, end + np.array([1000, 0, 0, 0, 0]))


@cache
def _outcome(manoeuvre: Manoeuvre) -> tuple[FloatArray, str, str]:
    """The commonest distance bin and side over its speeds, with the end of the slowest run that has them."""
    ends = footprints(manoeuvre)[:, -1]
    pairs = [(distance_bin(float(np.hypot(*end[:2]))), _side(end)[0]) for end in ends]
    commonest = Counter(pairs).most_common(1)[0][0]
    return ends[pairs.index(commonest)], *commonest


def _drawn(street: Street, rng: Generator) -> list[Manoeuvre]:
    every = _manoeuvres(street.settings.state_speed)
    return [every[index] for index in rng.permutation(len(every))[:_TRIES]]


def _distance(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for manoeuvre in _drawn(street, rng):
        end, truth, _ = _outcome(manoeuvre)
        distance_m = float(np.hypot(*end[:2]))
        margin = distance_margin(distance_m)
        if margin < street.settings.margins.distance_share:
            yield Skip("near_a_boundary")
            continue
        why = sentence(f"we end about {distance_m:.1f} m from where we began, which is {truth}")
        yield draft_of(
            manoeuvre.fields(street) | {"ranges": ranges_of(DISTANCE_BINS)},
            truth,
            DISTANCE_BINS,
            why,
            (),
            distance_m,
            margin,
            keep_order=True,
        )


def _sideness(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for manoeuvre in _drawn(street, rng):
        end, _, truth = _outcome(manoeuvre)
        margin = _side(end)[1]
        if margin < street.settings.margins.sector_m:
            yield Skip("near_a_boundary")
            continue
        side = "on the same line"
        if end[1]:
            side = f"{abs(end[1]):.1f} m to the {'left' if end[1] > 0 else 'right'}"
        why = sentence(f"our centre ends {end[0]:.1f} m ahead and {side}, so the sector is {truth}")
        yield draft_of(
            manoeuvre.fields(street),
            truth,
            _SIDES,
            why,
            (),
            end[:2].tolist(),
            margin,
            keep_order=True,
        )


def _collisions(street: Street, manoeuvre: Manoeuvre, rng: Generator) -> Iterator[Draft | Skip]:
    swept = footprints(manoeuvre)
    margins = street.settings.margins
    for (thing,) in street.groups(1, rng):
        # Depth is judged less surely than a sideways offset, so the end of the run needs a margin of its own.
        share = distance_share(street, thing)
        doubt_m = share * thing.distance_m
        reach_m = (
            float(np.hypot(*swept[:, -1, :2].T).max())
            + EGO_LENGTH_M
            + thing.rectangle[3:].max()
            + doubt_m
            + 2
        )
        touching = np.zeros(swept.shape[:2], bool)
        if thing.distance_m < reach_m:
            touching = separations(swept, thing.rectangle) <= 0
            hits = bool(touching.any())
            margin_m = margins.contact_m * place_doubt(thing)
            other = resized(thing.rectangle, 2 * margin_m * (-1 if hits else 2))
            other[:2] *= 1 + share * (1 if hits else -1)
            if (touching[:, 0].any() and margins.contact_m) or (
                separations(swept, other) <= 0
            ).any() != hits:
                yield Skip("near_a_graze")
                continue
        impact_s = None
        if touching.any():
            impact_s = float(touching.any(axis=0).argmax()) * STEP_S / _FINER
        if impact_s is None:
            why = f"we miss {thing.described}"
        else:
            why = f"we hit {thing.described} after {impact_s:.1f} s"
        fields = {**manoeuvre.fields(street), "object": thing, "our_size": our_size(street, _START)}
        draft = draft_of(
            fields,
            yes_or_no(impact_s is not None),
            YES_NO,
            sentence(why),
            [thing],
            impact_s,
            keep_order=True,
        )
        if street.settings.wording == "explicit":
            draft = replace(draft, evidence=_STATED_EGO)
        yield draft


def _collision(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    """When every answer is wanted, a manoeuvre is asked about as a hit and as a miss or not at all: it says nothing."""
    for manoeuvre in _drawn(street, rng) if street.things else ():
        found = _collisions(street, manoeuvre, rng)
        if street.settings.draw == "uniform":
            yield next(found)
            continue
        by_truth = {draft.truth: draft for draft in found if isinstance(draft, Draft)}
        if len(by_truth) == 2:
            yield from by_truth.values()
        else:
            yield Skip("no_hit_and_miss_to_compare")


_SUPPOSE = "Suppose that our speed is {speed} and that we hold the action {action} for {duration}."
TASKS = (
    Task(
        "embodied_distance",
        _SUPPOSE + " How far do we end from where we began? Here {ranges}.",
        _distance,
        group="embodied",
        per_frame=4,
    ),
    Task(
        "embodied_sideness",
        f"{_SUPPOSE} In which sector do we end, seen from where we began? It is left or right only if all of our "
        "vehicle, which is 1.9 m wide, is past that side of its first position.",
        _sideness,
        group="embodied",
        per_frame=4,
    ),
    Task(
        "embodied_collision",
        _SUPPOSE + " If {object} stays where it is, do we hit it in that time?{our_size}",
        seeing("place", _collision),
        group="embodied",
        per_frame=4,
    ),
)
