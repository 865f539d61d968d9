"""How far, where and which way: one object from the ego, or one from another."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.questions.tasks import Draft, Task
from scenegauge.scene.street_graph import View
from scenegauge.suites.driving.relations import (
    COMPASS,
    DISTANCE_BINS,
    DISTANCE_RANGES,
    SECTORS,
    distance_bin,
    distance_margin,
    heading_difference_deg,
    heading_sector,
    sector,
)
from scenegauge.suites.driving.tasks.street import (
    YES_NO,
    MarkedObject,
    Street,
    draft_of,
    heading_doubt_deg,
    place_doubt,
    seeing,
    sentence,
    yes_or_no,
)

_ALIKE_DEG = 20.0
_EQUAL_M = 2.0
_OPTION_REACH_DEG = 45.0  # the headings on offer are 90 degrees apart
# The sectors in which a camera can plainly show something.
SECTORS_IN_VIEW: dict[View, tuple[str, ...]] = {
    "front": ("left-front", "front", "right-front"),
    "leftf": ("left", "left-front"),
    "leftb": ("left-back", "left"),
    "back": ("right-back", "back", "left-back"),
    "rightb": ("right", "right-back"),
    "rightf": ("right-front", "right"),
}
SECTOR_RULE = (
    "Left, right, front and back each apply only if all of the object is past that side of {}."
)


def ranges_of(bins: tuple[str, ...]) -> str:
    return "; ".join(f"{name} is {DISTANCE_RANGES[name]}" for name in bins)


def bins_from_ego(street: Street) -> tuple[str, ...]:
    """Nothing can be within 2 m of the centre of a car without touching it."""
    if street.settings.options == "published":
        return DISTANCE_BINS
    return DISTANCE_BINS[1:]


def sector_margin_m(street: Street, *things: MarkedObject) -> float:
    """A sideways position is harder to judge far away."""
    farness = max(1.0, max(thing.distance_m for thing in things) / 30)
    return street.settings.margins.sector_m * farness * place_doubt(*things)


def distance_share(street: Street, *things: MarkedObject) -> float:
    """By how much of itself a distance could be misjudged."""
    return street.settings.margins.distance_share * place_doubt(*things)


def _distance(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    bins = bins_from_ego(street)
    for (thing,) in street.groups(1, rng):
        truth = distance_bin(thing.distance_m)
        margin = distance_margin(thing.distance_m)
        if margin < distance_share(street, thing) or truth not in bins:
            yield Skip("near_a_boundary")
            continue
        why = sentence(
            f"{thing.described} is about {thing.distance_m:.0f} m away, which is {truth}"
        )
        fields = {"object": thing, "ranges": ranges_of(bins)}
        yield draft_of(fields, truth, bins, why, [thing], thing.distance_m, margin, keep_order=True)


def _position(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    options = SECTORS if street.settings.options == "published" else SECTORS_IN_VIEW[street.view]
    for (thing,) in street.groups(1, rng):
        if thing.sector_margin_m < sector_margin_m(street, thing) or thing.sector not in options:
            yield Skip("near_a_boundary")
            continue
        ahead_m, left_m = thing.rectangle[:2]
        why = sentence(f"{thing.described} is centred {_offsets(ahead_m, left_m)} us")
        yield draft_of(
            {"object": thing},
            thing.sector,
            options,
            why,
            [thing],
            [ahead_m, left_m],
            thing.sector_margin_m,
        )


def _offsets(ahead_m: float, left_m: float) -> str:
    lengthwise = f"{abs(ahead_m):.0f} m {'ahead of' if ahead_m >= 0 else 'behind'}"
    return f"{lengthwise} and {abs(left_m):.1f} m to the {'left' if left_m >= 0 else 'right'} of"


def _heading(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for (thing,) in street.groups(1, rng, headed=True):
        truth, margin = heading_sector(thing.rectangle[2])
        option_rad = -COMPASS.index(truth) * math.tau / len(COMPASS)
        to_next_option = _OPTION_REACH_DEG - heading_difference_deg(thing.rectangle[2], option_rad)
        if margin < street.settings.margins.heading_deg or to_next_option < heading_doubt_deg(
            thing
        ):
            yield Skip("near_a_boundary")
            continue
        degrees = math.degrees(thing.rectangle[2])
        why = sentence(
            f"{thing.described} is turned {abs(degrees):.0f} degrees from our heading, so it faces our {truth}"
        )
        yield draft_of(
            {"object": thing},
            truth,
            COMPASS[COMPASS.index(truth) % 2 :: 2],
            why,
            [thing],
            degrees,
            margin,
        )


def _closer(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    margins = street.settings.margins
    for first, second in street.groups(2, rng):
        near, far = sorted((first, second), key=lambda thing: thing.distance_m)
        gap_m = far.distance_m - near.distance_m
        is_equal = gap_m <= _EQUAL_M
        doubt_m = distance_share(street, first, second) * near.distance_m
        # Far away, neither a gap of 1 m nor one of 3 m can be told from one of 2 m.
        if abs(gap_m - _EQUAL_M) < max(margins.gap_m, doubt_m / 3 if is_equal else doubt_m):
            yield Skip("near_a_boundary")
            continue
        roles = {
            "about the same distance": "equal",
            f"{first} is closer": "first",
            f"{second} is closer": "second",
        }
        truth = "about the same distance"
        if not is_equal:
            truth = f"{near} is closer"
        why = sentence(
            f"{near.described} is {near.distance_m:.1f} m away and {far.described} is {far.distance_m:.1f} m away"
        )
        measure = [first.distance_m, second.distance_m]
        yield draft_of(
            {"first": first, "second": second},
            truth,
            list(roles),
            why,
            [first, second],
            measure,
            abs(gap_m - _EQUAL_M),
            roles=roles,
        )


def _relative_distance(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for first, second in street.groups(2, rng):
        distance_m = math.dist(first.rectangle[:2], second.rectangle[:2])
        truth = distance_bin(distance_m)
        margin = distance_margin(distance_m)
        if margin < 1.5 * distance_share(street, first, second):
            yield Skip("near_a_boundary")
            continue
        why = sentence(
            f"{first.described} and {second.described} are {distance_m:.1f} m apart, which is {truth}"
        )
        fields = {"first": first, "second": second, "ranges": ranges_of(DISTANCE_BINS)}
        yield draft_of(
            fields, truth, DISTANCE_BINS, why, [first, second], distance_m, margin, keep_order=True
        )


def _rests_on_depth(street: Street, first: MarkedObject, second: MarkedObject, truth: str) -> bool:
    """Whether the sector would change if the first were taken to be a little nearer or farther."""
    share = street.settings.margins.legibility * distance_share(street, first, second)
    moved = (first.rectangle * [scale, scale, 1, 1, 1] for scale in (1 - share, 1 + share))
    return any(sector(second.rectangle, each)[0] != truth for each in moved)


def _relative_position(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    options = SECTORS if street.settings.options == "published" else COMPASS
    for first, second in street.groups(2, rng):
        truth, margin = sector(second.rectangle, first.rectangle)
        if margin < sector_margin_m(street, first, second) or truth not in options:
            yield Skip("near_a_boundary")
            continue
        if _rests_on_depth(street, first, second, truth):
            yield Skip("rests_on_depth")
            continue
        offset = first.rectangle[:2] - second.rectangle[:2]
        why = sentence(
            f"{first.described} is centred {_offsets(*offset)} {second.described}, so the sector is {truth}"
        )
        yield draft_of(
            {"first": first, "second": second},
            truth,
            options,
            why,
            [first, second],
            offset.tolist(),
            margin,
        )


def _relative_heading(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for first, second in street.groups(2, rng, headed=True):
        degrees = heading_difference_deg(first.rectangle[2], second.rectangle[2])
        margin = abs(degrees - _ALIKE_DEG)
        doubt_deg = heading_doubt_deg(first, second)
        # Where Yes could never be told, No is not asked either, or the objects' kind would give it away.
        if doubt_deg >= _ALIKE_DEG:
            yield Skip("heading_too_doubtful")
            continue
        if margin < max(2 * street.settings.margins.heading_deg, doubt_deg):
            yield Skip("near_a_boundary")
            continue
        why = sentence(
            f"the headings of {first.described} and {second.described} differ by {degrees:.0f} degrees"
        )
        yield draft_of(
            {"first": first, "second": second},
            yes_or_no(degrees < _ALIKE_DEG),
            YES_NO,
            why,
            [first, second],
            degrees,
            margin,
        )


TASKS = (
    Task(
        "identify_distance",
        "How far is {object} from us, centre to centre? Here {ranges}.",
        seeing("place", _distance),
    ),
    Task(
        "identify_position",
        f"In which of our sectors is {{object}}? {SECTOR_RULE.format('our vehicle')}",
        seeing("place", _position),
    ),
    Task(
        "identify_heading",
        "Which way does {object} face, in terms of our own directions? Front is the way that we face, and back is "
        "the opposite way.",
        seeing("heading", _heading),
    ),
    Task(
        "pick_closer",
        "Is {first} or {second} closer to us, centre to centre? A difference of up to 2 m counts as the same distance.",
        seeing("place", _closer),
    ),
    Task(
        "relative_distance",
        "How far apart are the centres of {first} and {second}? Here {ranges}.",
        seeing("place", _relative_distance),
    ),
    Task(
        "relative_position",
        "Where is {first} in relation to {second}? Use the directions of our own vehicle. "
        + SECTOR_RULE.format("{second}"),
        seeing("place", _relative_position),
    ),
    Task(
        "relative_heading",
        "Do {first} and {second} face the same way, to within 20 degrees?",
        seeing("heading", _relative_heading),
    ),
)
