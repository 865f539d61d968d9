"""Closed-loop grounding: the speed of a live belief and of a replay, and memory on a 30 x 30 m floor."""

import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, command_usage, cpu_seconds, show
from plain_grounding import PlainFusion

import scenegauge
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.rooms.trajectory import Trajectory, TrajectoryFrame, write_trajectory
from scenegauge.formats.vla3d.episodes import read_episodes, read_surface
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.raster import rasterise
from scenegauge.scene.graph import GraphObject, Region, SceneGraph
from scenegauge.suites.grounding import LanguageSensor, LiveBelief, Mixture, load_graph
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.recording import mesh_of_boxes, vertex_classes
from scenegauge.suites.grounding.loop.settings import PLAIN_EPISODES
from scenegauge.suites.grounding.records import graph_of
from tests.suites.grounding.everyday import FOLDER as SENTENCE_FOLDER
from tests.suites.grounding.helpers import lines

FURNITURE = ("bed", "sofa", "desk", "cabinet", "table", "chair", "bookshelf", "dresser")
SENTENCES = (
    "There is a cup that is on the table",
    "the cup is near the book",
    "the cup is between the bed and the sofa",
    "go get the cup from the desk next to the cabinet",
    "the cup is not on the bed",
    "the cup is somewhere in the house",
)
ROOM_M, HEIGHT_M = 6.0, 2.8


def _floor(rooms_across):
    """Square rooms, each with a ceiling, two partitions, and three pieces of furniture beside a thing of its own."""
    boxes, regions = [], []
    for number, (i, j) in enumerate(np.ndindex(rooms_across, rooms_across)):
        x, y = (i + 0.5) * ROOM_M, (j + 0.5) * ROOM_M
        regions.append(Region(id=number, center=(x, y, HEIGHT_M / 2), size=(ROOM_M, ROOM_M, HEIGHT_M)))
        boxes += [
            (number, "slab", (x, y, HEIGHT_M), (ROOM_M, ROOM_M, 0.05)),
            (number, "partition", (x - 2.95, y, HEIGHT_M / 2), (0.1, 4.5, HEIGHT_M)),
            (number, "partition", (x, y - 2.95, HEIGHT_M / 2), (4.5, 0.1, HEIGHT_M)),
        ]
        for k, (dx, dy) in enumerate(((-1.6, 1.5), (1.6, 1.5), (0, -1.6))):
            boxes.append((number, FURNITURE[(3 * number + k) % 8], (x + dx, y + dy, 0.45), (1.2, 0.8, 0.9)))
            boxes.append((number, f"thing {number} {k}", (x + dx + 0.9, y + dy, 0.2), (0.3, 0.3, 0.4)))
    objects = tuple(
        GraphObject(id=key, region=region, label=label, nyu40_label=label, center=centre, size=size)
        for key, (region, label, centre, size) in enumerate(boxes)
    )
    return SceneGraph(id="floor", objects=objects, regions=tuple(regions))


