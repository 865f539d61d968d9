"""The scene graph of a scanned or generated room."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
import shapely

from scenegauge.geometry.boxes import OrientedBox
from scenegauge.scans.vocabulary import NO_CLASS, is_nameable
from scenegauge.scene.graph import (
    GraphObject,
    Region,
    SceneGraph,
    UprightBox,
    box_corners,
    box_round,
    fitted_region,
    vector,
)
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import Room
from scenegauge.suites.grounding.language.colors import main_colors
from scenegauge.suites.grounding.language.labels import kind_of, plain_name
from scenegauge.suites.grounding.places.zones import world_from_box

_SHELL = ("floor", "wall", "ceiling")
_MIN_FLOOR_M2 = 2.0
_LEAST_HEIGHT_M = 2.2


def stood_upright(box: OrientedBox) -> UprightBox:
    """The upright box with the same centre and spread. One drawn round a tilted box's corners would be too large."""
    level = box.axes[np.argmax(np.where(np.abs(box.axes[:, 2]) < 0.7, box.lengths, -1))]
    heading = math.atan2(level[1], level[0])
    edges = (box.axes * box.lengths[:, None]) @ world_from_box(heading)
    return UprightBox(
        center=vector(box.centre), size=vector(np.linalg.norm(edges, axis=0)), heading=heading
    )


def _regions(room: Room, objects: Sequence[GraphObject]) -> list[Region]:
    """The rooms that the source states; or else one, round the floor and walls, or round the objects."""
    shell = [thing for thing in objects if thing.label in _SHELL]
    if not any(
        thing.label == "floor" and thing.size[0] * thing.size[1] >= _MIN_FLOOR_M2 for thing in shell
    ):
        return [fitted_region(objects)]
    corners = box_corners(shell).reshape(-1, 3)
    floor_m = float(corners[:, 2].min())
    heights = floor_m, max(float(corners[:, 2].max()), floor_m + _LEAST_HEIGHT_M)
    outlines = [(region.name, region.outline_xy) for region in room.regions]
    if not outlines:
        outlines = [("room", corners[:, :2])]
    boxes = [
        (name, box_round(np.array([(x, y, z) for x, y in outline for z in heights])))
        for name, outline in outlines
    ]
    return [
        Region(id=number, name=name, **msgspec.structs.asdict(box))
        for number, (name, box) in enumerate(boxes)
    ]


def _homes(room: Room, objects: Sequence[GraphObject]) -> list[int]:
    outlines = np.array([shapely.Polygon(region.outline_xy) for region in room.regions])
    return [
        int(shapely.distance(outlines, shapely.Point(thing.center[:2])).argmin())
        for thing in objects
    ]


def graph_of_room(room: Room, mesh: LabelledMesh | None) -> SceneGraph:
    """`mesh` gives the colours."""
    colors = {}
    if mesh is not None and mesh.colors is not None:
        colors = {
            key: main_colors(mesh.colors[rows]) for key, rows in mesh.vertices_by_instance().items()
        }
    objects = []
    for thing in room.objects:
        label = plain_name(thing.category)
        label = next((part for part in _SHELL if label.split()[-1:] == [part]), label)
        if label in _SHELL or (label not in NO_CLASS and is_nameable(label)):
            box = stood_upright(thing.box)
            (nyu_id, nyu40_label) = kind_of(label)
            objects.append(
                GraphObject(
                    id=thing.instance_id,
                    label=label,
                    raw_label=thing.raw_label or label,
                    nyu_id=nyu_id,
                    nyu40_label=nyu40_label,
                    colors=colors.get(thing.instance_id, ()),
                    **msgspec.structs.asdict(box),
                )
            )
    regions = _regions(room, objects)
    if len(regions) > 1:
        homes = _homes(room, objects)
    else:
        homes = [0] * len(objects)
    placed = (
        msgspec.structs.replace(thing, region=home)
        for thing, home in zip(objects, homes, strict=True)
    )
    return SceneGraph(
        id=room.id,
        objects=tuple(sorted(placed, key=lambda thing: thing.region)),
        regions=tuple(regions),
    )
