"""A generated home has nothing in its cupboards, so a small thing is put in one. No camera sees it there."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from scenegauge.core.seeding import rng_for
from scenegauge.geometry.boxes import BOX_TRIANGLES
from scenegauge.geometry.poses import Pose
from scenegauge.scene.graph import GraphObject, SceneGraph, vector
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.language.labels import kind_of, usual_name
from scenegauge.suites.grounding.loop.recording import solid_box
from scenegauge.suites.grounding.sources import RoomScene

_CUPBOARDS = ("cabinet", "dresser", "nightstand")
_SIZES_M = {
    "book": (0.22, 0.15, 0.04),
    "towel": (0.25, 0.18, 0.07),
    "box": (0.2, 0.14, 0.1),
    "bowl": (0.15, 0.15, 0.07),
    "bottle": (0.07, 0.07, 0.2),
}
_SIDE_M = 0.05  # that is kept clear within the cupboard
_GREY = 150


def _stowed(graph: SceneGraph, key: int, rng: np.random.Generator) -> GraphObject | None:
    label = list(_SIZES_M)[rng.integers(len(_SIZES_M))]
    size = _SIZES_M[label]

    def room_m(cupboard: GraphObject) -> np.ndarray:
        """How far the thing's centre may be from the cupboard's. Its legs and top are left out."""
        return np.asarray((np.multiply(cupboard.size, (1, 1, 0.6)) - size) / 2 - _SIDE_M)

    cupboards = [
        thing
        for thing in graph.objects
        if usual_name(thing.nyu40_label) in _CUPBOARDS and room_m(thing).min() >= 0
    ]
    if not cupboards:
        return None
    cupboard = cupboards[rng.integers(len(cupboards))]
    offset = rng.uniform(-1, 1, 3) * room_m(cupboard)
    nyu_id, nyu40_label = kind_of(label)
    return GraphObject(
        id=key,
        label=label,
        raw_label=label,
        region=cupboard.region,
        nyu_id=nyu_id,
        nyu40_label=nyu40_label,
        center=vector(Pose.from_yaw(cupboard.heading, cupboard.center).apply(offset)),
        size=size,
        heading=cupboard.heading,
    )


class StowedScene(RoomScene):
    """The scene with one more thing, in its graph and in its mesh."""

    def __init__(self, scene: RoomScene, seed: int) -> None:
        super().__init__(scene.entry, scene.source)
        self._bare = scene
        self._seed = seed

    @cached_property
    def _thing(self) -> GraphObject | None:
        graph = self._bare.graph
        mesh = self._bare.geometry()
        if mesh is None or not len(mesh.faces):
            return None
        key = max([int(mesh.instance_ids.max()), *graph.object_by_id]) + 1
        return _stowed(graph, key, rng_for(self._seed, "stowed", graph.id))

    def _read_graph(self) -> SceneGraph:
        graph = self._bare.graph
        if self._thing is None:
            return graph
        objects = sorted([*graph.objects, self._thing], key=lambda thing: thing.region)
        return SceneGraph(id=graph.id, objects=tuple(objects), regions=graph.regions)

    def geometry(self) -> LabelledMesh | None:
        mesh = self._bare.geometry()
        thing = self._thing
        if mesh is None or thing is None:
            return mesh
        colors = mesh.colors
        if colors is not None:
            colors = np.concatenate([colors, np.full((8, 3), _GREY, np.uint8)])
        return replace(
            mesh,
            vertices=np.concatenate([mesh.vertices, solid_box(thing).corners]),
            faces=np.concatenate([mesh.faces, BOX_TRIANGLES + len(mesh.vertices)]),
            instance_ids=np.append(mesh.instance_ids, [thing.id] * 8),
            categories={**mesh.categories, thing.id: thing.label},
            colors=colors,
        )
