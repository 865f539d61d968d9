import json
import math

import numpy as np

from scenegauge.benchmark.records import Skip
from scenegauge.core.settings import with_changes
from scenegauge.scene.street_graph import StreetGraph
from scenegauge.scene.traffic import MapFeature, Scenario, Tracks
from scenegauge.suites.driving.frames.nodes import node_at
from scenegauge.suites.driving.settings import BUILD_SETTINGS
from scenegauge.suites.driving.tasks import tasks
from scenegauge.suites.driving.tasks.street import Street

SMALL = {"frames": {"width": 480, "height": 270}}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def street(*objects, rules="corrected", showings=None, **changes):
    """Objects are (x, y[, heading in degrees[, type[, colour]]]) in the frame of a 4 x 2 m ego, and 4 x 2 m too.

    The whole is turned and moved, so that nothing passes by taking the world's axes for the ego's.
    """

    def node(name, x, y, degrees=0, kind="Car", color="Red"):
        place = complex(x, y) * np.exp(2.2j) + complex(731, -949)
        rectangle = np.array([place.real, place.imag, 2.2 + math.radians(degrees), 4, 2])
        return node_at(rectangle, id=str(name), type=kind, color=color, height=3.0 if kind == "Truck" else 1.5)

    graph = StreetGraph(ego=node("EGO", 0, 0), objects=[node(n, *each) for n, each in enumerate(objects)])
    settings = with_changes(BUILD_SETTINGS[rules], changes)
    return Street.of(graph, {n: n for n in range(len(objects))}, "front", "sim", settings, showings)


def drafts(task, scene, seed=0):
    return [each for each in tasks.get(task).ask(scene, np.random.default_rng(seed), 1) if not isinstance(each, Skip)]


def truths(task, scene):
    """The labels that a question is about -> its answer."""
    return {tuple(thing.label for thing in scene.objects_at(each.objects)): each.truth for each in drafts(task, scene)}


def scenario(*others, speed=10.0, steps=61, features=(), lights=(), size=(4.5, 1.8, 1.5)):
    """The ego drives along +x from the origin. Others are (x, y, heading in degrees, speed), going straight."""
    users, times = [(0, 0, 0, speed), *others], np.arange(steps) / 10
    kinds = ["VEHICLE"] * len(users)
    tracks = Tracks.empty(["ego", *map(str, range(1, len(users)))], kinds, kinds, steps)
    for row, (x, y, degrees, pace) in enumerate(users):
        velocity = pace * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
        tracks.xy_m[row], tracks.velocity_mps[row] = np.array([x, y]) + times[:, None] * velocity, velocity
        tracks.heading_rad[row], tracks.size_m[row], tracks.valid[row] = math.radians(degrees), size, True
    return Scenario("made", "test", times, tracks, 0, tuple(features), tuple(lights))


def two_way_road():
    """The ego's lane along y = 0 and an opposing one along y = 3.5."""
    x = np.arange(-50.0, 200)
    return [
        MapFeature("1", "LANE_SURFACE_STREET", np.column_stack([x, 0 * x])),
        MapFeature("2", "LANE_SURFACE_STREET", np.column_stack([x, 0 * x + 3.5])[::-1]),
    ]
