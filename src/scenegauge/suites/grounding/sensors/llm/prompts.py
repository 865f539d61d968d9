"""What chat models are told."""

import math
from collections.abc import Iterable

from scenegauge.core.jsonio import JsonObject, encode
from scenegauge.scene.graph import GraphObject, Region, SceneGraph
from scenegauge.suites.grounding.sensors.base import SensorInput

_SETTING = (
    "A robot has a list of the objects in a building. Someone tells it about one more object, the target, which is "
    "not on the list. Lengths are in metres and z points up. "
)
_GAUSSIAN = '"mu": [x, y, z], "sigma": [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]'
_HONEST = "`sigma` is a covariance in square metres, as wide as your real uncertainty. "

PROPOSE = (
    _SETTING
    + "The listed objects that the sentence leans on are its anchors: two for 'between', otherwise one. "
    "Give the fewest hypotheses, one to five, that cover what the sentence could mean. Reply with JSON only:\n"
    '{"hypotheses": [{"utterance": a complete sentence, "anchor_ids": [id], "region_id": id, '
    '"confidence": 0 to 1}]}\n\n'
    'Example. Region 0 holds desk 3 and bed 4. "There is a mug on the desk" gives\n'
    '{"hypotheses": [{"utterance": "There is a mug on the desk", "anchor_ids": [3], "region_id": 0, '
    '"confidence": 1}]}\n'
    'Example. Region 0 holds sofa 7 and region 2 holds sofa 31. "A bag is by the sofa" gives\n'
    '{"hypotheses": [{"utterance": "There is a bag near the sofa", "anchor_ids": [7], "region_id": 0, '
    '"confidence": 0.5}, {"utterance": "There is a bag near the sofa", "anchor_ids": [31], "region_id": 2, '
    '"confidence": 0.5}]}'
)
PARSE = (
    _SETTING
    + "Write what the sentence says of the target's place as a tree, and leave the geometry to the robot. "
    "Reply with JSON only:\n"
    '{"target": its name, "places": [[term, ...], ...], "unread": [words]}\n'
    "One of `places` holds, and all the terms of that one. Leave out a place that the speaker takes back. `unread` has "
    "the words that bear on the place and that the tree cannot hold.\n"
    'A term is {"relation": ..., "things": [thing]}, with two things for "between". It may add "distance_m", '
    '"bound" ("at_most" or "at_least"), "rank" (2 for second closest) and "negated": true.\n'
    "Relations: on, in, at (on or in), near, above, below, between, left, right, front, behind, opposite, far, toward, "
    "closest, farthest, with, of. A stated distance from something is `near`.\n"
    'A thing is {"name": ...}: an object with its adjectives, a room, a part such as "bottom shelf", "floor", or "me" '
    'for the speaker. It may add "terms" that pick it out. Add "ids" only for listed objects that you can tell by '
    "knowledge that the tree cannot hold.\n\n"
    'Example. "Get my mug from the table next to the sofa, or else the kitchen" gives\n'
    '{"target": "mug", "places": [[{"relation": "at", "things": [{"name": "table", "terms": [{"relation": "near", '
    '"things": [{"name": "sofa"}]}]}]}], [{"relation": "in", "things": [{"name": "kitchen"}]}]]}\n'
    'Example. "It is in a top drawer, but not in the office" gives\n'
    '{"target": "", "places": [[{"relation": "in", "things": [{"name": "top drawer"}]}, {"relation": "in", '
    '"things": [{"name": "office"}], "negated": true}]]}'
)
PREFER_FREE_ANCHORS = "\n\nPrefer anchors that do not already stand in this relation to an object of the target's kind."
PLACE = (
    _SETTING
    + "You are given the room and the anchors, the objects that the sentence leans on. Say where the "
    f"target's centre is, as one Gaussian. {_HONEST}Reply with JSON only:\n{{{_GAUSSIAN}}}"
)
PICTURE = "\n\nThe picture shows the room from above, x to the right and y up. Anchors are orange; numbers are ids."
END_TO_END = (
    _SETTING + f"Say where the target's centre is, as a mixture of one to five Gaussians. {_HONEST}"
    f'Reply with JSON only:\n{{"components": [{{"weight": 0 to 1, {_GAUSSIAN}}}]}}'
)


def rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 2) for value in values]


def object_view(thing: GraphObject) -> JsonObject:
    view = {"id": thing.id, "label": thing.semantic_label, "raw_label": thing.own_label}
    if thing.label not in view.values():
        view["class"] = thing.label
    low, high = thing.bounds()
    place = {
        "center": rounded(thing.center),
        "extent": rounded(high - low),
        "volume": round(thing.volume, 3),
    }
    return (
        view | place | ({"colors": [color.word for color in thing.colors]} if thing.colors else {})
    )


def region_view(graph: SceneGraph, region: Region) -> JsonObject:
    objects = [object_view(thing) for thing in graph.members[region.id]]
    bounds = [rounded(corner) for corner in region.bounds()]
    return {"region_id": region.id, "name": region.name, "bounds": bounds, "objects": objects}


def as_text(value: object) -> str:
    return encode(value).decode()


def whole_scene(question: SensorInput) -> str:
    """Regions are listed, not keyed by name, since names repeat."""
    graph = question.graph
    view: JsonObject = {"regions": [region_view(graph, region) for region in graph.regions]}
    speaker = question.speaker
    if speaker is not None:
        view["speaker"] = {"position": rounded(speaker.position)}
        if speaker.heading is not None:
            view["speaker"]["faces"] = rounded(
                [math.cos(speaker.heading), math.sin(speaker.heading)]
            )
    return as_text(view | {"sentence": question.text})
