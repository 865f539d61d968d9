"""Episodes that tell models apart: every relation, look-alikes beside the anchor, and sentences that are false."""

import math
import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from scenegauge.formats.vla3d.episodes import SearchEpisode
from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.suites.grounding.facts import StatementRecord
from scenegauge.suites.grounding.language.labels import usual_name
from scenegauge.suites.grounding.loop.classes import drawn_class, sought_class

SMALL_M = 0.4  # the longest side of a small target
_DISTRACTING_M = 1.0
_DISTRACTED_WEIGHT = 4.0
_FALSE_FROM_M = 1.5
_STAND_INS = 3
_MOST_UNLIKE = 3.0  # past this, as with a bed under a desk, a sentence is plainly false
_LINK = re.compile(r" that (?:is|are) ")


def _gap_m(first: GraphObject, second: GraphObject) -> float:
    """Between the axis-aligned boxes round them."""
    (low, high), (other_low, other_high) = first.bounds(), second.bounds()
    return float(np.linalg.norm(np.maximum(0, np.maximum(low - other_high, other_low - high))))


def _is_distracted(record: StatementRecord, graph: SceneGraph) -> bool:
    """Whether the camera cannot tell the target from another thing by the anchor, so that the relation must."""
    target = graph.object_by_id[record.target]
    anchors = [graph.object_by_id[key] for key in record.anchors if key in graph.object_by_id]
    own = drawn_class(target)
    return any(
        _gap_m(thing, anchor) <= _DISTRACTING_M
        for thing in graph.members[target.region]
        if thing is not target and drawn_class(thing) == own
        for anchor in anchors
    )


def hard_draw(
    groups: dict[int, list[StatementRecord]],
    graph: SceneGraph,
    count: int,
    rng: np.random.Generator,
) -> list[StatementRecord]:
    """A record for each of `count` targets. The relations take turns, the rarest first."""
    waiting: dict[str, list[StatementRecord]] = {}
    for group in groups.values():
        # One record for each target and relation, so that a thing with many neighbours is not favoured.
        shuffled = [group[row] for row in rng.permutation(len(group))]
        for relation, record in {each.relation: each for each in shuffled}.items():
            waiting.setdefault(relation, []).append(record)
    for relation, records in sorted(waiting.items()):
        weights = [_DISTRACTED_WEIGHT if _is_distracted(each, graph) else 1 for each in records]
        order = np.argsort(rng.exponential(size=len(records)) / weights)
        waiting[relation] = [records[row] for row in order]
    turns = sorted(waiting, key=lambda relation: (len(waiting[relation]), relation))
    chosen: dict[int, StatementRecord] = {}
    while len(chosen) < min(count, len(groups)):
        relation = turns.pop(0)
        record = next((each for each in waiting[relation] if each.target not in chosen), None)
        if record:
            chosen[record.target] = record
            turns.append(relation)
    # An episode's number must not tell its kind.
    drawn = list(chosen.values())
    return [drawn[row] for row in rng.permutation(len(drawn))]


def _unlikeness(first: GraphObject, second: GraphObject) -> float:
    sizes = np.log(np.sort([first.size, second.size]) + 0.05)
    return float(np.abs(sizes[0] - sizes[1]).sum()) + 2 * abs(first.center[2] - second.center[2])


def false_record(
    true: StatementRecord,
    records: Sequence[StatementRecord],
    graph: SceneGraph,
    rng: np.random.Generator,
) -> StatementRecord | None:
    """The target, said to be where a thing of about its size and height is. None if the scene has no such place.

    The relation stays where it can, and the words are a true sentence's, so that their form gives nothing away.
    """
    things = graph.object_by_id
    target = things[true.target]
    name = usual_name(target.label)
    neighbours = (
        thing for thing in graph.members[target.region] if _gap_m(thing, target) < _FALSE_FROM_M
    )
    nearby = {usual_name(thing.label) for thing in neighbours}
    true_of_a_namesake = {
        frozenset(each.anchors) for each in records if usual_name(things[each.target].label) == name
    }

    def misleads(record: StatementRecord) -> bool:
        stand_in = things[record.target]
        if not (
            set(record.anchors) <= things.keys() and record.ambiguity and _LINK.search(record.text)
        ):
            return False
        anchors = {usual_name(things[key].label) for key in record.anchors}
        # "The other chair" would name the thing that stood there.
        is_plain = not anchors & {name, usual_name(stand_in.label)}
        is_false = not anchors & nearby and frozenset(record.anchors) not in true_of_a_namesake
        is_likely = _unlikeness(target, stand_in) <= _MOST_UNLIKE
        return is_plain and is_false and is_likely and _gap_m(stand_in, target) >= _FALSE_FROM_M

    link = _LINK.search(true.text)
    usable = sorted(filter(misleads, records), key=lambda r: _unlikeness(target, things[r.target]))
    if not (link and usable):
        return None
    usable = [each for each in usable if each.relation == true.relation] or usable
    other = usable[rng.integers(min(_STAND_INS, len(usable)))]
    place = _LINK.split(other.text, maxsplit=1)[1]
    return replace(other, text=true.text[: link.end()] + place, target=true.target)


def episode_groups(episode: SearchEpisode, graph: SceneGraph) -> list[str]:
    """The groups of a report that its target and sentences put an episode in."""
    groups = ["sentence/true"]
    if any(said.is_false for said in episode.utterances):
        groups = ["sentence/false"]
    if len(episode.target_bbox) == 24:
        corners = np.reshape(episode.target_bbox, (8, 3))
        longest_m = max(math.dist(corners[0], corners[other]) for other in (1, 3, 4))
        groups.append("size/small" if longest_m <= SMALL_M else "size/large")
    own = sought_class(episode.target_label)
    others = (thing for thing in graph.objects if thing.id != episode.target_object_id)
    if any(drawn_class(thing) == own for thing in others):
        return [*groups, "class/look_alikes"]
    return [*groups, "class/unique"]
