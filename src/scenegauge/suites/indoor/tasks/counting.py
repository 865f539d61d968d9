"""How many objects of a kind, or of two kinds together."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from numpy.random import Generator

from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.cues import MIN_PLACES
from scenegauge.questions.checking import Explanation, Recomputed
from scenegauge.questions.options import sampled, shuffled
from scenegauge.questions.wording import for_count, is_plural, listed, plural, spoken
from scenegauge.scans.vocabulary import canonical_name, is_group
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.names import can_be_counted
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.task import Draft, Skip, Survey, Task

_ONE_RESERVED_IN = 4  # of the single objects of a room
_MOST_LISTED = 12  # of one kind, in an explanation


def _obstacle(survey: Survey, name: str) -> str | None:
    members = survey.members[name]
    obstacle = survey.obstacles[name]
    if name in survey.counted and obstacle == "count_differs_from_boxes":
        obstacle = "not_clearly_visible"
        if survey.visible[members].all():
            obstacle = None
    is_vague = (
        is_plural(name)
        or not can_be_counted(name)
        or any(is_group(survey.objects[k].raw_label) for k in members)
    )
    if obstacle is None and survey.settings.check_names and is_vague and name not in survey.counted:
        return "not_countable"
    return obstacle or (None if survey.room.counts.get(name) else "count_too_small")


def _draft(survey: Survey, names: Sequence[str], words: dict[str, str]) -> Draft:
    counts = [survey.room.counts.get(name, 0) for name in names]
    objects = [number for name in names for number in survey.members.get(name, ())]
    may_be_zero = survey.counts_may_be_zero and len(names) == 1
    return Draft(
        sum(counts),
        counts[0] if len(names) == 1 else counts,
        words,
        objects=objects,
        categories=names,
        evidence=IndoorEvidence(may_be_zero=may_be_zero or None).as_json(),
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
    names = [name for name in names if name not in needed] + survey.absent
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
    if asked.evidence.may_be_zero:
        wanted = set(map(canonical_name, asked.categories))
        names = [name for name in asked.room.counts if canonical_name(name) in wanted]
    else:
        names = [asked.category(name) for name in asked.categories]
    count = sum(asked.room.counts.get(name, 0) for name in names)
    things = [thing for thing in asked.room.objects if thing.category in names]
    why = Explanation("count_differs_from_annotation", f"the scene's annotation counts {count}")
    return Recomputed(count, count, things, explain=lambda stated: why)


def _can_be_listed(survey: Survey, category: str) -> bool:
    """A list of boxes would mislead where they are not as many as the count, or one is wrong."""
    members = survey.members[category]
    if survey.has_wrong_box(members):
        return False
    return len(members) == survey.room.counts[category] <= _MOST_LISTED


def _best_views(kept: KeptQuestion, category: str) -> str:
    members = kept.survey.members[category]
    frames = {kept.best_frame(number) or 0 for number in members}
    if 0 in frames:
        return ""
    cited = listed([f"frame {frame}" for frame in sorted(frames)])
    return f"We see the {for_count(spoken(category), len(members))} best in {cited}."


def _explain(kept: KeptQuestion) -> str:
    survey = kept.survey
    if kept.evidence.measure == 0:
        things = listed([plural(spoken(name)) for name in kept.evidence.categories or ()])
        return f"No {things} are to be seen anywhere in the space. The count is 0."
    one_of_each = {survey.name(number): number for number in kept.objects}
    categories = list(map(survey.name, kept.shuffled(list(one_of_each.values()))))
    counts = {name: survey.room.counts[name] for name in categories}
    held = listed([f"{count} {for_count(spoken(name), count)}" for name, count in counts.items()])
    total = ""
    if len(counts) > 1:
        total = f"Together that makes {sum(counts.values())}."
    shown = [name for name in categories if _can_be_listed(survey, name)]
    return told(
        *(_best_views(kept, name) for name in shown),
        kept.map_of_kinds(shown),
        f"The space holds {held}.",
        total,
    )


ONE_KIND = Task(
    "object_counting",
    "How many {things} does the space in the video hold? Count each one once, however often it appears.",
    _one_kind,
    "count",
    check=_check,
    measures=False,
    published=True,
    explain=_explain,
    pairs=True,
    paraphrases=(
        "Count the {things} in the space that the video shows. An object that comes into view again still counts "
        "once.",
        "What is the number of {things} in the filmed space? Do not count any twice when you see it again.",
        "The video walks through a space. How many separate {things} can be found there, each counted a single time?",
        "If you made an inventory of the space in the video, listing every object once, how many {things} would be on "
        "it?",
        "Give the number of distinct {things} in the space shown, however many frames each turns up in.",
        "Across the whole space in the video, how many different {things} are there? Repeated sightings of one count "
        "as one.",
        "Going by the video, how many {things} does this space contain? Seeing the same one again adds nothing.",
    ),
)
TWO_KINDS = Task(
    "object_counting_pair",
    "Taken together, how many {first} and {second} does the space in the video hold? Count each object once.",
    _two_kinds,
    "count",
    check=_check,
    measures=False,
    explain=_explain,
    paraphrases=(
        "Count the {first} and the {second} in the space that the video shows, each object a single time. What is the "
        "sum?",
        "Add the number of {first} to the number of {second} in the filmed space, counting no object twice. What do "
        "you get?",
        "The video walks through a space. How many separate objects there are either {first} or {second}?",
        "If you listed every object in the filmed space once, how many entries would {first} and {second} have "
        "between them?",
        "Give the combined number of distinct {first} and {second} in the space shown.",
        "Across the whole space in the video, how many {first} and {second} are there in all? Repeated sightings "
        "count as one.",
        "Going by the video, what total do the {first} and the {second} of this space come to, with each object "
        "counted once?",
    ),
)
