"""What an object is: its colour, its type, and which number it bears."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.questions.options import shuffled
from scenegauge.questions.tasks import Draft, Task
from scenegauge.questions.wording import with_article
from scenegauge.render.street.appearance import PAINTS
from scenegauge.suites.driving.tasks.street import (
    MarkedObject,
    Street,
    draft_of,
    seeing,
    sentence,
    spoken_type,
)

_COLORS = tuple(name.lower() for name in PAINTS)
# Types that have one plain colour, and that anyone would call by one of a few names.
_PLAINLY_PAINTED = frozenset(
    {"Car", "Hatchback", "Sedan", "SUV", "Van", "Pickup", "Truck", "Trailer", "Bus"}
)
_PLAIN_NAMES = {
    **dict.fromkeys(
        ("Car", "Hatchback", "Sedan", "SUV", "Coupe", "Jeep", "SportCar", "Policecar"), "car"
    ),
    **dict.fromkeys(("Pedestrian", "Police_officer", "Construction_worker"), "pedestrian"),
    **dict.fromkeys(("Truck", "FireTruck"), "truck"),
    **dict.fromkeys(("Bus", "SchoolBus"), "bus"),
    "Bike": "bicycle",
    "Motorcycle": "motorcycle",
    "Cone": "traffic cone",
    "Barrier": "traffic barrier",
}
_COMMON_TYPES = ("Pedestrian", "Bike", "Motorcycle", "Truck", "Bus", "Cone", "Barrier")
_FILLERS = {
    "real": ("Car", "Trailer", *_COMMON_TYPES),
    "sim": ("Hatchback", "Sedan", "Pickup", *_COMMON_TYPES),
}
_CARS = ("sedan", "hatchback", "SUV", "coupe", "jeep", "sports car", "police car", "van", "pickup")
_KINDS_OF = {
    "car": _CARS,
    "vehicle": (
        "car",
        "truck",
        "bus",
        "trailer",
        "motorcycle",
        "ambulance",
        "construction vehicle",
        *_CARS,
    ),
    "pedestrian": ("police officer", "construction worker"),
    "truck": ("pickup", "fire engine", "construction vehicle"),
    "bus": ("school bus",),
}
_GROUNDING_NUMBERS = 50


def _overlap(one: str, other: str) -> bool:
    return one == other or one in _KINDS_OF.get(other, ()) or other in _KINDS_OF.get(one, ())


def _filled(
    truth: str,
    in_frame: Iterable[str],
    vocabulary: Sequence[str],
    rng: Generator,
    clash: Callable[[str, str], bool],
) -> list[str]:
    """The truth and three more, from the frame first."""
    options = [truth]
    for name in (*shuffled(sorted(set(in_frame) - {""}), rng), *shuffled(vocabulary, rng)):
        if not any(clash(name, option) for option in options):
            options.append(name)
    return options[:4]


def _color(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    if street.settings.marks.shape == "mask":
        yield Skip("colour_hidden_by_mask")
        return
    as_published = street.settings.options == "published"
    for (thing,) in street.groups(1, rng):
        if thing.color not in _COLORS or not (as_published or thing.node.type in _PLAINLY_PAINTED):
            yield Skip("no_plain_colour")
            continue
        in_frame = (each.color for each in street.things)
        options = (
            _filled(thing.color, in_frame, _COLORS, rng, str.__eq__) if as_published else _COLORS
        )
        why = sentence(f"the {spoken_type(thing.node.type)} {thing} is {thing.color}")
        yield draft_of({"object": thing}, thing.color, options, why, [thing])


def _type(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    for (thing,) in street.groups(1, rng):
        if street.settings.options == "published":
            truth = spoken_type(thing.node.type)
            in_frame = (spoken_type(each.node.type) for each in street.things)
            options = _filled(
                truth,
                in_frame,
                [spoken_type(name) for name in _FILLERS[street.domain]],
                rng,
                _overlap,
            )
        elif _has_plain_name(thing):
            truth = _PLAIN_NAMES[thing.node.type]
            options = list(dict.fromkeys(_PLAIN_NAMES.values()))
        else:
            yield Skip("no_plain_type")
            continue
        yield draft_of(
            {"object": thing},
            truth,
            options,
            f"{thing}, in our {thing.sector} sector, is {with_article(truth)}.",
            [thing],
        )


def _could_be_a_van(kind: str, height_m: float) -> bool:
    """Datasets file vans and pickups under either name."""
    return (kind == "Car" and height_m > 2.05) or (kind == "Truck" and height_m < 2.4)


def _has_plain_name(thing: MarkedObject) -> bool:
    """The same one in a photograph and in its twin."""
    kind = thing.node.type
    if kind not in _PLAIN_NAMES or _could_be_a_van(kind, thing.node.height):
        return False
    return _PLAIN_NAMES.get(thing.drawn_type or kind) == _PLAIN_NAMES[kind]


def _grounding(street: Street, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    count = len(street.things)
    if street.settings.options == "possible" and count < 4:
        return
    for (thing,) in street.groups(1, rng):
        numbers = rng.permutation(max(_GROUNDING_NUMBERS, count))[: max(count, 4)].tolist()
        by_row = {each.row: number for each, number in zip(street.things, numbers, strict=False)}
        why = sentence(
            f"the highlighted {spoken_type(thing.node.type)} bears the number {by_row[thing.row]}"
        )
        yield draft_of(
            {},
            str(by_row[thing.row]),
            [str(number) for number in numbers],
            why,
            [thing],
            labels=by_row,
        )


TASKS = (
    Task(
        "identify_color",
        "What is the main colour of {object} itself, leaving its mark aside?",
        seeing("colour", _color),
    ),
    Task("identify_type", "What kind of thing is {object}?", seeing("type", _type)),
    Task(
        "grounding",
        "Several objects bear a number, but only one is highlighted in magenta. What is its number?",
        _grounding,
        group="grounding",
        marks="own",
        per_frame=2,
        answers_are_labels=True,
    ),
)
