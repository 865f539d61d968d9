"""Nodes of a scene graph."""

import math
from typing import Any

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.rectangles import corners_of, separations
from scenegauge.scene.street_graph import Node, StreetGraph


def node_at(rectangle: FloatArray, **fields: Any) -> Node:
    x, y, heading = map(float, rectangle[:3])
    corners = [(corner_x, corner_y) for corner_x, corner_y in corners_of(rectangle).tolist()]
    return Node(pos=(x, y), heading=(math.cos(heading), math.sin(heading)), bbox=corners, **fields)


def with_collisions(graph: StreetGraph) -> StreetGraph:
    """The graph with each node's list of the others that it touches."""
    nodes = [graph.ego, *graph.objects]
    rectangles = np.array([node.rectangle() for node in nodes])
    touching = (separations(rectangles[:, None], rectangles) <= 0) & ~np.eye(len(nodes), dtype=bool)
    ego, *objects = (
        msgspec.structs.replace(
            node, collisions=[(nodes[other].type, nodes[other].id) for other in np.flatnonzero(row)]
        )
        for node, row in zip(nodes, touching, strict=True)
    )
    return StreetGraph(ego=ego, objects=objects, world=graph.world)