def _benchmark(folder, rooms_across, frames_per_room, width):
    """Ten episodes, and a trajectory that makes a full turn in every room."""
    graph, camera = _floor(rooms_across), Camera.from_fov(width, width * 3 // 4, math.pi / 2)
    mesh, rng = mesh_of_boxes(graph), np.random.default_rng(0)
    classes = vertex_classes(mesh, graph)

    def shots():
        for number in range(len(graph.regions) * frames_per_room):
            pose = camera_pose(
                graph.regions[number // frames_per_room].center, 2 * math.pi * number / frames_per_room, -0.1
            )
            raster = rasterise(mesh.vertices, mesh.faces, camera, pose)
            depth_m = raster.depth_m * rng.normal(1, 0.002, raster.depth_m.shape).astype(np.float32)
            labels = raster.vertex_labels(classes, empty=0).astype(np.uint8)
            yield TrajectoryFrame(number, pose, np.dstack([labels * 6] * 3), depth_m, labels)

    write_tables(SceneFolder(folder / "scenes" / "floor", "scenes", "floor"), graph)
    write_trajectory(folder / "root" / "floor" / "trajectory", camera, shots())
    scenegauge.build(
        "grounding-loop", [folder / "scenes", folder / "root"], folder / "bench", settings=PLAIN_EPISODES, workers=1
    )
    bench = scenegauge.open_benchmark(folder / "bench")
    assert len(bench) == 10
    return bench


def _replay_in_numpy(bench):
    items, sensor = list(bench.items()), LanguageSensor()
    surfaces = {episode.episode_id: read_surface(path) for episode, path in read_episodes(bench.path("private/floor"))}
    heard = [sensor.locate(graph_of(bench, item), item.sentences[0].text) for item in items]
    episodes = [
        (ClassSimilarity().to_classes(i.target_label), m, surfaces[i.id]) for i, m in zip(items, heard, strict=True)
    ]
    plain, trajectory = PlainFusion(items[0].bounds, episodes), Trajectory(bench.path(items[0].trajectory))
    for frame in range(len(trajectory)):
        pose = trajectory.world_from_camera[frame]
        plain.step(trajectory.camera, pose, trajectory.depth_m(frame), trajectory.labels(frame))


def speed_figures(folder):
    bench, frames = _benchmark(folder, 2, 40, 640), 160
    plain = frames / cpu_seconds(lambda: _replay_in_numpy(bench), repeats=1)
    for rules, name in (("published", "published fusion"), ("corrected", "corrected and published fusion together")):

        def run(rules=rules):
            settings = {"videos": 0, "similarity": "names"}
            scenegauge.run(
                bench.folder,
                "baseline:prior",
                folder / "run",
                rules=rules,
                settings=settings,
                workers=1,
                overwrite=True,
            )
            (folder / "run" / "predictions.jsonl").unlink()

        ours = frames / cpu_seconds(run, repeats=2)
        yield Figure(
            f"Kernel: replay {frames} frames of 640 x 480 from disk, on 12 x 12 m, for 10 episodes at once, {name}",
            f"{ours:.0f} frames/s",
            f"NumPy, published fusion: {plain:.1f} frames/s",
            f"{ours / plain:.1f}x",
            "20 frames/s, and 5x" if rules == "published" else "20 frames/s",
            ours >= 20 and (ours >= 5 * plain or rules != "published"),
        )


def memory_figure(folder):
    bench = _benchmark(folder, 5, 8, 320)
    usage = command_usage("run", bench.folder, "--model=baseline:prior", "-o", folder / "run")
    what = "Peak memory of a closed-loop `run` on a 30 x 30 m floor, all of it mapped, 10 episodes, default settings"
    return Figure(
        what, f"{usage.peak_mb:.0f} MB", "none", f"{usage.peak_mb:.0f} MB", "under 1 GB", usage.peak_mb < 1024
    )


def _house():
    """Nine rooms on 18 x 18 m, with small things on the furniture to make 300 objects."""
    graph, rng = _floor(3), np.random.default_rng(0)
    furniture = [thing for thing in graph.objects if thing.label in FURNITURE]
    objects = list(graph.objects)
    while len(objects) < 300:
        under = furniture[len(objects) % len(furniture)]
        centre = tuple(np.add(under.center, (rng.uniform(-0.5, 0.5), rng.uniform(-0.3, 0.3), 0.53)).tolist())
        label = str(rng.choice(("cup", "book", "bottle", "lamp", "plant", "bowl")))
        objects.append(GraphObject(id=len(objects), region=under.region, label=label, center=centre, size=(0.15,) * 3))
    return SceneGraph(id="house", objects=tuple(objects), regions=graph.regions)


def _milliseconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return 1000 * (time.process_time() - start)


def live_figures():
    """Each call is timed once, the first too. The walls here share the class of the target, which is the worst case."""
    graph, camera, rng = _house(), Camera.from_fov(640, 480, math.pi / 2), np.random.default_rng(0)
    mesh = mesh_of_boxes(graph)
    classes = vertex_classes(mesh, graph)
    belief, seeing = LiveBelief(graph, "cup"), []
    for number in range(180):
        pose = camera_pose(np.add(graph.regions[number // 20].center, (number % 20 / 40, 0, 0)), number / 3, -0.2)
        raster = rasterise(mesh.vertices, mesh.faces, camera, pose)
        depth_m = raster.depth_m * rng.normal(1, 0.005, raster.depth_m.shape).astype(np.float32)
        labels = raster.vertex_labels(classes, empty=0)
        seeing.append(_milliseconds(belief.see, depth_m, labels, pose.matrix, camera.matrix))
    rate = 1000 / np.mean(seeing)
    where = "in an 18 x 18 m house of 300 objects"
    ours = f"{rate:.0f} frames/s; 95% within {np.percentile(seeing, 95):.0f} ms"
    yield Figure(
        f"`LiveBelief.see`: 640 x 480, {where}", ours, "none", f"{rate:.0f} frames/s", "30 frames/s", rate >= 30
    )
    hearing = [_milliseconds(belief.hear, sentence) for sentence in SENTENCES]
    hearing += [_milliseconds(LiveBelief(graph).hear, sentence) for sentence in SENTENCES]
    ours = f"median {np.median(hearing):.0f} ms"
    what = f"`LiveBelief.hear`: {len(SENTENCES)} sentences, each first and in a row, {where}"
    yield Figure(what, ours, "none", f"slowest {max(hearing):.0f} ms", "50 ms", max(hearing) <= 50)
    tiles = np.column_stack([rng.uniform(0, 18, (300, 2)), np.full(300, 1.2)])
    tiled_ms = _milliseconds(belief.hear, Mixture.checked(np.ones(300), tiles, [0.6**2 * np.eye(3)] * 300))
    what = "`LiveBelief.hear`: a mixture of 300 Gaussians that fill that house"
    yield Figure(what, f"{tiled_ms:.0f} ms", "none", f"{tiled_ms:.0f} ms", "50 ms", tiled_ms <= 50)
    belief.next_view()
    ours = f"{_milliseconds(belief.best):.0f} ms and {_milliseconds(belief.next_view):.0f} ms"
    yield Figure("`LiveBelief.best` and `next_view` in that house", ours, "none", ours)


def real_house_figure():
    """The sentences were written for another house, so many name what this one lacks and spread over all of it."""
    graph = load_graph(SAMPLES / "grounding" / "vla3d" / "Matterport" / "5q7pvUzZiYa")
    with collected_warnings():
        said = [line["text"] for line in lines(SENTENCE_FOLDER / "development.jsonl")]
        hearing = np.array([_milliseconds(LiveBelief(graph, "cup").hear, text) for text in said])
    what = f"`LiveBelief.hear`: {len(said)} everyday sentences in a real house of {len(graph.objects)} objects"
    ours = f"median {np.median(hearing):.0f} ms; {np.mean(hearing <= 50):.0%} within 50 ms"
    result = f"slowest {hearing.max():.0f} ms"
    return Figure(f"{what}, whose storeys span 33 x 15 x 11 m", ours, "none", result, "50 ms", hearing.max() <= 50)


def figures():
    yield from live_figures()
    yield real_house_figure()
    with TemporaryDirectory() as scratch:
        yield from speed_figures(Path(scratch, "speed"))
        yield memory_figure(Path(scratch, "memory"))


if __name__ == "__main__":
    show(figures())
