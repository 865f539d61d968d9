"""Whether something that goes straight on would hit something else."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.core.arrays import FloatArray
from scenegauge.questions.tasks import Draft, Task
from scenegauge.suites.driving.relations import heading_sector, paths_cross, sweep_contact_m
from scenegauge.suites.driving.tasks.placement import distance_share
from scenegauge.suites.driving.tasks.street import (
    YES_NO,
    MarkedObject,
    Street,
    draft_of,
    heading_doubt_deg,
    our_size,
    place_doubt,
    seeing,
    sentence,
    yes_or_no,
)

_PLAIN_DOUBT_DEG = 10.0  # in the heading of a car in plain view, about 30 m away
_DEPTH_PART = 0.5  # of the margin of a distance, by which the mover is shifted
_TURN_STEP_DEG = 3.0  # between the headings that are tried


def resized(rectangles: FloatArray, by_m: float) -> FloatArray:
    """Longer and wider by `by_m`, but never less than half the size."""
    changed = rectangles.copy()
    changed[..., 3:] = np.maximum(rectangles[..., 3:] + by_m, rectangles[..., 3:] / 2)
    return changed


def _turn_deg(street: Street, things: list[MarkedObject], other_moves: bool, hits: bool) -> float:
    """The error in a heading that an answer must survive."""
    turn_deg = street.settings.margins.contact_deg
    # Whether something points at the camera is easier to see than whether it points at something else.
    if len(things) > 1:
        turn_deg *= 3
    elif hits:
        # It is seen head on. The doubt goes to the misses, so that none of them looks like that.
        return turn_deg
    movers = things if other_moves else things[:1]
    turn_deg *= max(1.0, heading_doubt_deg(*movers) / _PLAIN_DOUBT_DEG)
    # Lanes help to judge where a vehicle points, and nothing does for a person.
    people = [thing for thing in movers if thing.legibility.build == "person"]
    if people:
        return max(turn_deg, heading_doubt_deg(*people))
    return turn_deg


def _misjudged(
    street: Street, things: list[MarkedObject], mover: FloatArray, turn_deg: float
) -> Iterator[FloatArray]:
    """The mover as it could be taken to be: turned either way, or nearer or farther."""
    steps = max(1, math.ceil(turn_deg / _TURN_STEP_DEG))
    for step in range(-steps, steps + 1):
        yield mover + np.array([0, 0, math.radians(turn_deg * step / steps), 0, 0])
    share = _DEPTH_PART * street.settings.margins.legibility * distance_share(street, *things)
    for scale in (1 - share, 1 + share):
        yield mover * np.array([scale, scale, 1, 1, 1])


def _sure_contact_m(
    street: Street, things: list[MarkedObject], other: FloatArray, other_moves: bool
) -> float | None:
    """The distance to contact, or infinity; None if a small error in size, heading or depth would change which."""
    mover = things[0].rectangle
    margin_m = street.settings.margins.contact_m * place_doubt(*things)
    reach_m = street.settings.sweep_m
    contact_m = sweep_contact_m(mover, other, other_moves, reach_m)
    if contact_m == 0 and margin_m:
        return None
    hits = math.isfinite(contact_m)
    mover, other = (resized(each, margin_m * (-1 if hits else 2)) for each in (mover, other))
    for misjudged in _misjudged(
        street, things, mover, _turn_deg(street, things, other_moves, hits)
    ):
        if math.isfinite(sweep_contact_m(misjudged, other, other_moves, reach_m)) != hits:
            return None
    return contact_m


def _draft(street: Street, things: list[MarkedObject], other_moves: bool) -> Draft | Skip:
    mover = things[0]
    reach_m = street.settings.sweep_m
    if len(things) > 1:
        other = things[1].rectangle
        whom = things[1].described
    else:
        other = street.ego
        whom = "us"
    contact_m = _sure_contact_m(street, things, other, other_moves)
    if contact_m is None:
        return Skip("near_a_graze")
    why = f"{mover.described} faces our {heading_sector(mover.rectangle[2])[0]} and would "
    hits = math.isfinite(contact_m)
    if hits:
        why += f"hit {whom} after {contact_m:.0f} m"
    elif other_moves and paths_cross(mover.rectangle, other, reach_m):
        why += f"miss {whom}: the paths share ground, but not at the same time"
    else:
        why += f"miss {whom}"
    fields = {"first": mover, "second": things[-1], "reach": f"{reach_m:g} m"}
    if len(things) == 1:
        fields["our_size"] = our_size(street, street.ego)
    return draft_of(
        fields, yes_or_no(hits), YES_NO, sentence(why), things, contact_m if hits else None
    )


def _crash(
    size: int, other_moves: bool, street: Street, rng: Generator, budget: int
) -> Iterator[Draft | Skip]:
    return (_draft(street, things, other_moves) for things in street.groups(size, rng, headed=True))


TASKS = (
    Task(
        "predict_crash_ego_still",
        "Suppose that we stand still while {first} moves straight on, the way that it faces, for {reach}. Does it "
        "hit us?{our_size}",
        seeing("heading", partial(_crash, 1, False)),
        group="embodied",
    ),
    Task(
        "predict_crash_ego_dynamic",
        "Suppose that we and {first} set off together at one speed, each straight on the way that it faces, for "
        "{reach}. Do we collide?{our_size}",
        seeing("heading", partial(_crash, 1, True)),
        group="embodied",
    ),
    Task(
        "relative_predict_crash_still",
        "Suppose that {second} stands still while {first} moves straight on, the way that it faces, for {reach}. "
        "Does {first} hit {second}?",
        seeing("heading", partial(_crash, 2, False)),
    ),
    Task(
        "relative_predict_crash_dynamic",
        "Suppose that {first} and {second} set off together at one speed, each straight on the way that it faces, "
        "for {reach}. Do they collide?",
        seeing("heading", partial(_crash, 2, True)),
    ),
)
