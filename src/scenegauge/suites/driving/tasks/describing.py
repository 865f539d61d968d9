"""Which objects lie in a sector or at a distance, and a description of them all."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.questions.options import sampled, shuffled
from scenegauge.questions.tasks import Draft, Task
from scenegauge.suites.driving.relations import (
    DISTANCE_RANGES,
    distance_bin,
    distance_margin,
    heading_sector,
)
from scenegauge.suites.driving.tasks.placement import (
    SECTOR_RULE,
    SECTORS_IN_VIEW,
    bins_from_ego,
    distance_share,
    sector_margin_m,
)
from scenegauge.suites.driving.tasks.street import (
    MarkedObject,
    Street,
    draft_of,
    if_explicit,
    marked_only,
    named,
    seeing,
    sentence,
)

_MOST_NAMED = 6
_MOST_LISTED = 4
Placing = Callable[[MarkedObject], str]


def _as_list(things: Sequence[MarkedObject]) -> str:
    return f"[{', '.join(str(thing) for thing in sorted(things, key=lambda thing: thing.label))}]"


def _explained(
    truth: Sequence[MarkedObject],
    wrong: Sequence[Sequence[MarkedObject]],
    place: str,
    placing: Placing,
) -> str:
    reasons = [f"nothing is {place}"]
    if truth:
        verb = "is" if len(truth) == 1 else "are"
        reasons = [f"{named(truth)} {verb} {place}"]
    for group in wrong:
        stray = next((thing for thing in group if placing(thing) != place), None)
        reasons.append(
            f"{_as_list(group)} fails because "
            + (f"{stray} is {placing(stray)}" if stray else "it is empty")
        )
    return sentence("; ".join(reasons))


def _draft(
    things: Sequence[MarkedObject],
    truth: Sequence[MarkedObject],
    wrong: Sequence[Sequence[MarkedObject]],
    place: str,
    placing: Placing,
    fields: dict[str, str],
) -> Draft:
    options = [_as_list(group) for group in (truth, *wrong)]
    why = _explained(truth, wrong, place, placing)
    return draft_of(
        fields | {"objects": named(things)},
        options[0],
        options,
        why,
        things,
        [placing(t) for t in things],
    )


def _whole_set(
    clear: Sequence[MarkedObject],
    place: str,
    placing: Placing,
    fields: dict[str, str],
    rng: Generator,
) -> Draft | Skip:
    """Among a few named objects, so that the answer is complete; every option is as long as the answer."""
    things = sampled(clear, _MOST_NAMED, rng)
    truth = tuple(thing for thing in things if placing(thing) == place)
    wrong = [group for group in combinations(things, len(truth)) if group != truth]
    if len(wrong) >= 3:
        return _draft(things, truth, sampled(wrong, 3, rng), place, placing, fields)
    return Skip("too_few_lists")


def _some_members(
    things: Sequence[MarkedObject],
    place: str,
    placing: Placing,
    fields: dict[str, str],
    rng: Generator,
) -> Draft | Skip:
    """As published: up to four members, against the empty list and lists with a stranger in them."""
    truth = sampled([thing for thing in things if placing(thing) == place], _MOST_LISTED, rng)
    size = len(truth) or _MOST_LISTED
    groups = {
        _as_list(group): group
        for group in (sampled(things, size, rng) for _ in range(30))
        if len(group) == size
    }
    wrong = [group for group in groups.values() if any(placing(thing) != place for thing in group)]
    if len(groups) < 4 or len(wrong) < 3:
        return Skip("too_few_lists")
    return _draft(things, truth, [*wrong[:2], []] if truth else wrong[:3], place, placing, fields)


def _in_sector(name: str) -> str:
    if name == "next-to":
        return "next to us"
    return f"in our {name} sector"


def _in_bin(name: str) -> str:
    return f"at {name} range"


def _sector(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    clear = [
        thing for thing in street.things if thing.sector_margin_m >= sector_margin_m(street, thing)
    ]
    make = _some_members if street.settings.options == "published" else _whole_set
    for name in shuffled(SECTORS_IN_VIEW[street.view], rng) if clear else ():
        yield make(
            clear, _in_sector(name), lambda thing: _in_sector(thing.sector), {"sector": name}, rng
        )


def _distance(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    clear = [
        thing
        for thing in street.things
        if distance_margin(thing.distance_m) >= distance_share(street, thing)
    ]
    make = _some_members if street.settings.options == "published" else _whole_set
    for name in shuffled(bins_from_ego(street), rng) if clear else ():
        fields = {"range": f"{name} range ({DISTANCE_RANGES[name]} from us, centre to centre)"}
        yield make(
            clear, _in_bin(name), lambda thing: _in_bin(distance_bin(thing.distance_m)), fields, rng
        )


def _scenario(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    lines = []
    for thing in street.things:
        facing = ""
        if thing.is_headed and thing.legibility.tells("heading"):
            facing = f" and faces our {heading_sector(thing.rectangle[2])[0]}"
        lines.append(
            sentence(f"{thing.described} is {_in_bin(distance_bin(thing.distance_m))}{facing}")
        )
    if lines:
        yield draft_of(
            {
                "colour": "colour, " if street.domain == "sim" else "",
                "unseen": if_explicit(street, "Give only what the picture shows plainly."),
                "marked_only": marked_only(street),
            },
            "",
            (),
            "\n".join(lines),
            street.things,
        )


_RULE = SECTOR_RULE.format("our vehicle")
_UP_TO_FOUR = (
    "Pick the list that holds only such objects, which need not be all of them; "
    "pick the empty list if there is none."
)
TASKS = (
    Task(
        "describe_sector",
        f"Of {{objects}}, which are in our {{sector}} sector? {_RULE}",
        seeing("place", _sector),
        marks="all",
        per_frame=3,
        answers_are_labels=True,
        published_template=f"Which marked objects are in our {{sector}} sector? {_RULE} {_UP_TO_FOUR}",
    ),
    Task(
        "describe_distance",
        "Of {objects}, which are at {range}?",
        seeing("place", _distance),
        marks="all",
        per_frame=4,
        answers_are_labels=True,
        published_template=f"Which marked objects are at {{range}}? {_UP_TO_FOUR}",
    ),
    Task(
        "describe_scenario",
        "Describe every marked object, in the order of the numbers: its {colour}type, our sector that it is in, its "
        "range (very close, close, medium or far) and, if it has a front, which of our directions it faces."
        "{unseen}{marked_only}",
        _scenario,
        marks="all",
        answers_are_labels=True,
    ),
)
