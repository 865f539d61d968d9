"""`scene_graph.json`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject, read_typed, write_json
from scenegauge.formats.vla3d.folders import GRAPH, SceneFolder
from scenegauge.formats.vla3d.tables import read_tables
from scenegauge.scene.graph import Color, GraphObject, Region, Relations, SceneGraph, Vector, vector

_Corners = Annotated[list[Vector], msgspec.Meta(min_length=8, max_length=8)]
_ABSENT = "N/A"


class _ObjectRecord(msgspec.Struct):
    object_id: str | int
    raw_label: str
    nyu_label: str
    nyu40_label: str
    bbox: _Corners
    center: Vector
    size: Vector
    nyu_id: str | int = -1
    nyu40_id: str | int = -1
    color_vals: list[Vector] = []
    color_labels: list[str] = []
    color_percentages: list[str | float] = []


class _GraphRegionRecord(msgspec.Struct):
    region_bbox: _Corners
    objects: list[_ObjectRecord]
    region_name: str | int = "room"


class _GraphFile(msgspec.Struct):
    regions: dict[str, _GraphRegionRecord]


def _heading(corners: list[Vector]) -> float:
    """From the longer side, since the other may have no length."""
    along = np.subtract(corners[1], corners[0])
    across = np.subtract(corners[1], corners[2])
    if np.hypot(*along[:2]) >= np.hypot(*across[:2]):
        return math.atan2(along[1], along[0])
    return math.atan2(-across[0], across[1])


def _object(raw: _ObjectRecord, region: int) -> GraphObject:
    colors = zip(raw.color_labels, raw.color_percentages, raw.color_vals, strict=False)
    nyu_id, nyu40_id = (
        -1 if value in ("", "_") else int(value) for value in (raw.nyu_id, raw.nyu40_id)
    )
    return GraphObject(
        id=int(raw.object_id),
        region=region,
        label=raw.nyu_label,
        raw_label=raw.raw_label,
        nyu_id=nyu_id,
        nyu40_id=nyu40_id,
        nyu40_label=raw.nyu40_label,
        center=raw.center,
        size=raw.size,
        heading=_heading(raw.bbox),
        colors=tuple(
            Color(word.strip().lower(), float(share), rgb)
            for word, share, rgb in colors
            if word not in (_ABSENT, "_", "")
        ),
    )


def read_graph_file(path: Path, scene_id: str) -> SceneGraph:
    """Objects and regions. The stored relations are passed over: they follow from the boxes."""
    regions = []
    objects = []
    place = None
    try:
        for key, raw in read_typed(path, _GraphFile).regions.items():
            place = f"region {key}"
            corners = raw.region_bbox
            size = vector(math.dist(corners[1], corners[other]) for other in (0, 2, 5))
            center = vector(np.mean(corners, axis=0))
            name = str(raw.region_name)
            regions.append(
                Region(id=int(key), name=name, center=center, size=size, heading=_heading(corners))
            )
            for thing in raw.objects:
                place = f"object {thing.object_id}"
                objects.append(_object(thing, int(key)))
        place = None
        return SceneGraph(id=scene_id, objects=tuple(objects), regions=tuple(regions))
    except ValueError as error:
        raise InputError(path, str(error), place) from None


def read_graph(folder: SceneFolder) -> SceneGraph:
    """From the graph file, or from the tables of a scene that has none."""
    path = folder.find(GRAPH)
    if path:
        return read_graph_file(path, folder.id)
    return read_tables(folder)


def color_words(thing: GraphObject) -> list[str]:
    return ([color.word for color in thing.colors] + [_ABSENT] * 3)[:3]


def _object_record(thing: GraphObject) -> JsonObject:
    return {
        "object_id": str(thing.id),
        "raw_label": thing.own_label,
        "nyu_id": str(thing.nyu_id),
        "nyu40_id": str(thing.nyu40_id),
        "nyu_label": thing.label,
        "nyu40_label": thing.nyu40_label,
        "color_vals": ([color.rgb for color in thing.colors] + [(-1, -1, -1)] * 3)[:3],
        "color_labels": color_words(thing),
        "color_percentages": ([str(color.share) for color in thing.colors] + [_ABSENT] * 3)[:3],
        "bbox": thing.corners(),
        "center": thing.center,
        "volume": thing.volume,
        "size": thing.size,
        "affordances": [],
    }


def _relationships(relations: Relations) -> JsonObject:
    lists: JsonObject = {
        name: {str(anchor): list(map(str, ids)) for anchor, ids in by_anchor.items()}
        for name, by_anchor in relations.targets.items()
    }
    between = {
        str(target): [list(map(str, pair)) for pair in pairs]
        for target, pairs in relations.between.items()
    }
    return lists | {"between": between, "beside": {}}


def write_graph_file(path: Path, graph: SceneGraph, relations: Mapping[int, Relations]) -> None:
    regions = {
        str(region.id): {
            "region_id": str(region.id),
            "region_name": region.name,
            "region_bbox": region.corners(),
            "objects": [_object_record(thing) for thing in graph.members[region.id]],
            "relationships": _relationships(relations[region.id]),
        }
        for region in graph.regions
    }
    write_json(path, {"scene_name": graph.id, "regions": regions}, indent=0)
