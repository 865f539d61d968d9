"""What chat models are told."""

from collections.abc import Iterable

from scenegauge.core.jsonio import JsonObject, encode
from scenegauge.scene.graph import GraphObject, Region, SceneGraph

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


def whole_scene(graph: SceneGraph, sentence: str) -> str:
    """Regions are listed, not keyed by name, since names repeat."""
    return as_text(
        {"regions": [region_view(graph, region) for region in graph.regions], "sentence": sentence}
    )
