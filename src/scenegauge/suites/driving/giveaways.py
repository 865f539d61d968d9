"""What each driving question asks about its picture, and what its options tell."""

from collections.abc import Collection, Hashable
from itertools import combinations

from scenegauge.questions.giveaways import Facts
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.suites.driving.records import DrivingEvidence

# What is closest is mostly also farthest back, so one order gives the other away.
_AXIS_OF = {
    "closest": "depth",
    "frontmost": "depth",
    "backmost": "depth",
    "leftmost": "side",
    "rightmost": "side",
}
# A hit is rare, so balancing keeps each, and an object that is asked about twice would be one.
_HITS = ("predict_crash_ego_still", "predict_crash_ego_dynamic", "embodied_collision")
# These are mostly about vehicles, since few other things show a plain colour or heading.
_TELL_THE_KIND = (
    "identify_color",
    "identify_heading",
    "relative_heading",
    "predict_crash_ego_still",
    "predict_crash_ego_dynamic",
    "relative_predict_crash_still",
    "relative_predict_crash_dynamic",
)
TURNS = {task: turn - len(_HITS) for turn, task in enumerate(_HITS)}


def crowding_orders(tasks: Collection[str]) -> set[str]:
    """Of a build's tasks, the orders by depth, if extremes by depth compete with them for images."""
    measures = [measure for measure, axis in _AXIS_OF.items() if axis == "depth"]
    if not any(f"identify_{measure}" in tasks for measure in measures):
        return set()
    return {f"order_{measure}" for measure in measures}


def facts_of(item: Question, answer: QuestionAnswer) -> Facts:
    evidence = DrivingEvidence.behind(answer)
    picture = item.scene, evidence.frame, evidence.view
    objects = sorted(map(str, evidence.objects or ()))
    kinds: tuple[Hashable, ...] = ()
    if item.task in _TELL_THE_KIND:
        kinds = tuple((*picture, "kind", each) for each in objects)
    if item.task in _HITS:
        hits = tuple((*picture, "hit", each) for each in objects)
        return Facts(asks=hits, tells=hits + kinds)
    if kinds:
        return Facts(tells=kinds)
    if item.task == "identify_type":
        return Facts(asks=tuple((*picture, "kind", each) for each in objects))
    near = tuple((*picture, "near", each) for each in objects)
    if item.task == "identify_distance":  # "close" is rare too, and would mark the closest object
        return Facts(tells=near)
    form, _, measure = item.task.partition("_")
    if measure not in _AXIS_OF:
        return Facts()
    along = *picture, _AXIS_OF[measure]
    offered = tuple((*along, "offered", each) for each in objects)
    ordered = tuple((*along, "ordered", each) for each in objects)
    if item.task in ("identify_closest", "identify_backmost"):
        return Facts(asks=offered + ordered + near, tells=offered)
    if form == "identify":
        return Facts(asks=offered + ordered, tells=offered)
    pairs = tuple((*along, "before", *pair) for pair in combinations(objects, 2))
    return Facts(asks=pairs + offered, tells=pairs + ordered)
