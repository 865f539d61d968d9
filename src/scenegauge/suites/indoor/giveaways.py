"""What each indoor question asks about its room, and what its text tells.

Direction questions are kept apart as they are drafted; see `tasks/triangles.py`.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import partial
from itertools import combinations

from scenegauge.questions.blind.cues import frame_numbers, log_bin
from scenegauge.questions.giveaways import Facts, OptionHints
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.task_names import DIRECTION_TASKS

TURNS = {
    # Counting goes first. The single objects that it takes are reserved for it, so 1 stays a common answer.
    "object_counting": -3,
    # The camera's moves tell nothing of counts, so they need not wait for those.
    "camera_movement_direction_v1": -3,
    "camera_movement_direction_v2": -1,
    # These make do with what the others leave, since each would take every object of a small room.
    "object_size_estimation": 2,
    "object_abs_distance": 2,
    "obj_appearance_order": 2,
    # These tell nothing that those ask, and keep other workers busy while the slow orders are chosen.
    **dict.fromkeys((*DIRECTION_TASKS, "camera_displacement"), 2),
    "object_counting_pair": 3,
}

# The rarest pairs go first: those of a wide triangle, which no other task may then ask about.
PAIR_TURNS = {
    "object_counting": -3,
    "object_rel_direction_medium": -2,
    "object_rel_direction_hard": -1,
    "object_rel_direction_easy": 1,
}

_Found = tuple[Hashable, ...]


def _counts(item: Question, evidence: IndoorEvidence) -> _Found:
    return tuple(("count", name) for name in evidence.categories or ())


def _present(item: Question, evidence: IndoorEvidence) -> _Found:
    """Naming or offering a kind tells that its count is not zero."""
    names = [*map(spoken, evidence.categories or ())]
    if evidence.option_objects:
        names += item.options or ()
    return tuple(("present", name) for name in names)


def _sizes(item: Question, evidence: IndoorEvidence) -> _Found:
    return tuple(("size", name) for name in evidence.categories or ())


def _gaps(item: Question, evidence: IndoorEvidence) -> _Found:
    first, *others = map(spoken, evidence.categories or ("",))
    return tuple(("gap", *sorted((first, other))) for other in others or item.options or ())


def _ranges(item: Question, evidence: IndoorEvidence) -> _Found:
    objects = evidence.option_objects or evidence.objects or ()
    return tuple(("range", item.scene, *(evidence.frames or ()), each) for each in objects)


def _nearest(item: Question, evidence: IndoorEvidence) -> _Found:
    """An object that wins by a clear margin would be offered more often than the rest."""
    return tuple((item.task, each) for each in _ranges(item, evidence))


def _area(item: Question, evidence: IndoorEvidence) -> _Found:
    return ("area",)


def _move(item: Question, evidence: IndoorEvidence) -> _Found:
    return (("move", item.scene, *(evidence.frames or ())),)


def _shown_in(item: Question, evidence: IndoorEvidence) -> _Found:
    """Two sets of views for one object would have the right one in common."""
    return tuple(("shown in", item.scene, name) for name in evidence.categories or ())


def _turns(item: Question, evidence: IndoorEvidence) -> _Found:
    start, facing, *stops = evidence.categories or []
    walk = [start, *stops]
    later = (("turn", *walk[k : k + 3]) for k in range(len(walk) - 2))
    return ("first turn", start, facing, stops[0]), *later


def _triangle(item: Question, evidence: IndoorEvidence) -> _Found:
    """Of a pair. Balancing keeps more of a triangle with a wide corner, so asking twice would show that it has one."""
    stand, *others = evidence.categories or []
    corner = "corner", stand, *sorted(others)
    if len(item.options or ()) == 2:  # its twins have both answers, whatever the corners
        return (corner,)
    return corner, ("triangle", *sorted((stand, *others)))


def _orders(item: Question, evidence: IndoorEvidence) -> _Found:
    pairs = combinations(sorted(evidence.categories or ()), 2)
    return tuple(("before", item.scene, *pair) for pair in pairs)


# The truth is always among a question's options, so two questions with options about one fact narrow it down.
_ABOUT: dict[str, Callable[[Question, IndoorEvidence], _Found]] = {
    "object_counting": _counts,
    "object_counting_pair": _counts,
    "object_size_estimation": _sizes,
    "room_size_estimation": _area,
    "object_abs_distance": _gaps,
    "camera_obj_abs_dist": _ranges,
    "obj_appearance_order": _orders,
    "route_planning": _turns,
    "which_view": _shown_in,
    **{f"camera_obj_rel_dist_v{number}": _nearest for number in (1, 2, 3)},
    **{f"camera_movement_direction_v{number}": _move for number in (1, 2, 3)},
}
# Numbers that are offered for the same facts would give these away.
_COMPARING: dict[str, Callable[[Question, IndoorEvidence], _Found]] = {
    "object_size_comparison": _sizes,
    **{f"object_rel_distance{ending}": _gaps for ending in ("", "_v2", "_v3", "_farthest")},
    **{f"camera_obj_rel_dist_v{number}": _ranges for number in (1, 2, 3)},
}


def _named(item: Question, evidence: IndoorEvidence) -> Iterator[Hashable]:
    """Saying "the chair" tells how many there are. Naming it in frame 3 tells that it has come into view by then."""
    yield from _counts(item, evidence)
    numbers = frame_numbers(item.question)
    if len(numbers) == 1:
        names = [*map(spoken, evidence.categories or ())]
        if evidence.option_objects:
            names += item.options or ()
        yield from (("seen", name, numbers[0]) for name in names)


def facts_of(item: Question, answer: QuestionAnswer) -> Facts:
    evidence = IndoorEvidence.behind(answer)
    task = item.task
    own: _Found = ()
    if item.options and task in _ABOUT:
        own = _ABOUT[task](item, evidence)
    if task == "object_counting":
        asks = _counts(item, evidence)
        if evidence.may_be_zero:
            asks += _present(item, evidence)
        return Facts(asks, tells=own)
    if task == "object_counting_pair":
        return Facts(asks=_counts(item, evidence), tells=own + _present(item, evidence))
    if task == "obj_appearance_order":
        at_the_start = (("seen", spoken(name), 1) for name in evidence.categories or ())
        return Facts(asks=(*own, *at_the_start), tells=own + _present(item, evidence))
    if evidence.pair and task in DIRECTION_TASKS:
        own += _triangle(item, evidence)
    tells = *own, *_named(item, evidence)
    if task in _COMPARING:
        tells += _COMPARING[task](item, evidence) + _present(item, evidence)
    return Facts(own, tells)


def _order_hints(first_named: Mapping[str, int], item: Question) -> list[list[Hashable]]:
    found = []
    for option in item.options or ():
        names = option.split(", ")
        frames = [first_named.get(name) for name in names]
        named = [frame for frame in frames if frame is not None]
        hints: list[Hashable] = ["against the frames" for a, b in combinations(named, 2) if a > b]
        hints += [(k, frame and log_bin(frame, 1.6)) for k, frame in enumerate(frames)]
        found.append(hints + [(k < 2, name) for k, name in enumerate(names)])
    return found


def _hints_of_order(told: Collection[Hashable]) -> OptionHints:
    """Each order of appearance, beside the first frames in which other questions name its objects."""
    first_named: dict[str, int] = {}
    for fact in told:
        match fact:
            case ("seen", str(name), int(number)):
                first_named[name] = min(number, first_named.get(name, number))
    return partial(_order_hints, first_named)


def _hints_of_names(told: Collection[Hashable]) -> OptionHints:
    """Unlikely winners are rare, and would go first where a frame may offer each object only once."""
    return lambda item: [[option] for option in item.options or ()]


HINTS = {
    "obj_appearance_order": _hints_of_order,
    **{f"camera_obj_rel_dist_v{number}": _hints_of_names for number in (1, 2, 3)},
}
