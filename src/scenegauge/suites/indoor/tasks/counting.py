"""How many objects of a kind, or of two kinds together."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from numpy.random import Generator

from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.cues import MIN_PLACES
from scenegauge.questions.checking import Explanation, Recomputed
from scenegauge.questions.options import sampled, shuffled
from scenegauge.questions.wording import is_plural, plural, spoken
from scenegauge.scans.vocabulary import is_group
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.names import can_be_counted
from scenegauge.suites.indoor.task import Draft, Skip, Survey, Task

_ONE_RESERVED_IN = 4  # of the single objects of a room


def _obstacle(survey: Survey, name: str) -> str | None:
    members = survey.members[name]
    obstacle = survey.obstacles[name]
    if name in survey.confirmed and obstacle == "count_differs_from_boxes":
        obstacle = "not_clearly_visible"
        if survey.visible[members].all():
            obstacle = None
    is_vague = (
        is_plural(name)
        or not can_be_counted(name)
        or any(is_group(survey.objects[k].raw_label) for k in members)
    )
    if (
        obstacle is None
        and survey.settings.check_names
        and is_vague
        and name not in survey.confirmed
    ):
        return "not_countable"
    return obstacle or (None if survey.room.counts.get(name) else "count_too_small")


def _draft(survey: Survey, names: Sequence[str], words: dict[str, str]) -> Draft:
    counts = [survey.room.counts[name] for name in names]
    objects = [number for name in names for number in survey.members[name]]
    return Draft(
        sum(counts),
        counts[0] if len(names) == 1 else counts,
        words,
        objects=objects,
        categories=names,
    )


def _left_to_others(survey: Survey, names: Sequence[str]) -> set[str]:
    """A counted object is "the chair" of no question, so counting must not take every single one.

    With many places balancing sees to that, by keeping few counts of 1.
    """
    rivals = survey.rivals
    if rivals is None or rivals.scene_count >= MIN_PLACES:
        return set()
    if all(task.startswith("object_counting") for task in rivals.tasks):
        return set()
    singles = [name for name in map(survey.name, survey.unique) if name in names]
    singles.sort(key=lambda name: uniform_for(rivals.seed, "reserved", rivals.place, name))
    return set(singles[len(survey.unique) // _ONE_RESERVED_IN :])


def _one_kind(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    names = []
    for name in survey.members:
        obstacle = _obstacle(survey, name)
        if obstacle or survey.room.counts[name] < survey.settings.min_count:
            yield Skip(obstacle or "count_too_small")
        else:
            names.append(name)
    needed = _left_to_others(survey, names)
    yield Skip("gives_another_away", count=len(needed))
    names = [name for name in names if name not in needed]
    yield Skip("over_candidates_per_scene", count=max(0, len(names) - budget))
    for name in sorted(sampled(names, budget, rng)):
        yield _draft(survey, [name], {"things": plural(spoken(name))})


def _two_kinds(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    pairs = list(combinations([name for name in survey.members if not _obstacle(survey, name)], 2))
    yield Skip("over_candidates_per_scene", count=max(0, len(pairs) - budget))
    for pair in sorted(sampled(pairs, budget, rng)):
        first, second = shuffled(pair, rng)
        yield _draft(
            survey,
            [first, second],
            {"first": plural(spoken(first)), "second": plural(spoken(second))},
        )


def _check(asked: NamedInRoom) -> RoomAnswer:
    names = [asked.category(name) for name in asked.categories]
    count = sum(asked.room.counts.get(name, 0) for name in names)
    things = [thing for thing in asked.room.objects if thing.category in names]
    why = Explanation("count_differs_from_annotation", f"the scene's annotation counts {count}")
    return Recomputed(count, count, things, explain=lambda stated: why)


ONE_KIND = Task(
    "object_counting",
    "How many {things} does the space in the video hold? Count each one once, however often it appears.",
    _one_kind,
    "count",
    check=_check,
    published=True,
)
TWO_KINDS = Task(
    "object_counting_pair",
    "Taken together, how many {first} and {second} does the space in the video hold? Count each object once.",
    _two_kinds,
    "count",
    check=_check,
)
