"""Scenes small enough to solve on paper."""

import json
import math

import msgspec
import numpy as np

from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.geometry.poses import Pose
from scenegauge.scene.graph import Color, GraphObject, Region, SceneGraph, vector
from scenegauge.suites.grounding.language.labels import kind_of


def thing(key, label, center, size, color=None, region=0, heading=0.0):
    nyu_id, nyu40 = kind_of(label)
    colors = (Color(color, 1.0, (9, 9, 9)),) if color else ()
    box = {"center": vector(center), "size": vector(size), "heading": heading}
    return GraphObject(id=key, label=label, region=region, nyu_id=nyu_id, nyu40_label=nyu40, colors=colors, **box)


def room_of(*objects, name="study"):
    region = Region(id=0, name="study", center=(3, 2.5, 1.4), size=(6, 5, 2.8))
    return SceneGraph(id=name, objects=objects, regions=(region,))


def study(name="study", rng=None):
    """A lamp on a desk, with a picture above it and a box below; a bed between two nightstands."""
    dx, dy = rng.uniform(-0.2, 0.2, 2) if rng else (0, 0)
    return room_of(
        thing(0, "desk", (1.5, 1, 0.375), (1.6, 0.8, 0.75)),
        thing(1, "lamp", (1.1 + dx, 1 + dy, 0.95), (0.2, 0.2, 0.4)),
        thing(2, "picture", (1.9 + dx, 0.7, 1.7), (0.4, 0.04, 0.4)),
        thing(3, "box", (1.8, 1 + dy, 0.15), (0.3, 0.3, 0.3)),
        thing(4, "bed", (4, 3.8, 0.3), (1.6, 2, 0.6)),
        thing(5, "nightstand", (2.85, 3.8, 0.25), (0.5, 0.5, 0.5), "brown"),
        thing(6, "nightstand", (5.15, 3.8, 0.25), (0.5, 0.5, 0.5), "white"),
        name=name,
    )


def moved(graph, yaw_rad, shift):
    pose = Pose.from_yaw(yaw_rad, shift)

    def move(box):
        heading = math.remainder(box.heading + yaw_rad, math.tau)
        return msgspec.structs.replace(box, center=vector(pose.apply(box.center)), heading=heading)

    return SceneGraph(
        id=graph.id, objects=tuple(map(move, graph.objects)), regions=tuple(map(move, graph.regions))
    ), pose


def write_root(root, names, dataset="Matterport"):
    rng = np.random.default_rng(0)
    for name in names:
        write_tables(SceneFolder(root / dataset / name, dataset, name), study(name, rng))
    return root


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def items_and_answers(bench):
    return list(zip(lines(bench / "items.jsonl"), lines(bench / "answers.jsonl"), strict=True))
